// Functions of numbers, and those that make numbers up.

#include <atomic>
#include <cmath>
#include <mutex>
#include <random>

#include "exec/functions/builtin.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/java_number.h"

namespace tenon {
namespace {

using enum Type;

template <double (*kFunction)(double)>
void OnDoubles(const Batch& arguments, Value* out, Workspace& /*work*/) {
  for (const Value value : arguments.column(0))
    *out++ = value.is_null() ? value : Value::Double(kFunction(value.real()));
}

// glibc's cbrt is often a unit off in the last place, even for cubes, where Java's is not.
double CubeRoot(double real) { return static_cast<double>(::cbrtl(real)); }

// The least int and long have no opposite, and stay as they are.
Value Abs(Arguments in) {
  const Type type = in[0].type();
  if (HoldsReal(type)) return Value::OfReal(type, std::abs(in.real(0)));
  if (HoldsBytes(type)) return Value::OfBytes(type, in.text(0).substr(in.text(0).starts_with('-') ? 1 : 0));
  return in.integer(0) == (type == kInt ? INT32_MIN : INT64_MIN)
             ? in[0]
             : Value::OfInteger(type, std::abs(in.integer(0)));
}

// Halves go upward. Adding a half first would round 0.49999999999999994 up too.
Value Round(Arguments in) {
  const double floor = std::floor(in.real(0));
  const int64_t rounded = ClampToLong(in.real(0) - floor >= 0.5 ? floor + 1 : floor);
  return in[0].type() == kDouble ? Value::Long(rounded)
                                 : Value::OfInteger(kInt, std::clamp<int64_t>(rounded, INT32_MIN, INT32_MAX));
}

// It rounds the digits that the number prints as a double, not its exact value.
Value RoundTo(Arguments in) {
  constexpr auto kHalfEven = static_cast<int64_t>(BigDecimal::Rounding::kHalfEven);
  const int64_t mode = in.size() > 2 ? in.integer(2) : kHalfEven;
  if (mode < 0 || mode > kHalfEven) {
    throw Error("ROUND_TO has no rounding mode {}", mode)
        .Help("0 is up, 1 down, 2 ceiling, 3 floor, 4 half up, 5 half down and 6 half even");
  }
  if (!std::isfinite(in.real(0))) return in[0];
  BigDecimal number = BigDecimal::Of(in.real(0));
  number.SetScale(std::min(in.integer(1), number.scale), static_cast<BigDecimal::Rounding>(mode));
  const std::string text = number.ToString();
  return in[0].type() == kFloat ? Value::Float(ParseJavaFloat(text).value_or(0))
                                : Value::Double(ParseJavaDouble(text).value_or(0));
}

// java.util.Random, whose step its documentation fixes, so that a seed gives the numbers that it does in Pig.
// The workers share one sequence.
class RandomSequence {
 public:
  explicit RandomSequence(uint64_t seed) : generator_((seed ^ kMultiplier) % kModulus) {}

  void Fill(Value* out, size_t count) {
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < count; ++i) {
      const uint64_t high = generator_() >> 22;
      out[i] = Value::Double(static_cast<double>(high << 27 | generator_() >> 21) * 0x1p-53);
    }
  }

 private:
  static constexpr uint64_t kMultiplier = 0x5deece66d;
  static constexpr uint64_t kModulus = uint64_t{1} << 48;

  std::mutex mutex_;
  std::linear_congruential_engine<uint64_t, kMultiplier, 11, kModulus> generator_;
};

ExprPtr Unrepeatable(Function function, Type result) {
  function.deterministic = false;
  return Expr::Call(std::move(function), {}, {.type = result});
}

ExprPtr BuildRandom(const Exprs& /*arguments*/, const Options& options) {
  std::random_device entropy;
  const std::optional<int64_t> seed =
      options.empty() ? int64_t{entropy()} << 16 ^ entropy() : ParseJavaLong(options[0]);
  if (!seed) throw Error("the seed of RANDOM must be a whole number, not '{}'", Printable(options[0]));
  const auto kernel = [sequence = std::make_shared<RandomSequence>(*seed)](
                          const Batch& rows, Value* out, Workspace&) { sequence->Fill(out, rows.rows); };
  return Unrepeatable(FunctionOf("RANDOM", kernel), kDouble);
}

// Pig gives "task-sequence", and a local job has one task.
ExprPtr BuildUniqueId(const Exprs& /*arguments*/, const Options& /*options*/) {
  const auto kernel = [next = std::make_shared<std::atomic<uint64_t>>()](const Batch& rows, Value* out,
                                                                         Workspace& work) {
    const uint64_t first = next->fetch_add(rows.rows);
    for (size_t i = 0; i < rows.rows; ++i)
      out[i] = Value::Text(work.arena().Copy(fmt::format("0-{}", first + i)));
  };
  return Unrepeatable(FunctionOf("UniqueID", kernel), kText);
}

constexpr auto kFunctions = std::to_array<Builtin>({
    {"ABS", {kDouble}, kDouble, Strict<Abs>},
    {"ABS", {kFloat}, kFloat, Strict<Abs>},
    {"ABS", {kInt}, kInt, Strict<Abs>},
    {"ABS", {kLong}, kLong, Strict<Abs>},
    {"ABS", {kBigInteger}, kBigInteger, Strict<Abs>},
    {"ABS", {kBigDecimal}, kBigDecimal, Strict<Abs>},
    {"ACOS", {kDouble}, kDouble, OnDoubles<::acos>},
    {"ASIN", {kDouble}, kDouble, OnDoubles<::asin>},
    {"ATAN", {kDouble}, kDouble, OnDoubles<::atan>},
    {"CBRT", {kDouble}, kDouble, OnDoubles<CubeRoot>},
    {"CEIL", {kDouble}, kDouble, OnDoubles<::ceil>},
    {"COS", {kDouble}, kDouble, OnDoubles<::cos>},
    {"COSH", {kDouble}, kDouble, OnDoubles<::cosh>},
    {"EXP", {kDouble}, kDouble, OnDoubles<::exp>},
    {"FLOOR", {kDouble}, kDouble, OnDoubles<::floor>},
    {"LOG", {kDouble}, kDouble, OnDoubles<::log>},
    {"LOG10", {kDouble}, kDouble, OnDoubles<::log10>},
    {"RANDOM", {}, BuildRandom, 1},
    {"ROUND", {kDouble}, kLong, Strict<Round>},
    {"ROUND", {kFloat}, kInt, Strict<Round>},
    {"ROUND_TO", AtLeast(2, {kDouble, kInt, kInt}), kDouble, Strict<RoundTo>},
    {"ROUND_TO", AtLeast(2, {kFloat, kInt, kInt}), kFloat, Strict<RoundTo>},
    {"SIN", {kDouble}, kDouble, OnDoubles<::sin>},
    {"SINH", {kDouble}, kDouble, OnDoubles<::sinh>},
    {"SQRT", {kDouble}, kDouble, OnDoubles<::sqrt>},
    {"TAN", {kDouble}, kDouble, OnDoubles<::tan>},
    {"TANH", {kDouble}, kDouble, OnDoubles<::tanh>},
    {"UniqueID", {}, BuildUniqueId},
});

}  // namespace

std::span<const Builtin> MathFunctions() { return kFunctions; }

}  // namespace tenon
