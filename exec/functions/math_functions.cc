// Functions of numbers, and those that make numbers up.

#include <atomic>
#include <cmath>
#include <random>

#include "exec/functions/builtin.h"
#include "exec/runtime/context.h"
#include "storage/base/error.h"
#include "storage/base/hash.h"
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
class JavaRandom {
 public:
  explicit JavaRandom(uint64_t seed) : state_(seed ^ kMultiplier) {}

  double Next() {
    const uint64_t high = NextBits(26);
    return static_cast<double>(high << 27 | NextBits(27)) * 0x1p-53;
  }

  // Passes over `count` numbers in logarithmic time, by squaring the step x -> multiplier * x + increment.
  void Skip(uint64_t count) {
    uint64_t multiplier = kMultiplier;
    uint64_t increment = kIncrement;
    for (uint64_t steps = 2 * count; steps > 0; steps /= 2) {
      if (steps % 2 == 1) state_ = state_ * multiplier + increment;
      increment *= multiplier + 1;
      multiplier *= multiplier;
    }
  }

 private:
  static constexpr uint64_t kMultiplier = 0x5deece66d;
  static constexpr uint64_t kIncrement = 11;

  uint64_t NextBits(int bits) {
    state_ = state_ * kMultiplier + kIncrement;
    return state_ << 16 >> (64 - bits);
  }

  uint64_t state_;  // only the low 48 bits count
};

// With no seed, each worker draws from a generator of its own. numbers: the sequence that counts those.
class UnseededRandom final : public Kernel {
 public:
  UnseededRandom(const Expr& call, Context& context) : random_(Seed(call.spec().numbers[0], context)) {}

  void Run(const Batch& arguments, Value* out, Arena& /*arena*/) override {
    for (size_t row = 0; row < arguments.rows; ++row) out[row] = Value::Double(random_.Next());
  }

 private:
  static uint64_t Seed(int64_t sequence, Context& context) {
    if (const uint64_t seed = context.settings().random_seed; seed != 0)
      return Scramble(Scramble(seed + static_cast<uint64_t>(sequence)) +
                      context.sequences().Take(sequence, 1));
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }

  JavaRandom random_;
};

// A call whose workers share one sequence has the number of that sequence as its first number. The count of
// what has been taken is in the Context, so each job starts the sequence afresh.
int64_t NewSequence() {
  static std::atomic<int64_t> next = 0;
  return next++;
}

uint64_t TakeFromSequence(size_t count, Workspace& work) {
  return work.context().sequences().Take(work.spec().numbers[0], count);
}

// numbers: the sequence and the seed. Each task of a cluster has a stretch of the generator's period.
void SeededRandom(const Batch& arguments, Value* out, Workspace& work) {
  JavaRandom random(static_cast<uint64_t>(work.spec().numbers[1]));
  constexpr uint64_t kNumbersPerTask = uint64_t{1} << 28;
  random.Skip(work.context().settings().task * kNumbersPerTask + TakeFromSequence(arguments.rows, work));
  for (size_t row = 0; row < arguments.rows; ++row) out[row] = Value::Double(random.Next());
}

// Pig gives "task-sequence", and a local job has one task.
void UniqueIds(const Batch& arguments, Value* out, Workspace& work) {
  const uint64_t first = TakeFromSequence(arguments.rows, work);
  for (size_t row = 0; row < arguments.rows; ++row)
    out[row] =
        Value::Text(work.arena().Copy(fmt::format("{}-{}", work.context().settings().task, first + row)));
}

const Function kRandom("RANDOM", New<UnseededRandom>, {.deterministic = false});
const Function kSeededRandom("seeded RANDOM", Running<SeededRandom>, {.deterministic = false});
const Function kUniqueId("UniqueID", Running<UniqueIds>, {.deterministic = false});

ExprPtr BuildRandom(const Exprs& /*arguments*/, const Options& options) {
  if (options.empty())
    return Expr::Call({.function = &kRandom, .numbers = {NewSequence()}}, {}, {.type = kDouble});
  const std::optional<int64_t> seed = ParseJavaLong(options[0]);
  if (!seed) throw Error("the seed of RANDOM must be a whole number, not '{}'", Printable(options[0]));
  return Expr::Call({.function = &kSeededRandom, .label = "RANDOM", .numbers = {NewSequence(), *seed}}, {},
                    {.type = kDouble});
}

ExprPtr BuildUniqueId(const Exprs& /*arguments*/, const Options& /*options*/) {
  return Expr::Call({.function = &kUniqueId, .numbers = {NewSequence()}}, {}, {.type = kText});
}

constexpr auto kMathFunctions = std::to_array<Builtin>({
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

std::span<const Builtin> MathFunctions() { return kMathFunctions; }

}  // namespace tenon
