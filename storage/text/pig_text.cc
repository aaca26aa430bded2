#include "storage/text/pig_text.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"
#include "storage/text/date_text.h"
#include "storage/text/iso_8601.h"
#include "storage/text/java_number.h"
#include "storage/text/utf16.h"

namespace tenon {
namespace {

// Tuples and maps: `first_mark` follows the first value, the third and so on, and a comma the others.
void PrintPacked(std::string_view packed, std::string_view brackets, char first_mark, TextBuffer& out) {
  out.Append(brackets[0]);
  size_t position = 0;
  for (const Value value : PackedValues(packed)) {
    if (position > 0) out.Append(position % 2 == 1 ? first_mark : ',');
    ++position;
    PrintPigValue(value, out);
  }
  out.Append(brackets[1]);
}

void PrintBag(Value bag, TextBuffer& out) {
  out.Append('{');
  BagReader reader(bag);
  bool first = true;
  for (Value tuple; reader.Next(tuple);) {
    if (!std::exchange(first, false)) out.Append(',');
    PrintPigValue(tuple, out);
  }
  out.Append('}');
}

char* PutScalar(char* to, Value value) {
  switch (value.type()) {
    case Type::kBool:
      return CopyWide(to, value.integer() != 0 ? "true" : "false");
    case Type::kDate:
      return PutIsoDate(to, value.integer());
    case Type::kDateTime:
      return PutIsoDateTime(to, value);
    case Type::kFloat:
      return PutJavaFloat(to, static_cast<float>(value.real()));
    case Type::kDouble:
      return PutJavaDouble(to, value.real());
    default:
      return IsTimestamp(value.type()) ? PrintDate(value, to) : PutJavaLong(to, value.integer());
  }
}

// An integer is also read from a real, without its fraction, if that is in range.
Value ParseInteger(std::string_view text, Type type) {
  const bool is_long = type == Type::kLong;
  text = JavaTrim(text);
  if (is_long && (text.ends_with('L') || text.ends_with('l'))) text.remove_suffix(1);
  std::optional<int64_t> number = ParseJavaLong(text);
  if (!number) {
    const std::optional<double> real = ParseJavaDouble(text);
    if (real && *real >= -0x1p63 && *real <= 0x1p63) number = ClampToLong(*real);
  }
  return number && (is_long || std::in_range<int32_t>(*number)) ? Value::OfInteger(type, *number) : Value();
}

Value ParseBool(std::string_view text) {
  if (SameIgnoringAsciiCase(text, "true")) return Value::Bool(true);
  return SameIgnoringAsciiCase(text, "false") ? Value::Bool(false) : Value();
}

Value ParseBig(std::string_view text, Type type, Arena& arena) {
  if (type == Type::kBigInteger && text.find_first_of(".eE") != std::string_view::npos) return {};
  const std::optional<BigDecimal> number = BigDecimal::Parse(text);
  return number ? Value::OfBytes(type, arena.Copy(number->ToString())) : Value();
}

Value ParseDate(std::string_view text) {
  const Value datetime = ParseIsoDateTime(text, TimeZone());
  return datetime.is_null() ? Value() : Value::OfInteger(Type::kDate, CivilTime::Of(datetime).Days());
}

// Reads tuples, bags and maps as Pig does. The schema drives the parser: a typed field runs to the next
// comma, or to the closing bracket if it is the last, whatever lies between; and anything before an opening
// bracket is passed over. Only the schema recurses, since text of no declared type stays a bytearray,
// brackets and all. Each reader gives null for malformed text.
class NestedParser {
 public:
  NestedParser(std::string_view text, const TimeZone& zone, Arena& arena, uint64_t* discarded)
      : rest_(text), zone_(zone), arena_(arena), discarded_(discarded) {}

  Value Read(const Field& field) {
    if (field.type == Type::kTuple) return TakeUntil("(") ? ReadTuple(field.children) : Value();
    if (field.type == Type::kBag) return TakeUntil("{") ? ReadBag(field.children) : Value();
    return TakeUntil("[") ? ReadMap(field.children) : Value();
  }

 private:
  using Text = std::optional<std::string_view>;

  // Both take the text up to a stop, and the stop too, which they leave in stop_.
  Text TakeUntil(std::string_view stops) { return TakeFirst(rest_.find_first_of(stops)); }

  Text TakeBalancedUntil(char closer) {
    std::array<char, kMaxPigTextDepth> closers{};
    size_t depth = 0;
    for (size_t at = 0; at < rest_.size(); ++at) {
      const char c = rest_[at];
      if (depth == 0 && (c == closer || c == ',')) return TakeFirst(at);
      if (c == '(' || c == '[' || c == '{') {
        if (depth == closers.size()) {
          throw Error("a value nests brackets more than {} deep: {}", kMaxPigTextDepth, Printable(rest_, 40))
              .Help("load the field as a chararray");
        }
        closers[depth++] = c == '(' ? ')' : c == '[' ? ']' : '}';
      } else if (depth > 0 && c == closers[depth - 1]) {
        --depth;
      }
    }
    return std::nullopt;
  }

  Text TakeFirst(size_t size) {
    if (size == std::string_view::npos) return std::nullopt;
    const std::string_view taken = rest_.substr(0, size);
    stop_ = rest_[size];
    rest_.remove_prefix(size + 1);
    return taken;
  }

  Value Convert(std::string_view text, const Field& field) {
    const Value value = ParsePigValue(text, field, zone_, arena_, discarded_);
    if (value.is_null() && !text.empty() && discarded_ != nullptr) ++*discarded_;
    return value;
  }

  // These three start after the opening bracket.
  Value ReadTuple(const Schema& fields) {
    const size_t start = packed_.size();
    for (const Field& field : fields) {
      const std::string_view stop = &field == &fields.back() ? ")" : ",";
      const bool nested = IsNested(field.type) && !rest_.starts_with(stop);
      const Value inner = nested ? Read(field) : Value();
      const Text text = TakeUntil(stop);
      if (!text || (nested && inner.is_null())) return {};
      AppendPacked(packed_, nested ? inner : Convert(*text, field));
    }
    while (fields.empty() && (packed_.size() == start || stop_ == ',')) {
      const Text text = TakeBalancedUntil(')');
      if (!text) return {};
      AppendPacked(packed_, Value::Bytes(*text));
    }
    const std::string_view tuple = arena_.Copy(std::string_view(packed_).substr(start));
    packed_.resize(start);
    return Value::OfBytes(Type::kTuple, tuple);
  }

  Value ReadBag(const Schema& fields) {
    BagBuilder bag;
    while (TakeUntil("(}")) {
      if (stop_ == '}') return bag.Finish(arena_);
      const Value tuple = ReadTuple(fields);
      if (tuple.is_null()) break;
      bag.Add(tuple.bytes());
    }
    return {};
  }

  Value ReadMap(const Schema& fields) {
    if (rest_.starts_with(']')) TakeFirst(0);
    std::vector<Value> items;
    while (stop_ != ']') {
      const Text key = TakeUntil("#");
      const Text text = TakeBalancedUntil(']');
      if (!key || key->empty() || !text) return {};
      items.push_back(Value::Text(*key));
      items.push_back(fields.empty() || text->empty() ? Value::BytesOrNull(*text)
                                                      : Convert(*text, fields[0]));
    }
    return MakePigMap(items, arena_);
  }

  std::string_view rest_;
  const TimeZone& zone_;
  char stop_ = 0;
  std::string packed_;  // the fields of the tuples being read, outermost first
  Arena& arena_;
  uint64_t* discarded_;
};

}  // namespace

void PrintPigValue(Value value, TextBuffer& out) {
  const Type type = value.type();
  if (type == Type::kTuple) {
    PrintPacked(value.bytes(), "()", ',', out);
  } else if (type == Type::kMap) {
    PrintPacked(value.bytes(), "[]", '#', out);
  } else if (type == Type::kBag) {
    PrintBag(value, out);
  } else if (HoldsBytes(type)) {
    out.Append(value.bytes());
  } else if (type != Type::kNull) {
    out.Advance(PutScalar(out.Reserve(std::max(kMaxRealChars, kMaxIsoChars)), value));
  }
}

std::string PigText(Value value) {
  TextBuffer out;
  PrintPigValue(value, out);
  return std::string(out.text());
}

Value ParsePigValue(std::string_view text, const Field& field, const TimeZone& zone, Arena& arena,
                    uint64_t* discarded) {
  const auto real = [&](std::optional<double> number) {
    return number ? Value::OfReal(field.type, *number) : Value();
  };
  switch (field.type) {
    case Type::kNull:
    case Type::kBytes:
      return Value::Bytes(text);
    case Type::kText:
      return Value::Text(text);
    case Type::kBool:
      return ParseBool(text);
    case Type::kInt:
    case Type::kLong:
      return ParseInteger(text, field.type);
    case Type::kFloat:
      return real(ParseJavaFloat(text));
    case Type::kDouble:
      return real(ParseJavaDouble(text));
    case Type::kBigInteger:
    case Type::kBigDecimal:
      return ParseBig(text, field.type, arena);
    case Type::kDate:
      return ParseDate(text);
    case Type::kDateTime:
      return ParseIsoDateTime(text, zone);
    default:
      if (!IsTimestamp(field.type)) return NestedParser(text, zone, arena, discarded).Read(field);
      const std::optional<Instant> instant = ParseInstant(text);
      return instant ? instant->As(field.type) : Value();
  }
}

Value MakePigMap(std::span<const Value> items, Arena& arena) {
  struct Entry {
    uint32_t hash;
    uint32_t key;  // both are positions in `items`
    uint32_t value;
  };
  std::vector<Entry> entries;
  entries.reserve(items.size() / 2);
  for (uint32_t at = 0; at + 1 < items.size(); at += 2) {
    const uint32_t hash = JavaHash(items[at].bytes());
    entries.push_back({hash ^ (hash >> 16), at, at + 1});
  }

  std::ranges::sort(entries, {},
                    [&](Entry entry) { return std::tuple(entry.hash, items[entry.key].bytes(), entry.key); });
  size_t distinct = 0;
  for (const Entry entry : entries) {
    if (distinct > 0 && items[entries[distinct - 1].key].bytes() == items[entry.key].bytes()) {
      entries[distinct - 1].value = entry.value;
    } else {
      entries[distinct++] = entry;
    }
  }
  entries.resize(distinct);

  // A HashMap has 16 buckets, doubles them when three quarters full, and chains each in order of arrival.
  size_t buckets = 16;
  while (distinct > buckets / 4 * 3) buckets *= 2;
  std::ranges::sort(entries, {},
                    [&](Entry entry) { return std::pair(entry.hash & (buckets - 1), entry.key); });

  size_t size = 0;
  for (const Entry entry : entries) size += PackedSize(items[entry.key]) + PackedSize(items[entry.value]);
  char* const start = arena.Allocate(size);
  char* to = start;
  for (const Entry entry : entries) to = Pack(Pack(to, items[entry.key]), items[entry.value]);
  return Value::OfBytes(Type::kMap, {start, size});
}

}  // namespace tenon
