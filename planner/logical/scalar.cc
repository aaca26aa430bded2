#include "planner/logical/scalar.h"

#include "storage/base/error.h"

namespace tenon::plan {
namespace {

// Stands where a call keeps the maker of its kernel, which is how AsScalar knows the call.
struct Unresolved {
  std::unique_ptr<Kernel> operator()(const Expr& /*call*/, Context& /*context*/) const {
    throw Error("'{}' cannot be used as a scalar here", use.source.name)
        .At(use.source.where, use.source.excerpt);
  }

  ScalarUse use;
};

}  // namespace

ExprPtr Scalar(ScalarSource source, uint32_t column) {
  Field field = source.relation->schema()[column];
  std::string name = source.name;
  return Expr::Call({std::move(name), Unresolved{{std::move(source), column}}}, {}, std::move(field));
}

const ScalarUse* AsScalar(const Expr& expr) {
  const Unresolved* call =
      expr.function() == nullptr ? nullptr : expr.function()->new_kernel.target<Unresolved>();
  return call == nullptr ? nullptr : &call->use;
}

}  // namespace tenon::plan
