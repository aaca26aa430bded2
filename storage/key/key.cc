// A key is its parts, end to end. A part takes one of three forms, by its column's type. Stores keep these
// bytes, so they may not change.
//
//   integer   00                        null
//             80+n  bytes[n]            from 0 up: the n significant bytes, big-endian
//             7f-n  bytes[n]            below 0: likewise, in two's complement
//
//   real      00[8]                     null
//             bits[8]                   big-endian, the sign flipped, and the rest too if negative; one NaN
//
//   string    00 00                     null
//             escaped 00 01             00 is escaped as 00 ff
//             00 02 escaped 00 01       a cell of another type in an untyped column, as `tagged`
//
// A last, ascending string needs no end, and so no escapes:
//
//             (nothing)                 null
//             bytes                     after one more 00 if they are empty or start with 00 ...
//             00 02 tagged              ... which leaves this free
//
// Big numbers and nested values are first turned into bytes that order as they do, then taken as strings.
// A descending part has every byte inverted.

#include "storage/key/key.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "storage/base/error.h"
#include "storage/base/lanes.h"
#include "storage/base/words.h"
#include "storage/data/decimal_text.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"

namespace tenon {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kNullString = "\0\0"sv;
constexpr std::string_view kStringEnd = "\0\1"sv;
constexpr std::string_view kForeign = "\0\2"sv;
constexpr size_t kKeptScratchBytes = 64 * kKiB;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

void Invert(std::string& bytes, size_t from) {
  for (size_t i = from; i < bytes.size(); ++i) bytes[i] = static_cast<char>(~bytes[i]);
}

// Writes up to 9 bytes.
inline char* PutInteger(char* to, int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  const auto length = (static_cast<unsigned>(std::bit_width(value < 0 ? ~bits : bits)) + 7) / 8;
  *to++ = static_cast<char>(value < 0 ? 0x7f - length : 0x80 + length);
  if (length > 0) Store(to, __builtin_bswap64(bits << (64 - 8 * length)));
  return to + length;
}

void AppendInteger(std::string& to, int64_t value) {
  std::array<char, 9> bytes{};
  to.append(bytes.data(), PutInteger(bytes.data(), value));
}

// The eight bytes of a real, as one word.
uint64_t RealBytes(double value) {
  const auto bits =
      std::bit_cast<uint64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value);
  return __builtin_bswap64((bits & kSignBit) != 0 ? ~bits : bits | kSignBit);
}

void AppendReal(std::string& to, double value) {
  std::array<char, 8> bytes{};
  to.append(bytes.data(), Store(bytes.data(), RealBytes(value)));
}

void AppendEscaped(std::string& to, std::string_view bytes) {
  for (size_t zero = 0; (zero = bytes.find('\0')) != std::string_view::npos; bytes.remove_prefix(zero + 1)) {
    to.append(bytes.substr(0, zero + 1)).push_back('\xff');
  }
  to.append(bytes).append(kStringEnd);
}

// The sign; then the power of ten and the significant digits, inverted if negative. So 2.50 is 2.5.
void AppendDecimal(std::string& to, std::string_view text) {
  const Decimal number = Decimal::Of(DecimalText::Lex(text).value_or(DecimalText()));
  to.push_back(static_cast<char>(number.digits() == 0 ? 2 : number.negative ? 1 : 3));
  if (number.digits() == 0) return;
  const size_t start = to.size();
  AppendInteger(to, number.magnitude);
  to.append(number.head).append(number.tail).push_back('\0');
  if (number.negative) Invert(to, start);
}

void AppendTagged(std::string& to, Value value);

// A key is held whole, so a bag in one cannot be of any size, as it can elsewhere.
constexpr size_t kMaxBagKeyBytes = 4 * kMiB;

[[noreturn]] void RefuseBag(Value bag) {
  throw Error("a bag of {} is too large to compare as a whole: the limit is {}",
              FormatCount(BagSize(bag), "tuple"), FormatBytes(kMaxBagKeyBytes))
      .Help("compare two large bags with DIFF, or FLATTEN the bag before ordering, grouping or DISTINCT");
}

// Bags and maps are equal whatever the order of their members.
void AppendUnordered(std::string& to, std::vector<std::string> members) {
  std::ranges::sort(members);
  AppendInteger(to, std::ssize(members));
  for (const std::string& member : members) to += member;
}

// A form of any non-null value that needs no end mark. As in Pig, the shorter of two tuples is the lesser.
void AppendBody(std::string& to, Value value) {
  const Type type = value.type();
  std::vector<std::string> members;
  if (HoldsInteger(type)) {
    AppendInteger(to, value.integer());
  } else if (HoldsReal(type)) {
    AppendReal(to, value.real());
  } else if (IsString(type)) {
    AppendEscaped(to, value.bytes());
  } else if (type == Type::kTuple) {
    AppendInteger(to, static_cast<int64_t>(PackedValues(value.bytes()).Count()));
    for (const Value field : PackedValues(value.bytes())) AppendTagged(to, field);
  } else if (type == Type::kBag && IsList(value)) {
    AppendInteger(to, static_cast<int64_t>(BagSize(value)));
    BagReader reader(value);
    for (Value tuple; reader.Next(tuple);) AppendBody(to, tuple);
  } else if (type == Type::kBag) {
    BagReader reader(value);
    size_t bytes = to.size();
    for (Value tuple; reader.Next(tuple);) {
      AppendBody(members.emplace_back(), tuple);
      if ((bytes += sizeof(std::string) + members.back().size()) > kMaxBagKeyBytes) RefuseBag(value);
    }
    AppendUnordered(to, std::move(members));
  } else if (type == Type::kMap) {
    size_t position = 0;
    for (const Value item : PackedValues(value.bytes())) {
      AppendTagged(position++ % 2 == 0 ? members.emplace_back() : members.back(), item);
    }
    AppendUnordered(to, std::move(members));
  } else {
    AppendDecimal(to, value.bytes());
  }
}

void AppendTagged(std::string& to, Value value) {
  to.push_back(static_cast<char>(value.type()));
  if (!value.is_null()) AppendBody(to, value);
}

void AppendOpenEnded(std::string& to, std::string_view bytes) {
  if (bytes.empty() || bytes[0] == '\0') to.push_back('\0');
  to += bytes;
}

void AppendString(std::string& to, Type type, Value value, bool open_ended) {
  const auto append = open_ended ? AppendOpenEnded : AppendEscaped;
  if (value.is_null()) {
    if (!open_ended) to += kNullString;
  } else if (IsString(type) && IsString(value.type())) {
    append(to, value.bytes());
  } else {
    std::string body;
    if (IsString(type)) {
      to += kForeign;
      AppendTagged(body, value);
    } else {
      AppendBody(body, value);
    }
    append(to, body);
  }
}

bool IsOpenEnded(const KeySpec& spec, size_t part) {
  return part + 1 == spec.size() && !spec[part].descending;
}

void AppendPart(std::string& to, const KeySpec& spec, size_t part, Value value) {
  const Type type = spec[part].type;
  const size_t start = to.size();
  if (!HoldsInteger(type) && !HoldsReal(type)) {
    AppendString(to, type, value, IsOpenEnded(spec, part));
  } else if (value.is_null()) {
    to.append(HoldsInteger(type) ? 1 : 8, '\0');
  } else {
    AppendBody(to, value);
  }
  if (spec[part].descending) Invert(to, start);
}

// For a string that is not empty. A short one takes no call.
bool HasZeroByte(std::string_view text) {
  if (text.size() <= sizeof(ShortBytes)) {
    const unsigned zeros = BitsOfLanes(LoadLanes(text) == 0);
    return static_cast<size_t>(std::countr_zero(zeros)) < text.size();
  }
  return text.find('\0') != std::string_view::npos;
}

// AppendPart for numbers, and for strings that need no escapes. It needs nine bytes more than a string has,
// and 16 to spare. Returns the end, or null for any other value.
[[gnu::always_inline]] inline char* PutPlainPart(char* to, KeyPart part, bool open_ended, Value value) {
  const uint64_t inversion = part.descending ? UINT64_MAX : 0;
  if (HoldsReal(part.type)) return Store(to, (value.is_null() ? 0 : RealBytes(value.real())) ^ inversion);
  char* end = nullptr;
  if (HoldsInteger(part.type)) {
    end = value.is_null() ? Store(to, '\0') : PutInteger(to, value.integer());
  } else {
    const std::string_view text = value.bytes();
    if (!IsString(part.type) || !IsString(value.type()) || text.empty()) return nullptr;
    if (open_ended) return text[0] == '\0' ? nullptr : CopyWide<16>(to, text);
    if (HasZeroByte(text)) return nullptr;
    end = Store(Store(CopyWide<16>(to, text), kStringEnd[0]), kStringEnd[1]);
  }
  for (; part.descending && to < end; ++to) *to = static_cast<char>(~*to);
  return end;
}

constexpr size_t kRowsAtOnce = 128;

// Encodes up to kRowsAtOnce rows from `first` on, a part at a time. A row with a part that is not plain gets
// a view of null, and so do all the rows if they are large.
[[gnu::flatten]] void EncodePlain(const KeySpec& spec, const Batch& batch, size_t first,
                                  std::span<std::string_view> keys, Arena& arena) {
  std::array<size_t, kRowsAtOnce> rooms;
  rooms.fill(9 * spec.size() + 16);
  for (const KeyPart& part : spec) {
    const Value* const cells = batch.columns[part.column] + first;
    for (size_t i = 0; IsString(part.type) && i < keys.size(); ++i)
      rooms[i] += IsString(cells[i].type()) ? cells[i].bytes().size() : 0;
  }
  const size_t bytes = std::accumulate(rooms.begin(), rooms.begin() + keys.size(), size_t{0});
  if (bytes > 2 * kKeptScratchBytes) {
    std::ranges::fill(keys, std::string_view());
    return;
  }
  char* const all = arena.Allocate(bytes);
  std::array<char*, kRowsAtOnce> ends;
  for (size_t i = 0, at = 0; i < keys.size(); at += rooms[i++]) ends[i] = all + at;
  for (size_t number = 0; number < spec.size(); ++number) {
    const KeyPart part = spec[number];
    const bool open_ended = IsOpenEnded(spec, number);
    const Value* const cells = batch.columns[part.column] + first;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (ends[i] != nullptr) ends[i] = PutPlainPart(ends[i], part, open_ended, cells[i]);
    }
  }
  for (size_t i = 0, at = 0; i < keys.size(); at += rooms[i++])
    keys[i] = ends[i] != nullptr ? std::string_view(all + at, ends[i]) : std::string_view();
}

bool IsNullPart(const KeySpec& spec, size_t part, std::string_view bytes) {
  if (HoldsInteger(spec[part].type)) return bytes[0] == '\0';
  if (HoldsReal(spec[part].type)) return Load<uint64_t>(bytes.data()) == 0;
  return IsOpenEnded(spec, part) ? bytes.empty() : bytes == kNullString;
}

size_t IntegerSize(std::string_view bytes) {
  const auto head = static_cast<uint8_t>(bytes[0]);
  return head == 0 ? 1 : head >= 0x80 ? head - 0x7fU : 0x80U - head;
}

int64_t DecodeInteger(std::string_view bytes) {
  uint64_t bits = static_cast<uint8_t>(bytes[0]) < 0x80 ? UINT64_MAX : 0;
  for (const char byte : bytes.substr(1, IntegerSize(bytes) - 1))
    bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(bits);
}

std::string DecodeDecimal(std::string body) {
  constexpr int64_t kMostZeros = 40;
  if (body[0] == 2) return "0";
  const std::string sign = body[0] == 1 ? "-" : "";
  if (body[0] == 1) Invert(body, 1);
  const std::string_view rest(body.data() + 1, body.size() - 2);
  const int64_t point = DecodeInteger(rest);
  std::string digits(rest.substr(IntegerSize(rest)));
  const int64_t zeros = point <= 0 ? -point : std::max<int64_t>(point - std::ssize(digits), 0);
  if (zeros > kMostZeros) return fmt::format("{}0.{}E{}", sign, digits, point);
  if (point <= 0) return sign + "0." + std::string(static_cast<size_t>(zeros), '0') + digits;
  if (point < std::ssize(digits)) digits.insert(static_cast<size_t>(point), ".");
  return sign + digits + std::string(static_cast<size_t>(zeros), '0');
}

OwnedValue DecodePart(Type type, std::string_view bytes, bool open_ended) {
  if (HoldsInteger(type)) return OwnedValue(Value::OfInteger(type, DecodeInteger(bytes)));
  if (HoldsReal(type)) {
    const uint64_t bits = Prefix64(bytes);
    return OwnedValue(
        Value::OfReal(type, std::bit_cast<double>((bits & kSignBit) != 0 ? bits ^ kSignBit : ~bits)));
  }
  std::string body(open_ended ? bytes.substr(bytes[0] == '\0' ? 1 : 0) : "");
  for (size_t i = 0; !open_ended && i + 2 < bytes.size(); i += bytes[i] == '\0' ? 2 : 1) body += bytes[i];
  if (type == Type::kBigInteger || type == Type::kBigDecimal)
    return OwnedValue(Value::OfBytes(type, DecodeDecimal(body)));
  return OwnedValue(Value::Bytes(body));
}

Type Family(Type type) {
  if (type == Type::kText || type == Type::kNull) return Type::kBytes;
  if (type == Type::kInt) return Type::kLong;
  if (type == Type::kBigInteger) return Type::kBigDecimal;
  return type == Type::kFloat ? Type::kDouble : type;
}

}  // namespace

KeySpec KeyOn(const Schema& schema, std::span<const uint32_t> columns) {
  KeySpec spec;
  for (const uint32_t column : columns) spec.push_back({column, schema[column].type});
  return spec;
}

bool SameEncoding(const KeySpec& a, const KeySpec& b) {
  return std::ranges::equal(a, b, [](const KeyPart& x, const KeyPart& y) {
    return Family(x.type) == Family(y.type) && x.descending == y.descending;
  });
}

size_t LongestNullKey(const KeySpec& spec) {
  if (spec.size() != 1) return SIZE_MAX;
  return HoldsInteger(spec[0].type) ? 1 : HoldsReal(spec[0].type) ? 8 : 0;
}

std::span<const std::string_view> KeyEncoder::Encode(const Batch& batch) {
  keys_.resize(batch.rows);
  arena_.Reset();
  const auto encode = [&](size_t row) {
    scratch_.clear();
    for (size_t part = 0; part < spec_.size(); ++part) {
      AppendPart(scratch_, spec_, part, batch.columns[spec_[part].column][row]);
    }
    const std::string_view key = arena_.Copy(scratch_);
    if (scratch_.size() > kKeptScratchBytes) std::string().swap(scratch_);
    return key;
  };
  const bool lone = spec_.size() == 1 && !spec_[0].descending;
  const Value* const cells = lone ? batch.columns[spec_[0].column] : nullptr;
  if (lone && IsString(spec_[0].type)) {
    const Value* cell = cells;
    for (std::string_view& key : keys_) {
      const std::string_view text = cell->bytes();
      key = text;
      if (!IsString(cell->type()) || text.empty() || text[0] == '\0') [[unlikely]]
        key = encode(static_cast<size_t>(cell - cells));
      ++cell;
    }
  } else if (lone && HoldsInteger(spec_[0].type)) {
    char* to = arena_.Allocate(9 * batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      char* const end = cells[row].is_null() ? Store(to, '\0') : PutInteger(to, cells[row].integer());
      keys_[row] = {std::exchange(to, end), end};
    }
  } else {
    for (size_t row = 0; row < batch.rows; row += kRowsAtOnce)
      EncodePlain(spec_, batch, row, std::span(keys_).subspan(row, std::min(kRowsAtOnce, batch.rows - row)),
                  arena_);
    for (size_t row = 0; row < batch.rows; ++row) {
      if (keys_[row].data() == nullptr) keys_[row] = encode(row);
    }
  }
  return keys_;
}

std::string EncodeKey(const KeySpec& spec, std::span<const Value> values) {
  TENON_CHECK(values.size() == spec.size());
  std::string key;
  for (size_t part = 0; part < spec.size(); ++part) AppendPart(key, spec, part, values[part]);
  return key;
}

std::string_view TakeKeyPart(const KeySpec& spec, size_t part, std::string_view& key) {
  size_t size = key.size();
  if (HoldsInteger(spec[part].type)) {
    size = IntegerSize(key);
  } else if (HoldsReal(spec[part].type)) {
    size = 8;
  } else if (!IsOpenEnded(spec, part)) {
    // Inside a string, 00 is always followed by ff.
    size = key.starts_with(kNullString) ? 2 : key.find(kStringEnd) + 2;
  }
  const std::string_view taken = key.substr(0, size);
  key.remove_prefix(size);
  return taken;
}

bool HasNullPart(const KeySpec& spec, std::string_view key) {
  for (size_t part = 0; part < spec.size(); ++part) {
    if (IsNullPart(spec, part, TakeKeyPart(spec, part, key))) return true;
  }
  return false;
}

std::vector<OwnedValue> DecodeKey(const KeySpec& spec, std::string_view key) {
  std::vector<OwnedValue> values;
  for (size_t part = 0; part < spec.size(); ++part) {
    const std::string_view bytes = TakeKeyPart(spec, part, key);
    values.push_back(IsNullPart(spec, part, bytes)
                         ? OwnedValue()
                         : DecodePart(spec[part].type, bytes, IsOpenEnded(spec, part)));
  }
  return values;
}

}  // namespace tenon
