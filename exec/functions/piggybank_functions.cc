#include "exec/functions/piggybank_functions.h"

#include <algorithm>
#include <cmath>

#include "exec/expr/regex.h"
#include "exec/functions/bloom_functions.h"
#include "exec/runtime/context.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/utf16.h"

namespace tenon {
namespace {

using enum Type;

Value Length(Arguments in) { return Value::Int(static_cast<int32_t>(Utf16Length(in.text(0)))); }

Value Reverse(Arguments in) {
  std::string_view rest = in.text(0);
  char* const start = in.work.arena().Allocate(rest.size());
  while (!rest.empty()) {
    const char* const character = rest.data();
    TakeCharacter(rest);
    std::copy(character, rest.data(), start + rest.size());
  }
  return Value::Text({start, in.text(0).size()});
}

// Unlike C, Java has no power of 1 or -1 that is not finite.
Value Power(Arguments in) {
  const bool undefined = std::abs(in.real(0)) == 1 && !std::isfinite(in.real(1));
  return Value::Double(undefined ? NAN : std::pow(in.real(0), in.real(1)));
}

// options: the pattern.
void FindGroups(const Batch& lines, Value* out, Workspace& work) {
  Regex& regex = work.Compiled<Regex>(work.spec().options[0]);
  uint64_t skipped = 0;
  std::string example;
  for (const Value line : lines.column(0)) {
    const bool found = regex.Find(line.is_null() ? "" : line.bytes());
    for (size_t number = 1; found && number <= regex.groups(); ++number) {
      const Value group = regex.Group(number);
      work.AddToTuple(group.is_null() ? group : Value::Bytes(group.bytes()));
    }
    *out++ = found ? work.TakeTuple() : Value();
    if (!found && skipped++ == 0) example = fmt::format("'{}'", Printable(line.bytes()));
  }
  work.context().warnings().Add("LOAD", "line(s) did not match the pattern and were skipped", skipped,
                                example);
}

const Function kGroupsOfLine("groups of line", Running<FindGroups>);

constexpr auto kPiggybankFunctions = std::to_array<Builtin>({
    {"math.POW", {kDouble, kDouble}, kDouble, Strict<Power>},
    {"string.LENGTH", {kText}, kInt, Strict<Length>},
    {"string.Reverse", {kText}, kText, Strict<Reverse>},
});

}  // namespace

std::span<const Builtin> PiggybankFunctions() {
  static const std::vector<Builtin> kAll = [] {
    std::vector<Builtin> all(kPiggybankFunctions.begin(), kPiggybankFunctions.end());
    for (const std::span<const Builtin> table : {IsoFunctions(), WindowFunctions(), BloomFunctions()})
      all.insert(all.end(), table.begin(), table.end());
    return all;
  }();
  return kAll;
}

ExprPtr GroupsOfLine(ExprPtr line, const std::string& pattern) {
  CheckConstantRegex(*Expr::Constant(Value::Text(pattern)));
  return Expr::Call({.function = &kGroupsOfLine, .options = {pattern}}, {std::move(line)},
                    {.type = Type::kTuple});
}

}  // namespace tenon
