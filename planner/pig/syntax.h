#pragma once

// What the parser makes of a statement. Nothing here is resolved or typed yet.

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "exec/join/join.h"
#include "planner/pig/script.h"
#include "storage/base/process.h"
#include "storage/data/type.h"

namespace tenon::pig {

// An expression as it was written.
struct Term {
  enum class Kind : uint8_t {
    kAbsent,  // the open end of a range, or a part that a CASE lacks
    kNull,
    kBoolean,  // `text` is "true" or "false"
    kNumber,   // `text` has the sign and the suffix
    kString,
    kName,
    kPosition,  // `text` is the digits
    kStar,
    kRange,  // first, last
    kCall,   // `text` names the function
    kTuple,  // these three hold their items; a map's alternate key and value
    kBag,
    kMap,
    kProject,  // a value, then the names or positions to take from it
    kLookup,   // a map, then the key
    kCast,     // to `type`
    kNegate,
    kBinary,    // arithmetic, a comparison or "matches": `text` is the symbol
    kIn,        // a value, then the candidates
    kDistinct,  // the argument of count(distinct x), on the command line
    kIsNull,
    kNot,
    kAnd,  // these two hold a whole chain
    kOr,
    kBincond,
    kCase,  // subject, otherwise, then each WHEN and its THEN
  };

  Kind kind = Kind::kAbsent;
  uint16_t depth = 1;
  Location at;
  std::string text = {};
  std::vector<Term> operands = {};
  std::shared_ptr<const Field> type = nullptr;
};

// A function with constant arguments, such as `PigStorage(',')`.
struct FunctionSpec {
  Word name;
  std::vector<std::string> arguments;
};

struct Operation;

// What an operator reads: an alias or `@`, as a kName; in a block, any term that gives a bag; or another
// operation, in parentheses.
struct Input {
  Term source;
  std::shared_ptr<const Operation> operation = nullptr;
};

struct KeyedInput {
  Input input;
  std::vector<Term> key;  // none for ALL
  bool inner = false;
};

struct SortKey {
  Term column;
  bool descending = false;
};

// One item of a GENERATE.
struct GenerateItem {
  Term value;
  bool flatten = false;
  std::optional<Schema> as;  // a field with no declared type is a bytearray
  Location at;
};

// `name = ...` in the block of a FOREACH.
struct Local {
  Word name;
  std::variant<Term, std::shared_ptr<const Operation>> value;
};

namespace syntax {

struct Alias {
  Input input;
};
struct Load {
  Word path;
  std::optional<FunctionSpec> loader;
  std::optional<Schema> as;
};
struct Filter {
  Input input;
  Term condition;
};
struct Foreach {
  Input input;
  std::vector<Local> block;
  std::vector<GenerateItem> items;
};
struct Group {
  std::vector<KeyedInput> inputs;
};
struct Join {
  std::vector<KeyedInput> inputs;
  JoinKind kind = JoinKind::kInner;
  std::optional<Word> strategy;
};
struct Cube {
  struct Dimensions {
    bool rollup = false;
    std::vector<Term> columns;
  };
  Input input;
  std::vector<Dimensions> parts;
};
struct Order {
  Input input;
  std::vector<SortKey> key;
};
struct Rank {
  Input input;
  std::vector<SortKey> key;
  bool dense = false;
};
struct Limit {
  Input input;
  Term count;
};
struct Sample {
  Input input;
  Term fraction;
};
struct Distinct {
  Input input;
};
struct Union {
  std::vector<Input> inputs;
  bool on_schema = false;
};
struct Cross {
  std::vector<Input> inputs;
};

// A command for STREAM, with its clauses. One that stands in the STREAM itself has no name and no clause.
struct DefineCommand {
  struct Channel {
    std::string file = {};  // if empty, the standard stream
    std::optional<FunctionSpec> format = {};
  };
  Location at;
  ProcessSpec process;
  std::string name = {};
  Channel input = {};
  Channel output = {};
  std::vector<Word> ship = {};
  std::vector<Word> cache = {};
};
struct Stream {
  Input input;
  std::variant<Word, DefineCommand> through = {};
  std::optional<Schema> as = {};
};

}  // namespace syntax

// An operator that gives a relation. `at` is its keyword.
struct Operation {
  Location at;
  std::variant<syntax::Alias, syntax::Load, syntax::Filter, syntax::Foreach, syntax::Group, syntax::Join,
               syntax::Cube, syntax::Order, syntax::Rank, syntax::Limit, syntax::Sample, syntax::Distinct,
               syntax::Union, syntax::Cross, syntax::Stream>
      is;
};

namespace syntax {

struct Assign {
  std::string alias;  // if empty, only `@` reaches the result
  std::shared_ptr<const Operation> operation;
};
struct Split {
  struct Branch {
    std::string alias;
    Term condition;
  };
  Input input;
  std::vector<Branch> branches;
  std::string otherwise;  // an alias, if any
  bool otherwise_all = false;
};
struct Store {
  Input input;
  Word path;
  std::optional<FunctionSpec> storer;
};
struct Assert {
  Input input;
  Term condition;
  std::string message;
};
struct Define {
  std::string name;
  FunctionSpec function;
};

// DUMP, SET, rmf and the like.
struct Command {
  std::string name;  // in lower case
  std::vector<Word> arguments;
  ProcessSpec process = {};  // what `sh` runs
};

// MacroExpander consumes the next three, so the binder never sees them.
struct Macro {
  std::string name;
  std::vector<std::string> parameters;
  std::vector<std::string> results;
  Location body;
};
struct MacroCall {
  Word name;
  std::vector<MarkedText> arguments;  // as written, without the quotes
  std::vector<std::string> results;
};
struct Import {
  Word path;
};

}  // namespace syntax

// `at` is the statement's first word.
struct Statement {
  Location at;
  std::variant<syntax::Assign, syntax::Split, syntax::Store, syntax::Assert, syntax::Define,
               syntax::DefineCommand, syntax::Command, syntax::Macro, syntax::MacroCall, syntax::Import>
      is;
  size_t tokens = 0;
};

}  // namespace tenon::pig
