#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/interned_text.h"

namespace tenon {

// The numbers are stored in catalogs and keys: add to the end only, and give the new type its traits below.
enum class Type : uint8_t {
  kNull = 0,
  kBytes = 1,  // text as it was read, of no declared type; Pig's bytearray
  kText = 2,   // Pig's chararray, in UTF-8
  kBigInteger = 3,
  kBigDecimal = 4,
  kTuple = 5,
  kBag = 6,
  kMap = 7,
  kBool = 8,
  kInt = 9,
  kLong = 10,
  kDate = 11,
  kDateTime = 12,
  kFloat = 13,
  kDouble = 14,

  // The timestamps of typed files: a count of units since 1970 began, in UTC or on a clock of no stated zone.
  kUtcMicros = 15,
  kUtcNanos = 16,
  kLocalMillis = 17,
  kLocalMicros = 18,
  kLocalNanos = 19,
};

struct TypeTraits {
  // Which of a Value's accessors serves the type.
  enum class Holds : uint8_t { kNothing, kBytes, kInteger, kReal };
  enum class Kind : uint8_t { kNull, kString, kNumber, kNested, kTruth, kTime, kTimestamp };

  Type type;
  std::string_view name;  // Pig's
  Holds holds;
  Kind kind;
  int number_rank = 0;  // a number's place in the order of widening, from 1
};

inline constexpr auto kTypeTraits = [] {
  using Holds = TypeTraits::Holds;
  using Kind = TypeTraits::Kind;
  return std::to_array<TypeTraits>({
      {Type::kNull, "null", Holds::kNothing, Kind::kNull},
      {Type::kBytes, "bytearray", Holds::kBytes, Kind::kString},
      {Type::kText, "chararray", Holds::kBytes, Kind::kString},
      {Type::kBigInteger, "biginteger", Holds::kBytes, Kind::kNumber, 5},
      {Type::kBigDecimal, "bigdecimal", Holds::kBytes, Kind::kNumber, 6},
      {Type::kTuple, "tuple", Holds::kBytes, Kind::kNested},
      {Type::kBag, "bag", Holds::kBytes, Kind::kNested},
      {Type::kMap, "map", Holds::kBytes, Kind::kNested},
      {Type::kBool, "boolean", Holds::kInteger, Kind::kTruth},
      {Type::kInt, "int", Holds::kInteger, Kind::kNumber, 1},
      {Type::kLong, "long", Holds::kInteger, Kind::kNumber, 2},
      {Type::kDate, "date", Holds::kInteger, Kind::kTime},
      {Type::kDateTime, "datetime", Holds::kInteger, Kind::kTime},
      {Type::kFloat, "float", Holds::kReal, Kind::kNumber, 3},
      {Type::kDouble, "double", Holds::kReal, Kind::kNumber, 4},
      {Type::kUtcMicros, "timestamptz_us", Holds::kInteger, Kind::kTimestamp},
      {Type::kUtcNanos, "timestamptz_ns", Holds::kInteger, Kind::kTimestamp},
      {Type::kLocalMillis, "timestamp_ms", Holds::kInteger, Kind::kTimestamp},
      {Type::kLocalMicros, "timestamp_us", Holds::kInteger, Kind::kTimestamp},
      {Type::kLocalNanos, "timestamp_ns", Holds::kInteger, Kind::kTimestamp},
  });
}();

// A number that is read from a file names a type only if it is at most this.
inline constexpr uint8_t kLastTypeNumber = kTypeTraits.size() - 1;

namespace internal {

constexpr bool Has(const TypeTraits& traits, TypeTraits::Holds holds) { return traits.holds == holds; }
constexpr bool Has(const TypeTraits& traits, TypeTraits::Kind kind) { return traits.kind == kind; }

// Whether `type` has any of `kTraits`. Hot loops ask this of each cell, so the table is read at compile time.
// What is left is one comparison if those types have consecutive numbers, and else one test of a bit.
template <auto... kTraits>
constexpr bool HasAny(Type type) {
  constexpr uint64_t kSet = [] {
    uint64_t set = 0;
    for (const TypeTraits& traits : kTypeTraits) {
      if ((Has(traits, kTraits) || ...)) set |= uint64_t{1} << static_cast<unsigned>(traits.type);
    }
    return set;
  }();
  constexpr int kFirst = std::countr_zero(kSet);
  constexpr int kCount = std::popcount(kSet);
  if constexpr (std::countr_one(kSet >> kFirst) == kCount) {
    return static_cast<uint8_t>(static_cast<int>(type) - kFirst) < kCount;
  } else {
    return (kSet >> static_cast<unsigned>(type) & 1) != 0;
  }
}

}  // namespace internal

constexpr bool HoldsBytes(Type type) { return internal::HasAny<TypeTraits::Holds::kBytes>(type); }
constexpr bool HoldsInteger(Type type) { return internal::HasAny<TypeTraits::Holds::kInteger>(type); }
constexpr bool HoldsReal(Type type) { return internal::HasAny<TypeTraits::Holds::kReal>(type); }

constexpr bool IsString(Type type) { return internal::HasAny<TypeTraits::Kind::kString>(type); }
constexpr bool IsNumber(Type type) { return internal::HasAny<TypeTraits::Kind::kNumber>(type); }
constexpr bool IsNested(Type type) { return internal::HasAny<TypeTraits::Kind::kNested>(type); }
constexpr bool IsTimestamp(Type type) { return internal::HasAny<TypeTraits::Kind::kTimestamp>(type); }

// A date, a datetime or a timestamp.
constexpr bool IsTime(Type type) {
  return internal::HasAny<TypeTraits::Kind::kTime, TypeTraits::Kind::kTimestamp>(type);
}
constexpr bool IsStringOrNull(Type type) {
  return internal::HasAny<TypeTraits::Kind::kString, TypeTraits::Kind::kNull>(type);
}

// 0 for a type that is not a number.
constexpr int NumberRank(Type type) { return kTypeTraits[static_cast<size_t>(type)].number_rank; }

// Pig's name for the type.
std::string_view TypeName(Type type);

// The type that a typed file, such as Parquet, gave a column. It says more than a Type does, and is what lets
// the column be written back as it was. It belongs only to values that are passed on unchanged. Stores keep
// these numbers, so add to the ends only.
struct ExactType {
  // Each kind is followed by the Type of its cells, and by the members that describe it further.
  enum class Kind : uint8_t {
    kNone,        // The column is not from a typed file, or has been computed.
    kPlain,       // kBool, kInt, kLong, kFloat, kDouble, kDate or kText, with nothing to add
    kNull,        // kBytes, all of them null
    kSigned,      // kInt; `size` is 8 or 16 bits
    kUnsigned,    // kInt, kLong or kBigInteger; `size` in bits
    kHalf,        // kFloat, of 16 bits
    kDecimal,     // kBigDecimal; `size` digits, of which `scale` follow the point
    kTimestamp,   // kDateTime or a timestamp; `scale` digits of a second; `detail` is the zone
    kInt96,       // a timestamp, in the twelve bytes that Impala, Hive and Spark write
    kTimeOfDay,   // kText, as 09:30:00.250; `scale`; `detail` is "UTC" or empty
    kDuration,    // kBigDecimal, in seconds; `scale`
    kInterval,    // kText, as P14M3DT0.250S; `scale`
    kJson,        // kText
    kEnum,        // kText
    kUuid,        // kText, in hexadecimal
    kBinary,      // kBytes, with \xFF for a byte that is not printable; `size` in bytes, if that is fixed
    kBson,        // kBytes, likewise
    kGeometry,    // kBytes, likewise; `detail` is the reference system
    kGeography,   // kBytes, likewise; `detail`; `scale` is Parquet's number for the kind of edges
    kStruct,      // kTuple
    kVariant,     // kTuple, of the parts in which Parquet encodes it
    kList,        // kBag, with a tuple of one field for each element; `size`, if the length is fixed
    kStructList,  // kBag, with a tuple for each struct, which has no fields for a null; `size`
    kMap,         // kMap if its keys are plain text, and else a kBag of keys and values
  };

  // Which of Arrow's layouts held a text, a binary value or a list.
  enum class Layout : uint8_t { kUsual, kLarge, kView };

  Kind kind = Kind::kNone;
  int32_t size = 0;
  int32_t scale = 0;
  InternedText detail = {};
  Layout layout = Layout::kUsual;
  uint8_t dictionary_bits = 0;  // the width of the indexes, if Arrow held the column as a dictionary
  bool required = false;        // Inside a nested value, it is never null.

  explicit operator bool() const { return kind != Kind::kNone; }
  bool operator==(const ExactType&) const = default;
};

struct Field {
  std::string name;  // may be empty
  Type type = Type::kBytes;

  // The fields of a tuple, or of each tuple of a bag; for a map, one field that describes its values.
  // Empty where they are not known.
  std::vector<Field> children = {};

  // If not 0, the column is pass-through text: this many fields, already delimited and quoted for the output.
  // A null there stands for as many empty fields.
  uint32_t pass_through = 0;

  // A datetime that a script has loaded from a date column, and not computed on. It is stored as a date
  // again.
  bool was_date = false;

  InternedText tuple_name = {};  // what a Pig schema calls a bag's tuples
  ExactType exact = {};

  bool operator==(const Field&) const = default;
};

// A job holds dozens of copies of each column's field, and the limit on columns counts on this size.
static_assert(sizeof(Field) <= 112);

using Schema = std::vector<Field>;

// `field` is to describe the values of `other` too. This leaves it, at every depth, only as much of its exact
// type as is true of both.
void ShareExactType(Field& field, const Field& other);

// `field` is to describe more rows, which may have more distinct values than a narrow dictionary can count.
void WidenDictionaries(Field& field);

// Whether the cells of both have one Type, and nested ones the same parts under the same names.
bool SameShape(const Field& a, const Field& b);

}  // namespace tenon
