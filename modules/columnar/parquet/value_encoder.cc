#include "modules/columnar/parquet/value_encoder.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <limits>

#include "modules/columnar/cells.h"
#include "modules/columnar/parquet/leaf_values.h"
#include "modules/columnar/parquet/page_writer.h"
#include "storage/base/hash.h"
#include "storage/text/utf8.h"

namespace tenon::columnar {
namespace {

constexpr size_t kPageBytes = 192 * kKiB;
constexpr size_t kMostEntries = 16'384;
constexpr size_t kMostDictionaryBytes = 768 * kKiB;
constexpr int kChunksWithoutDictionary = 7;

// The next two classes say how one kind of value is taken from a cell, written plainly, hashed and ranked.

// Numbers, as the low bytes of words. `Number` ranks them as Parquet does.
template <typename Number>
class Words {
 public:
  using Item = uint64_t;

  struct Hash {
    using is_avalanching = void;
    size_t operator()(uint64_t word) const { return Scramble(word); }
  };
  using Equal = std::equal_to<uint64_t>;

  Words(const parquet::ColumnDescriptor& /*leaf*/, const Field& field)
      : field_(field), as_it_is_(AreWordsAsTheyAre(field) ? field.type : Type::kNull) {}

  Item Of(Value cell, Arena& /*arena*/) const {
    return cell.type() == as_it_is_ ? static_cast<uint64_t>(cell.integer()) : PlainWordOf(field_, cell);
  }
  static Item Keep(Item item, Arena& /*arena*/) { return item; }
  static size_t SizeOf(Item /*item*/) { return sizeof(Number); }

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

  struct Hash {
    using is_avalanching = void;
    size_t operator()(std::string_view bytes) const { return HashKey(bytes, 0); }
  };
  struct Equal {
    bool operator()(std::string_view a, std::string_view b) const { return SameBytes(a, b); }
  };

  Strings(const parquet::ColumnDescriptor& leaf, const Field& field)
      : leaf_(leaf),
        field_(field),
        sized_(WidthOf(leaf) == 0),
        text_(sized_ && field.type == Type::kText),
        ranks_(leaf.sort_order() == parquet::SortOrder::UNSIGNED || field.exact.kind == Kind::kDecimal) {}

  Item Of(Value cell, Arena& arena) const {
    return text_ && IsString(cell.type()) ? cell.bytes() : PlainBytesOf(leaf_, field_, cell, arena);
  }
  static Item Keep(Item item, Arena& arena) { return arena.Copy(item); }
  static size_t SizeOf(Item item) { return sizeof(uint32_t) + item.size(); }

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
  DictionaryEncoder(const parquet::ColumnDescriptor& leaf, const Field& field) : items_(leaf, field) {}

  [[gnu::flatten]] size_t Add(std::span<const Value> cells) override {
    thread_local std::vector<Item> batch;
    thread_local Arena arena;
    arena.Reset();
    batch.resize(cells.size());
    Item* end = batch.data();
    for (const Value cell : cells) {
      if (!cell.is_null()) *end++ = items_.Of(cell, arena);
    }
    const std::span<const Item> added(batch.data(), end);
    if (rest_ == 0 && entries_.size() + added.size() > UINT16_MAX) GoOnPlainly();
    if (rest_ == 0) {
      LookUp(added);
    } else {
      items_.Rank(added);
      items_.Put(added, plain_);
    }
    return added.size();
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
    const int width = std::max(1, static_cast<int>(std::bit_width(entries_.size() - 1)));
    out.Append(static_cast<char>(width));
    AppendHybrid(indexes_, width, out);
    indexes_.clear();
    dictionary_used_ = true;
    if (DictionaryIsFull()) rest_ = 1;
    return parquet::Encoding::RLE_DICTIONARY;
  }

  size_t EndChunk(TextBuffer& out, parquet::EncodedStatistics& statistics) override {
    const size_t entries = entries_.size();
    items_.Rank(entries_);
    items_.Put(entries_, out);
    items_.TakeBounds(statistics);
    ClearDictionary();
    dictionary_used_ = false;
    rest_ = std::max(rest_ - 1, 0);
    return entries;
  }

  size_t held_bytes() const override {
    return plain_.text().size() + indexes_.size() * sizeof(uint16_t) + dictionary_bytes_ +
           3 * entries_.size() * sizeof(Item);
  }

 private:
  using Item = typename Items::Item;

  // The page ends after this call if the dictionary has become full.
  void LookUp(std::span<const Item> added) {
    const size_t start = indexes_.size();
    indexes_.resize(start + added.size());
    uint16_t* index = indexes_.data() + start;
    for (const Item item : added) {
      const auto found = places_.find(item);
      *index++ = found != places_.end() ? found->second : Enter(item);
    }
  }

  [[gnu::noinline]] uint16_t Enter(Item item) {
    const auto place = static_cast<uint16_t>(entries_.size());
    places_.emplace(entries_.emplace_back(Items::Keep(item, entry_bytes_)), place);
    dictionary_bytes_ += Items::SizeOf(item);
    return place;
  }

  bool DictionaryIsFull() const {
    return entries_.size() >= kMostEntries || dictionary_bytes_ >= kMostDictionaryBytes;
  }

  bool DictionaryPays() const { return 2 * entries_.size() <= indexes_.size(); }

  // Writes out the values that the open page has so far, and drops the dictionary if no page refers to it.
  void GoOnPlainly() {
    std::vector<Item> values;
    for (const uint16_t index : indexes_) values.push_back(entries_[index]);
    items_.Rank(entries_);
    items_.Put(values, plain_);
    indexes_ = {};
    rest_ = kChunksWithoutDictionary + 1;
    if (dictionary_used_) return;
    ClearDictionary();
    places_ = {};
    entries_.shrink_to_fit();
  }

  void ClearDictionary() {
    places_.clear();
    entries_.clear();
    entry_bytes_.Reset();
    dictionary_bytes_ = 0;
  }

  Items items_;
  int rest_ = 0;  // The values are plain while this is not 0. It counts chunks, from the present one.
  TextBuffer plain_;
  std::vector<uint16_t> indexes_;
  boost::unordered_flat_map<Item, uint16_t, typename Items::Hash, typename Items::Equal> places_;
  std::vector<Item> entries_;
  Arena entry_bytes_;
  size_t dictionary_bytes_ = 0;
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

template <typename Items>
std::unique_ptr<ValueEncoder> EncoderOf(const parquet::ColumnDescriptor& leaf, const Field& field) {
  return std::make_unique<DictionaryEncoder<Items>>(leaf, field);
}

}  // namespace

std::unique_ptr<ValueEncoder> ValueEncoder::For(const parquet::ColumnDescriptor& leaf, const Field& field) {
  const bool is_unsigned = field.exact.kind == Kind::kUnsigned;
  switch (leaf.physical_type()) {
    case parquet::Type::BOOLEAN:
      return std::make_unique<TruthEncoder>(field);
    case parquet::Type::INT32:
      return is_unsigned ? EncoderOf<Words<uint32_t>>(leaf, field) : EncoderOf<Words<int32_t>>(leaf, field);
    case parquet::Type::INT64:
      return is_unsigned ? EncoderOf<Words<uint64_t>>(leaf, field) : EncoderOf<Words<int64_t>>(leaf, field);
    case parquet::Type::FLOAT:
      return EncoderOf<Words<float>>(leaf, field);
    case parquet::Type::DOUBLE:
      return EncoderOf<Words<double>>(leaf, field);
    default:
      return EncoderOf<Strings>(leaf, field);
  }
}

}  // namespace tenon::columnar
