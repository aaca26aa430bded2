#pragma once

// Lets storage/base/serialize.h write and read whatever holds parts of a plan. It is as slow to compile.

#include "exec/expr/expr_codec.h"
#include "planner/logical/specs.h"
#include "storage/base/serialize.h"

namespace tenon {

template <>
struct Serializer<ExprPtr> {
  static void Write(const ExprPtr& expr, std::string& out) { WriteExpr(expr, out); }
  static void Read(std::string_view& in, ExprPtr& expr) { expr = ReadExpr(in); }
};

template <>
struct Serializer<Exprs> {
  static void Write(const Exprs& exprs, std::string& out) { WriteExprs(exprs, out); }
  static void Read(std::string_view& in, Exprs& exprs) { exprs = ReadExprs(in); }
};

// A TableRef or a SinkRef is written as the spec that it refers to.
template <typename Spec>
struct Serializer<std::shared_ptr<const Spec>> {
  static void Write(const std::shared_ptr<const Spec>& spec, std::string& out) {
    Serialize(spec != nullptr, out);
    if (spec != nullptr) Serialize(*spec, out);
  }
  static void Read(std::string_view& in, std::shared_ptr<const Spec>& spec) {
    spec = Deserialize<bool>(in) ? std::make_shared<const Spec>(Deserialize<Spec>(in)) : nullptr;
  }
};

}  // namespace tenon
