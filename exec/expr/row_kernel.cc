#include "exec/expr/row_kernel.h"

#include <algorithm>

#include "exec/runtime/context.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

using AnyColumnKernel = std::function<void(const Batch&, Value*, Workspace&)>;

class WorkspaceKernel final : public Kernel {
 public:
  WorkspaceKernel(AnyColumnKernel kernel, std::string name, Context& context)
      : kernel_(std::move(kernel)), work_(std::move(name), context) {}

  void Run(const Batch& arguments, Value* out, Arena& arena) override {
    work_.Begin(arena);
    kernel_(arguments, out, work_);
    work_.End();
  }

 private:
  AnyColumnKernel kernel_;
  Workspace work_;
};

}  // namespace

Workspace::Workspace(std::string name, Context& context)
    : bag(context.spill(), context.settings().inline_bag_bytes),
      name_(std::move(name)),
      context_(context),
      max_bytes_(context.settings().max_row_bytes) {}

Value Workspace::TakeText(Type type) {
  CheckSize(text.text().size());
  const Value result = Value::OfBytes(type, arena_->Copy(text.text()));
  text.Release();
  return result;
}

Value Workspace::TakeTuple() {
  const Value tuple = MakeNested(Type::kTuple, values, *arena_);
  values.clear();
  return tuple;
}

Value Workspace::TakeMap() {
  const Value map = MakePigMap(values, *arena_);
  values.clear();
  return map;
}

void Workspace::AddToBag(std::span<const Value> fields) {
  size_t size = 0;
  for (const Value field : fields) size += PackedSize(field);
  if (packed_.size() < size + kCopySlack) packed_.resize(size + kCopySlack);
  char* to = packed_.data();
  for (const Value field : fields) to = Pack(to, field);
  bag.Add({packed_.data(), size});
}

Value Workspace::Discard(std::string_view reason) {
  if (discarded_++ == 0) first_reason_ = reason;
  return {};
}

void Workspace::End() {
  context_.tally().Add(name_, "calls failed and gave null", std::exchange(discarded_, 0), first_reason_);
}

Workspace::Kept& Workspace::Find(const void* tag) {
  const auto known = std::ranges::find(kept_, tag, &Kept::tag);
  return known != kept_.end() ? *known : kept_.emplace_back(Kept{tag});
}

void Workspace::RefuseSize() const {
  throw Error("a result of {} would be larger than a row may be, which is {}", name_, FormatBytes(max_bytes_))
      .Help("raise --memory: a row may take a sixteenth of it");
}

Function FunctionOf(std::string name, AnyColumnKernel kernel) {
  return {std::move(name), [kernel = std::move(kernel)](const Expr& call, Context& context) {
            return std::make_unique<WorkspaceKernel>(kernel, call.function()->name, context);
          }};
}

ExprPtr KernelCall(std::string name, ColumnKernel kernel, Exprs arguments, Field result) {
  return Expr::Call(FunctionOf(std::move(name), kernel), std::move(arguments), std::move(result));
}

}  // namespace tenon
