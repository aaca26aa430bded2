#include "exec/functions/join_columns.h"

#include <algorithm>
#include <array>

#include "storage/data/packed.h"
#include "storage/spill/bag.h"

namespace tenon {
namespace {

void FirstPresent(const Batch& arguments, Value* out, Arena& /*arena*/) {
  std::ranges::copy(arguments.column(0), out);
  for (const Value* later : arguments.columns.subspan(1)) {
    // No branch: which rows lack a side cannot be predicted. A null with the JSON mark outlasts a plain one.
    for (size_t row = 0; row < arguments.rows; ++row) {
      const size_t side = (out[row].is_null() ? 1U : 0U) & (later[row].IsUnmarked(Type::kNull) ? 0U : 1U);
      out[row] = std::array<const Value*, 2>{out, later}[side][row];
    }
  }
}

void Indicate(const Batch& arguments, Value* out, Arena& /*arena*/) {
  for (size_t row = 0; row < arguments.rows; ++row) {
    const auto present = [row](const Value* column) { return !column[row].is_null(); };
    out[row] = Value::Bytes(!present(arguments.columns[0])                    ? "right"
                            : std::ranges::all_of(arguments.columns, present) ? "both"
                                                                              : "left");
  }
}

class FirstFieldKernel final : public Kernel {
 public:
  FirstFieldKernel(const Expr& call, Context& /*context*/) : positions_(call.spec().positions) {}

  void Run(const Batch& bags, Value* out, Arena& arena) override {
    for (size_t row = 0; row < bags.rows; ++row) {
      size_t input = 0;
      while (BagSize(bags.columns[input][row]) == 0) ++input;
      BagReader reader(bags.columns[input][row]);
      Value tuple;
      reader.Next(tuple);
      out[row] = Retain(PackedValues(tuple.bytes()).At(positions_[input]), arena);
    }
  }

 private:
  std::vector<uint32_t> positions_;  // in each bag's tuples
};

const Function kCoalesce("COALESCE", NewPlain<FirstPresent>, {.gives_an_argument = true});
const Function kMatch("MATCH", NewPlain<Indicate>);
const Function kFirstKey("FIRST_KEY", New<FirstFieldKernel>);

}  // namespace

ExprPtr Coalesce(Exprs values, Type type) { return Expr::Call(kCoalesce, std::move(values), {.type = type}); }

ExprPtr MatchIndicator(Exprs witnesses) { return Expr::Call(kMatch, std::move(witnesses), {}); }

ExprPtr FirstKeyOf(Exprs bags, std::vector<uint32_t> positions) {
  return Expr::Call({.function = &kFirstKey, .positions = std::move(positions)}, std::move(bags), {});
}

}  // namespace tenon
