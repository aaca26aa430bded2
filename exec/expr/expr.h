#pragma once

// An expression over the columns of a batch: an immutable, typed tree that threads may share. operators.h and
// functions/functions.h build calls by Pig's rules, and evaluator.h runs them.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/base/function_ref.h"
#include "storage/data/batch.h"
#include "storage/data/buffer.h"

namespace tenon {

class Context;
class Expr;
using ExprPtr = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprPtr>;

// One worker's instance of a function, with whatever it keeps between batches.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // Sets out[i] from row i of `arguments`, which has a column per argument and at least one row. A result may
  // view its arguments' bytes, or new ones in `arena`.
  virtual void Run(const Batch& arguments, Value* out, Arena& arena) = 0;
};

// What a call does. Any folder may define one.
struct Function {
  // Which arguments are evaluated for a row. All but kStrict are the evaluator's own, and have no kernel.
  enum class Form : uint8_t {
    kStrict,  // all of them
    kAnd,     // until one is false
    kOr,      // until one is true
    kCase,    // condition, result, ..., otherwise: until a condition is true, or null, which gives null
  };

  // As EXPLAIN shows it: NAME(arguments), unless it has a {} for each argument, as in "({} + {})".
  std::string name;

  // Called by each worker, from any thread. `call` and `context` outlive the kernel.
  std::function<std::unique_ptr<Kernel>(const Expr& call, Context& context)> new_kernel;

  // Whether equal arguments give equal results, so that a call may be moved, repeated or computed once.
  bool deterministic = true;

  Form form = Form::kStrict;

  // For a projection or an aggregate, the positions that it takes from a tuple, or from a bag's tuples.
  std::vector<uint32_t> positions = {};

  // Whether the result always prints just as its one argument does, as a bytearray cast to chararray.
  bool prints_as_argument = false;

  // Whether the result is always one of the arguments, so that it takes no memory of its own.
  bool gives_an_argument = false;
};

class Expr {
 public:
  // Past these, Call throws an Error, so that no walk of a tree can overflow the stack or take long.
  static constexpr size_t kMaxDepth = 1000;
  static constexpr size_t kMaxSize = 1'000'000;

  static ExprPtr Column(uint32_t column, Field field);
  static ExprPtr Column(const Schema& schema, uint32_t column) { return Column(column, schema[column]); }

  // Copies `value`. With no field, it is nameless and of the value's type; a null is of Type::kNull.
  static ExprPtr Constant(Value value);
  static ExprPtr Constant(Value value, Field field);

  static ExprPtr Call(Function function, Exprs arguments, Field result);

  // The name, which may be empty, and the type of the result.
  const Field& field() const { return field_; }
  Type type() const { return field_.type; }

  // An expression is exactly one of these three.
  std::optional<uint32_t> column() const { return column_; }
  std::optional<Value> constant() const;
  const Function* function() const { return function_.get(); }

  const Exprs& arguments() const { return arguments_; }

  // These cover the whole tree. A subtree counts in size() each time that it is used.
  bool deterministic() const { return deterministic_; }
  bool reads_columns() const { return reads_columns_; }
  size_t size() const { return size_; }

  // The same computation, described by `field` or applied to `arguments`. Neither checks or casts anything.
  ExprPtr WithField(Field field) const;
  ExprPtr WithArguments(Exprs arguments) const;

  // For EXPLAIN. Columns go by their fields' names, or as $n.
  std::string Describe() const;

 private:
  Expr() = default;
  void Adopt(Exprs arguments);

  Field field_;
  std::optional<uint32_t> column_;
  OwnedValue constant_;
  std::shared_ptr<const Function> function_;
  Exprs arguments_;
  bool deterministic_ = true;
  bool reads_columns_ = false;
  size_t depth_ = 1;
  size_t size_ = 1;
};

// A call of a kernel that keeps nothing between batches.
using PlainKernel = void (*)(const Batch& arguments, Value* out, Arena& arena);
Function PlainFunction(std::string name, PlainKernel kernel);
ExprPtr PlainCall(std::string name, PlainKernel kernel, Exprs arguments, Field result);

ExprPtr Renamed(const ExprPtr& expr, std::string name);

// The columns that any of `exprs` reads, ascending, each once.
std::vector<uint32_t> ColumnsRead(std::span<const ExprPtr> exprs);

// Replaces each subtree, outermost first, for which `replacement` gives an expression, which should be of the
// same type. Where it gives null, it is asked about the arguments. A shared subtree stays shared.
ExprPtr Rewrite(const ExprPtr& expr, FunctionRef<ExprPtr(const ExprPtr&)> replacement);

// Column c becomes columns[c], or column to[c]. The result keeps its name.
ExprPtr Substitute(const ExprPtr& expr, std::span<const ExprPtr> columns);
ExprPtr RemapColumns(const ExprPtr& expr, std::span<const uint32_t> to);

// The conditions that `condition` joins with AND; or just itself.
Exprs Conjuncts(const ExprPtr& condition);

}  // namespace tenon
