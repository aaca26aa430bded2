#include "exec/expr/row_kernel.h"

#include <algorithm>

#include "exec/runtime/context.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

// The spec of `call`, with a label that a message can show. An operator's own has a {} for each operand.
CallSpec WithShownLabel(const Expr& call) {
  constexpr size_t kLargestShown = 50;
  CallSpec spec = call.spec();
  if (spec.label.find("{}") != std::string::npos)
    spec.label = call.size() <= kLargestShown ? call.Describe() : std::string(spec.function->name());
  return spec;
}

class WorkspaceKernel final : public Kernel {
 public:
  WorkspaceKernel(ColumnKernel kernel, const Expr& call, Context& context)
      : kernel_(kernel), spec_(WithShownLabel(call)), work_(spec_, context) {}

  void Run(const Batch& arguments, Value* out, Arena& arena) override {
    work_.Begin(arena);
    kernel_(arguments, out, work_);
    work_.End();
  }

 private:
  ColumnKernel kernel_;
  CallSpec spec_;
  Workspace work_;
};

}  // namespace

void ScratchText::Release() {
  Clear();
  if (capacity() > kMaxReserve) Grow(0);
}

void ScratchText::MakeRoom(size_t size) {
  work_.CheckSize(text().size());
  TextBuffer::MakeRoom(size);
}

Workspace::Workspace(const CallSpec& spec, Context& context)
    : bag(context.spill(), context.settings().inline_bag_bytes),
      spec_(spec),
      context_(context),
      zone_(TimeZone::NamedOrLocal(context.settings().time_zone)),
      max_bytes_(context.settings().max_row_bytes) {}

Value Workspace::TakeText() {
  CheckSize(text.text().size());
  const Value result = Value::Text(arena_->Copy(text.text()));
  text.Release();
  return result;
}

void Workspace::AddToTuple(Value field) {
  const size_t end = tuple_bytes_ + PackedSize(field);
  if (end > tuple_.size()) {
    CheckSize(tuple_bytes_);
    tuple_.Resize(end + tuple_bytes_);
  }
  Pack(tuple_.data() + std::exchange(tuple_bytes_, end), field);
}

Value Workspace::TakeTuple() {
  return Value::OfBytes(Type::kTuple, arena_->Copy({tuple_.data(), std::exchange(tuple_bytes_, 0)}));
}

void Workspace::AddToBag(Value only_field) {
  AddToTuple(only_field);
  MoveTupleToBag();
}

void Workspace::MoveTupleToBag() { bag.Add({tuple_.data(), std::exchange(tuple_bytes_, 0)}); }

Value Workspace::TakeMap() {
  const Value map = MakePigMap(keys_and_values, *arena_);
  keys_and_values.clear();
  return map;
}

std::string Workspace::Printed(Value value) const {
  if (IsString(value.type())) return std::string(value.bytes());
  ScratchText printed(*this);
  PrintPigValue(value, printed);
  return std::string(printed.text());
}

Value Workspace::Discard(std::string_view reason) {
  if (discarded_++ == 0) first_reason_ = reason;
  return {};
}

void Workspace::End() {
  if (tuple_.size() > TextBuffer::kMaxReserve) tuple_ = Buffer();
  context_.warnings().Add(name(), "failed and gave null", std::exchange(discarded_, 0), first_reason_);
}

void* Workspace::Keep(const void* tag, std::string_view source, std::shared_ptr<void> object) {
  constexpr int kMostOfOneType = 16;
  if (std::ranges::count(kept_, tag, &Kept::tag) == kMostOfOneType)
    kept_.erase(std::ranges::find(kept_, tag, &Kept::tag));
  return kept_.emplace_back(Kept{tag, std::string(source), std::move(object)}).object.get();
}

void Workspace::RefuseSize() const {
  throw Error("a result of {} would be larger than a row may be, which is {}", name(),
              FormatBytes(max_bytes_))
      .Help("raise --memory: a row may take a sixteenth of it");
}

std::unique_ptr<Kernel> NewColumnKernel(ColumnKernel kernel, const Expr& call, Context& context) {
  return std::make_unique<WorkspaceKernel>(kernel, call, context);
}

}  // namespace tenon
