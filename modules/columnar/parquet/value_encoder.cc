#include "modules/columnar/parquet/value_encoder.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "modules/columnar/cells.h"
#include "modules/columnar/parquet/dictionary.h"
#include "modules/columnar/parquet/leaf_values.h"
#include "modules/columnar/parquet/page_writer.h"
#include "storage/text/utf8.h"

namespace tenon::columnar {
namespace {

constexpr size_t kPageBytes = 192 * kKiB;
constexpr size_t kMostEntries = 16'384;
constexpr size_t kMostDictionaryBytes = kMiB;
constexpr int kChunksWithoutDictionary = 7;

// The next two classes say how one kind of value is taken from a cell, written plainly and ranked.

// Numbers, as the low bytes of words. `Number` ranks them as Parquet does.
template <typename Number>
class Words {
 public:
  using Item = uint64_t;

  Words(const parquet::ColumnDescriptor& /*leaf*/, const Field& field)
      : field_(field), as_it_is_(AreWordsAsTheyAre(field) ? field.type : Type::kNull) {}

  Item Of(Value cell, Arena& /*arena*/) const {
    return cell.type() == as_it_is_ ? static_cast<uint64_t>(cell.integer()) : PlainWordOf(field_, cell);
  }

  static void Put(std::span<const Item> items, TextBuffer& out) {
    while (!items.empty()) {
      const size_t count = std::min(items.size(), TextBuffer::kMaxReserve / sizeof(Number));
      char* to = out.Reserve(count * sizeof(Number));
      for (const Item item : items.first(count)) to = Store(to, NumberOf(item));
      out.Advance(to);
      items = items.subspan(count);
    }
  }

  void Rank(std::span<const Item> items) {
    Number least = least_;
    Number greatest = greatest_;
    bool has_nan = has_nan_;
    for (const Item item : items) {
      const Number number = NumberOf(item);
      least = std::min(least, number);
      greatest = std::max(greatest, number);
      if constexpr (std::is_floating_point_v<Number>) has_nan |= std::isnan(number);
    }
    least_ = least;
    greatest_ = greatest;
    has_nan_ = has_nan;
  }

  // Readers rank NaN in different ways, so a chunk that has one gives no bounds.
  void TakeBounds(parquet::EncodedStatistics& statistics) {
    const auto bytes_of = [](Number number) {
      return std::string(reinterpret_cast<const char*>(&number), sizeof(number));
    };
    if constexpr (std::is_floating_point_v<Number>) {
      if (least_ == 0) least_ = -Number{0};
      if (greatest_ == 0) greatest_ = 0;
    }
    if (!has_nan_ && least_ <= greatest_) statistics.set_min(bytes_of(least_)).set_max(bytes_of(greatest_));
    least_ = kTop;
    greatest_ = kBottom;
    has_nan_ = false;
  }

 private:
  using Limits = std::numeric_limits<Number>;
  static constexpr Number kTop = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr Number kBottom = Limits::has_infinity ? -Limits::infinity() : Limits::min();

  static bool AreWordsAsTheyAre(const Field& field) {
    return field.exact.kind == Kind::kPlain ? field.type != Type::kFloat
                                            : IsTime(field.type) && KeepsIntegers(field);
  }
  static Number NumberOf(Item item) { return Load<Number>(reinterpret_cast<const char*>(&item)); }

  const Field& field_;
  Type as_it_is_;  // A cell of this type holds the word.
  Number least_ = kTop;
  Number greatest_ = kBottom;
  bool has_nan_ = false;
};

// Byte arrays, and values of a fixed width other than numbers.
class Strings {
 public:
  using Item = std::string_view;

  Strings(const parquet::ColumnDescriptor& leaf, const Field& field)
      : leaf_(leaf),
        field_(field),
        sized_(WidthOf(leaf) == 0),
        text_(sized_ && field.type == Type::kText),
        ranks_(leaf.sort_order() == parquet::SortOrder::UNSIGNED || field.exact.kind == Kind::kDecimal) {}

  Item Of(Value cell, Arena& arena) const {
    return text_ && IsString(cell.type()) ? cell.bytes() : PlainBytesOf(leaf_, field_, cell, arena);
  }

  void Put(std::span<const Item> items, TextBuffer& out) const {
    const size_t start = out.text().size();
    for (const Item item : items) {
      if (sized_) out.Advance(Store(out.Reserve(sizeof(uint32_t)), static_cast<uint32_t>(item.size())));
      out.Append(item);
    }
    // The lengths between the values are ASCII, as long as the values are short.
    if (!text_ || FindInvalidUtf8(out.text().substr(start)) == std::string_view::npos) return;
    for (const Item item : items) RequireUtf8(field_, item);
  }

  void Rank(std::span<const Item> items) {
    if (!ranks_ || items.empty()) return;
    Item least = ranked_ ? least_ : items[0];
    Item greatest = ranked_ ? greatest_ : items[0];
    for (const Item item : items) {
      if (IsBelow(item, least)) least = item;
      if (IsBelow(greatest, item)) greatest = item;
    }
    // One more byte than is written shows that a bound is too long.
    least_ = std::string(least.substr(0, kLongestBound + 1));
    greatest_ = std::string(greatest.substr(0, kLongestBound + 1));
    ranked_ = true;
  }

  void TakeBounds(parquet::EncodedStatistics& statistics) {
    if (std::exchange(ranked_, false) && std::max(least_.size(), greatest_.size()) <= kLongestBound)
      statistics.set_min(least_).set_max(greatest_);
  }

 private:
  static constexpr size_t kLongestBound = 256;

  bool IsBelow(Item a, Item b) const {
    if (field_.exact.kind == Kind::kDecimal && (a[0] & 0x80) != (b[0] & 0x80)) return (a[0] & 0x80) != 0;
    return CompareBytes(a, b) < 0;
  }

  const parquet::ColumnDescriptor& leaf_;
  const Field& field_;
  bool sized_;
  bool text_;
  bool ranks_;
  bool ranked_ = false;
  std::string least_;
  std::string greatest_;
};

template <typename Items>
class DictionaryEncoder final : public ValueEncoder {
 public:
  DictionaryEncoder(const parquet::ColumnDescriptor& leaf, const Field& field, Arena& scratch)
      : items_(leaf, field), scratch_(scratch) {}

  size_t Add(std::span<const Value> cells) override {
    size_t added = 0;
    std::array<Item, Dictionary<Item>::kMostAtOnce> items;
    for (size_t first = 0; first < cells.size(); first += items.size()) {
      scratch_.Reset();
      size_t count = 0;
      for (const Value cell : cells.subspan(first, std::min(items.size(), cells.size() - first))) {
        if (!cell.is_null()) items[count++] = items_.Of(cell, scratch_);
      }
      AddItems(std::span(items).first(count));
      added += count;
    }
    return added;
  }

  bool page_is_full() const override {
    return rest_ == 0 ? DictionaryIsFull() : plain_.text().size() >= kPageBytes;
  }

  parquet::Encoding::type EndPage(TextBuffer& out) override {
    if (rest_ == 0 && !dictionary_used_ && !DictionaryPays()) GoOnPlainly();
    if (rest_ > 0 || indexes_.empty()) {
      out.Append(plain_.text());
      plain_.Clear();
      return parquet::Encoding::PLAIN;
    }
    const int width = std::max(1, static_cast<int>(std::bit_width(dictionary_.entries().size() - 1)));
    out.Append(static_cast<char>(width));
    AppendHybrid(indexes_, width, out);
    indexes_.clear();
    dictionary_used_ = true;
    if (DictionaryIsFull()) rest_ = 1;
    return parquet::Encoding::RLE_DICTIONARY;
  }

  size_t EndChunk(TextBuffer& out, parquet::EncodedStatistics& statistics) override {
    const size_t entries = dictionary_.entries().size();
    items_.Rank(dictionary_.entries());
    items_.Put(dictionary_.entries(), out);
    items_.TakeBounds(statistics);
    dictionary_ = {};
    dictionary_used_ = false;
    rest_ = std::max(rest_ - 1, 0);
    return entries;
  }

  size_t held_bytes() const override {
    return plain_.text().size() + indexes_.size() * sizeof(uint16_t) + dictionary_.held_bytes();
  }

 private:
  using Item = typename Items::Item;

  // A page ends only between rows, so one long row can take the dictionary far past being full.
  void AddItems(std::span<const Item> items) {
    if (rest_ == 0 && dictionary_.entries().size() > 2 * kMostEntries) GoOnPlainly();
    if (rest_ == 0) {
      indexes_.resize(indexes_.size() + items.size());
      return dictionary_.LookUp(items, std::span(indexes_).last(items.size()));
    }
    items_.Rank(items);
    items_.Put(items, plain_);
  }

  bool DictionaryIsFull() const {
    return dictionary_.entries().size() >= kMostEntries || dictionary_.held_bytes() >= kMostDictionaryBytes;
  }

  bool DictionaryPays() const { return 2 * dictionary_.entries().size() <= indexes_.size(); }

  // Writes out the values that the open page has so far, and drops the dictionary if no page refers to it.
  void GoOnPlainly() {
    std::vector<Item> values;
    for (const uint16_t index : std::exchange(indexes_, {})) values.push_back(dictionary_.entries()[index]);
    items_.Rank(dictionary_.entries());
    items_.Put(values, plain_);
    rest_ = kChunksWithoutDictionary + 1;
    if (!dictionary_used_) dictionary_ = {};
  }

  Items items_;
  Arena& scratch_;
  int rest_ = 0;  // The values are plain while this is not 0. It counts chunks, from the present one.
  TextBuffer plain_;
  std::vector<uint16_t> indexes_;
  Dictionary<Item> dictionary_;
  bool dictionary_used_ = false;
};

class TruthEncoder final : public ValueEncoder {
 public:
  explicit TruthEncoder(const Field& field) : field_(field) {}

  size_t Add(std::span<const Value> cells) override {
    const size_t before = truths_.size();
    for (const Value cell : cells) {
      if (!cell.is_null()) seen_[truths_.emplace_back(IntegerOf(field_, cell) != 0 ? 1 : 0)] = true;
    }
    return truths_.size() - before;
  }

  bool page_is_full() const override { return false; }

  parquet::Encoding::type EndPage(TextBuffer& out) override {
    PackBits(truths_, 1, out);
    truths_.clear();
    return parquet::Encoding::PLAIN;
  }

  size_t EndChunk(TextBuffer& /*out*/, parquet::EncodedStatistics& statistics) override {
    if (seen_[0] || seen_[1])
      statistics.set_min(std::string(1, seen_[0] ? 0 : 1)).set_max(std::string(1, seen_[1] ? 1 : 0));
    seen_ = {};
    return 0;
  }

  size_t held_bytes() const override { return truths_.size() * sizeof(uint16_t); }

 private:
  const Field& field_;
  std::vector<uint16_t> truths_;
  std::array<bool, 2> seen_ = {};
};

}  // namespace

std::unique_ptr<ValueEncoder> ValueEncoder::For(const parquet::ColumnDescriptor& leaf, const Field& field,
                                                Arena& scratch) {
  const auto of = [&]<typename Items>(std::type_identity<Items>) -> std::unique_ptr<ValueEncoder> {
    return std::make_unique<DictionaryEncoder<Items>>(leaf, field, scratch);
  };
  const auto of_words = [&]<typename Number>(Number) { return of(std::type_identity<Words<Number>>()); };
  const bool is_unsigned = field.exact.kind == Kind::kUnsigned;
  switch (leaf.physical_type()) {
    case parquet::Type::BOOLEAN:
      return std::make_unique<TruthEncoder>(field);
    case parquet::Type::INT32:
      return is_unsigned ? of_words(uint32_t{}) : of_words(int32_t{});
    case parquet::Type::INT64:
      return is_unsigned ? of_words(uint64_t{}) : of_words(int64_t{});
    case parquet::Type::FLOAT:
      return of_words(float{});
    case parquet::Type::DOUBLE:
      return of_words(double{});
    default:
      return of(std::type_identity<Strings>());
  }
}

}  // namespace tenon::columnar
