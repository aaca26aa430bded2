#include "planner/logical/filter.h"

#include <array>

#include "exec/relational/streaming.h"
#include "planner/logical/narrowing.h"
#include "planner/physical/lowering.h"
#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon::plan {
namespace {

struct Violation {
  std::string message;
  std::string where;
  std::string excerpt;
};

// Gives its condition, if that is true for every row.
class Asserting final : public Kernel {
 public:
  explicit Asserting(Violation violation) : violation_(std::move(violation)) {}

  void Run(const Batch& arguments, Value* out, Arena& /*arena*/) override {
    for (const Value truth : arguments.column(0)) {
      if (truth.is_null() || truth.integer() == 0)
        throw Error("{}", violation_.message).At(violation_.where, violation_.excerpt);
      *out++ = truth;
    }
  }

 private:
  Violation violation_;
};

}  // namespace

NodePtr Filter(NodePtr input, ExprPtr condition) {
  return std::make_shared<FilterNode>(std::move(input), std::move(condition));
}

NodePtr Assert(NodePtr input, ExprPtr condition, std::string message, std::string where,
               std::string excerpt) {
  const Violation violation{"assertion violated" + (message.empty() ? "" : ": " + Printable(message, 1000)),
                            std::move(where), std::move(excerpt)};
  // It is marked as not deterministic so that no rule moves it, or moves a filter beneath it.
  Function function{
      .name = "ASSERT",
      .new_kernel = [=](const Expr&, Context&) { return std::make_unique<Asserting>(violation); },
      .deterministic = false};
  return Filter(std::move(input),
                Expr::Call(std::move(function), {std::move(condition)}, {.type = Type::kBool}));
}

FilterNode::FilterNode(const NodePtr& input, ExprPtr condition)
    : ComputingNode(input->schema(), input, {std::move(condition)}) {}

NodePtr FilterNode::With(NodePtr input, Exprs exprs) const { return Filter(std::move(input), exprs[0]); }

std::string FilterNode::Describe() const {
  return "filter by " + ListOf(std::array{condition()->Describe()});
}

Narrowed FilterNode::Narrow(const Needs& needs) const {
  Needs below = needs;
  for (const uint32_t column : ColumnsRead(exprs())) below.columns[column].value = true;
  Narrowed narrowed = input()->Narrow(below);
  std::vector<uint32_t> moved;
  for (const Slot& slot : narrowed.slots) moved.push_back(slot.value);
  narrowed.node = Filter(narrowed.node, RemapColumns(condition(), moved));
  return narrowed;
}

SourcePtr FilterNode::Lower(Lowering& lowering) const {
  return FilterRows(lowering.context(), lowering.Lower(input()), condition());
}

}  // namespace tenon::plan
