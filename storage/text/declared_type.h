#pragma once

// Columns whose type the user has declared with --types: reading their fields, and writing their values.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/data/buffer.h"
#include "storage/data/value.h"
#include "storage/text/text_buffer.h"

namespace tenon {

struct DeclaredColumn {
  std::string column;  // a name or a position, as the user gave it
  Type type;
};

// Reads "id:long,price:decimal". Throws Error for anything else.
std::vector<DeclaredColumn> ParseTypeList(std::string_view list);

// The name by which --types knows a type that is not nested: "text" for kText, "decimal" for kBigDecimal.
std::string_view DeclaredTypeName(Type type);

// The user's choices for fields that can be read in more than one way, such as 1,234 or 01/02/2024.
struct Spelling {
  enum class DecimalMark : uint8_t { kUnstated, kPoint, kComma };
  enum class DateOrder : uint8_t { kUnstated, kDayFirst, kMonthFirst };

  std::vector<std::string> nulls;  // such as \N
  DecimalMark decimal_mark = DecimalMark::kUnstated;
  DateOrder date_order = DateOrder::kUnstated;
};

// Converts one field, without its quotes, to `type`. An empty field gives null. Returns nullptr; or, if the
// field does not fit, the cause and the remedy, to follow "'1.6' is not a valid int: ". Nothing is rounded or
// guessed. The value may view `text` or `arena`.
[[nodiscard]] const char* ParseDeclared(Type type, std::string_view text, const Spelling& spelling,
                                        Arena& arena, Value& value);

// Whether ParseDeclared takes `text` under some decimal mark and order of dates, as it does 1.234,50.
bool FitsSomeSpelling(Type type, std::string_view text);

// What PrintDeclared writes for the infinity or the NaN that `text` spells, with no blank round it, as `inf`
// and `nan` do. It is empty for any other text.
std::string_view AsPrintedNonFinite(std::string_view text);

// ParseDeclared for a column of fields, in place. It sets others[i] to 1 where it leaves a field to
// ParseDeclared, as it does each one that does not fit. Of a type that PrintsPlainly, it takes only the
// fields that are written exactly as they would be printed.
void ParseAsPrinted(Type type, const Spelling& spelling, Arena& arena, std::span<Value> cells,
                    uint8_t* others);

// Whether every output prints the values of `type` in one way, which needs no quotes beside `delimiter`.
bool PrintsPlainly(Type type, char delimiter);

// Prints a value of such a type, or nothing for a null, and returns the end. It needs PlainRoom and
// kCopySlack.
char* PutPlainly(char* to, Value value);
inline size_t PlainRoom(Value value) { return HoldsBytes(value.type()) ? value.bytes().size() : 32; }

// The ValuePrinter for the plain form of every type that can be declared, which ParseDeclared reads back:
// -12, 1.5, true, 2024-01-31, 2024-01-31T09:30:00Z.
void PrintDeclared(Value value, TextBuffer& out);

// The same for a value that holds an integer or a real. It needs kMaxDeclaredChars, and returns the end.
inline constexpr size_t kMaxDeclaredChars = 48;
char* PutDeclared(char* to, Value value);

// Whether no such value holds `delimiter`.
constexpr bool DeclaredArePlain(char delimiter) {
  return std::string_view(",;|\t\x01").find(delimiter) != std::string_view::npos;
}

}  // namespace tenon
