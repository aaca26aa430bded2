// Piggybank's commonest functions that have no equal among the built-in ones. Their names are given from
// org.apache.pig.piggybank.evaluation on.

#include <cmath>

#include "exec/functions/builtin.h"
#include "storage/text/utf16.h"

namespace tenon {
namespace {

using enum Type;

Value Length(Arguments in) { return Value::Int(static_cast<int32_t>(Utf16Length(in.text(0)))); }

Value Reverse(Arguments in) {
  const std::string_view text = in.text(0);
  for (size_t end = text.size(); end > 0;) {
    size_t begin = end - 1;
    while (begin > 0 && (text[begin] & 0xc0) == 0x80) --begin;
    in.work.text.Append(text.substr(begin, end - begin));
    end = begin;
  }
  return in.work.TakeText();
}

// Unlike C, Java has no power of 1 or -1 that is not finite.
Value Power(Arguments in) {
  const bool undefined = std::abs(in.real(0)) == 1 && !std::isfinite(in.real(1));
  return Value::Double(undefined ? NAN : std::pow(in.real(0), in.real(1)));
}

constexpr auto kFunctions = std::to_array<Builtin>({
    {"math.POW", {kDouble, kDouble}, kDouble, Strict<Power>},
    {"string.LENGTH", {kText}, kInt, Strict<Length>},
    {"string.Reverse", {kText}, kText, Strict<Reverse>},
});

}  // namespace

std::span<const Builtin> PiggybankFunctions() { return kFunctions; }

}  // namespace tenon
