#pragma once

// Turns a function of one row into a kernel. The loop over rows is a template, so that the function is
// inlined; everything else is shared, so that a function costs little to compile.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "exec/expr/expr.h"
#include "storage/spill/bag.h"
#include "storage/text/text_buffer.h"

namespace tenon {

class ScratchText final : public TextBuffer {
 public:
  // Clears it, and gives back the memory that a large text took.
  void Release() {
    Clear();
    if (capacity() > kMaxReserve) Grow(0);
  }
};

// What one worker's instance of a call may use. Its scratch space is reused from row to row.
class Workspace {
 public:
  // `name` is the function's, for messages.
  Workspace(std::string name, Context& context);

  const std::string& name() const { return name_; }
  Context& context() const { return context_; }
  Arena& arena() const { return *arena_; }

  // Results are built in one of these, and then taken, which leaves it empty.
  ScratchText text;
  std::vector<Value> values;
  BagBuilder bag;
  Value TakeText(Type type = Type::kText);
  Value TakeTuple();
  Value TakeMap();  // `values` alternate key and value
  Value TakeBag() { return bag.Finish(*arena_); }

  void AddToBag(std::span<const Value> fields);
  void AddToBag(Value only_field) { AddToBag({&only_field, 1}); }

  // Throws an Error if a result of this size would not fit in a row. Call it while a result grows.
  void CheckSize(size_t bytes) const {
    if (bytes > max_bytes_) [[unlikely]]
      RefuseSize();
  }

  // Null, for a row that Pig would warn of and go on. The job's tally counts it.
  Value Discard(std::string_view reason);

  // A T made from `source`, such as a compiled pattern. It is kept until the source changes.
  template <typename T>
  T& Compiled(std::string_view source) {
    Kept& kept = Find(&kTagOf<T>);
    if (kept.object == nullptr || kept.source != source) {
      kept.object = std::make_shared<T>(source);
      kept.source = source;
    }
    return *static_cast<T*>(kept.object.get());
  }

  // A T made from the job's context when it is first wanted.
  template <typename T>
  T& Helper() {
    Kept& kept = Find(&kTagOf<T>);
    if (kept.object == nullptr) kept.object = std::make_shared<T>(context_);
    return *static_cast<T*>(kept.object.get());
  }

  // Around each batch.
  void Begin(Arena& arena) { arena_ = &arena; }
  void End();

 private:
  struct Kept {
    const void* tag;
    std::string source;
    std::shared_ptr<void> object;
  };

  template <typename T>
  static constexpr char kTagOf = 0;

  Kept& Find(const void* tag);
  [[noreturn]] void RefuseSize() const;

  std::string name_;
  Context& context_;
  size_t max_bytes_;
  Arena* arena_ = nullptr;
  std::string packed_;
  std::vector<Kept> kept_;
  uint64_t discarded_ = 0;
  std::string first_reason_;
};

// The arguments of a call, for one row.
struct Arguments {
  size_t size() const { return columns.size(); }
  Value operator[](size_t i) const { return columns[i][row]; }
  std::string_view text(size_t i) const { return (*this)[i].bytes(); }
  int64_t integer(size_t i) const { return (*this)[i].integer(); }
  double real(size_t i) const { return (*this)[i].real(); }

  std::span<const Value* const> columns;
  size_t row;
  Workspace& work;
};

using ColumnKernel = void (*)(const Batch& arguments, Value* out, Workspace& work);

// `kFunction` takes Arguments and gives a Value. Under Strict it never sees a null: the result is null if any
// argument is.
template <auto kFunction>
void Strict(const Batch& arguments, Value* out, Workspace& work) {
  const Batch batch = arguments;
  for (size_t row = 0; row < batch.rows; ++row) {
    bool any_null = false;
    for (const Value* column : batch.columns) any_null |= column[row].is_null();
    out[row] = any_null ? Value() : kFunction(Arguments{batch.columns, row, work});
  }
}

template <auto kFunction>
void WithNulls(const Batch& arguments, Value* out, Workspace& work) {
  const Batch batch = arguments;
  for (size_t row = 0; row < batch.rows; ++row) out[row] = kFunction(Arguments{batch.columns, row, work});
}

// The tightest loop, for operators: `kFunction` takes two values, neither null.
template <auto kFunction>
void Binary(const Batch& arguments, Value* out, Workspace& /*work*/) {
  const Value* const left = arguments.columns[0];
  const Value* const right = arguments.columns[1];
  for (size_t row = 0, rows = arguments.rows; row < rows; ++row)
    out[row] = left[row].is_null() || right[row].is_null() ? Value() : kFunction(left[row], right[row]);
}

// A function that runs `kernel`: a ColumnKernel, or one that carries settings of its own.
Function FunctionOf(std::string name, std::function<void(const Batch&, Value*, Workspace&)> kernel);

ExprPtr KernelCall(std::string name, ColumnKernel kernel, Exprs arguments, Field result);

}  // namespace tenon
