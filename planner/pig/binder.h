#pragma once

// Turns statements into logical plans, by Pig's rules for schemas, names and types. It reads no rows.
//
//   binder.cc        aliases, and the operators on one relation
//   bind_foreach.cc  GENERATE, FLATTEN and nested blocks
//   bind_keyed.cc    JOIN, CROSS, GROUP and CUBE
//   bind_stream.cc   STREAM and its commands
//   bind_union.cc    UNION

#include <map>
#include <set>
#include <string>
#include <vector>

#include "exec/expr/expr.h"
#include "planner/logical/builders.h"
#include "planner/pig/registered_files.h"
#include "planner/pig/relation.h"
#include "planner/pig/syntax.h"
#include "planner/pig/user_code.h"
#include "storage/base/function_ref.h"

namespace tenon::pig {

// What a script has named so far. A copy is independent.
struct Definitions {
  std::map<std::string, Relation> relations;  // a relation with no node is Undecided
  std::map<std::string, FunctionSpec> functions;
  std::map<std::string, syntax::DefineCommand> commands;
  RegisteredFiles registered;
  Relation last;  // what `@` stands for
  bool has_last = false;

  std::vector<plan::NodePtr> scalars;  // the relations that have been used as values, by their numbers

  // A plan takes memory that cannot spill. `parts` counts the tokens and the fields of every relation, and
  // Count throws once they are too many for `memory_bytes`.
  size_t memory_bytes = 0;
  size_t parts = 0;
  void Count(size_t more_parts, const Location& at);

  // The function that DEFINE has given the name in `call`, or else `call` itself.
  FunctionSpec Resolve(const FunctionSpec& call) const;
};

// Binds one statement. If that fails, `definitions` are as they were.
class Binder {
 public:
  using Loader = FunctionRef<Relation(const syntax::Load&)>;

  Binder(Definitions& definitions, Loader load, const UserCode& code)
      : definitions_(definitions), load_(load), code_(code) {}

  void Bind(const syntax::Assign& assign);
  void Bind(const syntax::Split& split);
  void Bind(const syntax::DefineCommand& define);
  void Bind(const syntax::Assert& check, const Location& at);

  Relation Bind(const Input& input);

  bool Defines(const std::string& alias) const { return definitions_.relations.contains(alias); }
  Relation Find(const Word& alias);

  // A column of the one row of `relation`, which the script calls `name`.
  ExprPtr Scalar(const Relation& relation, uint32_t column, const std::string& name, const Location& at);

  // A call of the Python function that `name` stands for, or null if it stands for none.
  ExprPtr CallIfPython(const Word& name, const std::vector<RowPart>& arguments) const;

  // The built-in function that `name` stands for, with the arguments of its DEFINE. Throws if there is none.
  FunctionSpec Function(const Word& name) const;

 private:
  Relation Bind(const Operation& operation);
  std::vector<Relation> BindAll(const std::vector<Input>& inputs);

  Relation Apply(const syntax::Alias& alias);
  Relation Apply(const syntax::Load& load);
  Relation Apply(const syntax::Filter& filter);
  Relation Apply(const syntax::Foreach& each);
  Relation Apply(const syntax::Group& group);
  Relation Apply(const syntax::Join& join);
  Relation Apply(const syntax::Cube& cube);
  Relation Apply(const syntax::Order& order);
  Relation Apply(const syntax::Rank& rank);
  Relation Apply(const syntax::Limit& limit);
  Relation Apply(const syntax::Sample& sample);
  Relation Apply(const syntax::Distinct& distinct);
  Relation Apply(const syntax::Union& all);
  Relation Apply(const syntax::Cross& cross);
  Relation Apply(const syntax::Stream& stream);

  const syntax::DefineCommand& CommandOf(const syntax::Stream& stream) const;
  StreamSpec SpecOf(const syntax::DefineCommand& command) const;
  ExprPtr BindAmount(const Term& term, Type type);
  void NoteUse(const Relation& relation);
  Relation Derived(Relation relation, const Location& at);
  void Define(const std::string& alias, Relation relation);

  Definitions& definitions_;
  Loader load_;
  const UserCode& code_;

  // These describe the relations that the statement has used so far.
  std::set<std::shared_ptr<const Origin>> origins_;
  std::map<uint32_t, ScalarSource> scalars_;
  size_t chain_ = 0;
};

// A relation with computed keys as further columns, which the operator that needs them drops again.
struct Keyed {
  Keyed(const Relation& relation, const Exprs& keys);

  plan::NodePtr node;
  std::vector<uint32_t> own;  // the relation's columns
  std::vector<uint32_t> key;
};

// `relation` with its rows split into tuples, if they are still lines.
Relation Tupled(Relation relation);

// The fields of `relation` as `fields`, by position. One that is not there is null.
Relation Conformed(const Relation& relation, const Schema& fields);

// A column for each of `values`, which read `input`.
Relation Computed(const plan::NodePtr& input, const Exprs& values);

}  // namespace tenon::pig
