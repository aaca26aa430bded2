#include "planner/pig/parser.h"

#include <algorithm>

#include "planner/pig/shell_command.h"
#include "planner/pig/term_parser.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

using OperationPtr = std::shared_ptr<const Operation>;
using Body = decltype(Operation::is);

Error Refusal(const Location& at, std::string_view what) {
  return at.Fail("{} is not supported: tenon runs no Java", what);
}

class Parser : public TermParser {
 public:
  using TermParser::TermParser;

  Statement Parse() {
    Statement statement{Peek().at, Peek().kind == Token::Kind::kString && Peek().at.text() == Peek().text
                                       ? Command()
                                       : AnyStatement()};
    ExpectEnd();
    return statement;
  }

 private:
  using Meaning = decltype(Statement::is);

  Meaning Command() {
    syntax::Command command{.name = AsciiLower(Take().text)};
    if (Peek().kind == Token::Kind::kShell) command.process = Shell("sh");
    while (Peek().kind != Token::Kind::kEnd) command.arguments.push_back(Take());
    return command;
  }

  ProcessSpec Shell(const std::string& shell) {
    const Token& command = Take();
    return command.at.Blaming([&] { return ShellCommand(shell, *command.shell); });
  }

  Meaning AnyStatement() {
    if (Accept("=>")) return Assignment("");
    if (Peek(1).Is("=") || Peek(1).Is(",")) {
      std::vector<std::string> aliases = List([&] { return Alias(); });
      Expect("=");
      if (aliases.size() > 1 || AtMacroCall()) return MacroCall(std::move(aliases));
      return Assignment(std::move(aliases[0]));
    }
    if (Accept("STORE")) return Store();
    if (Accept("SPLIT")) return Split();
    if (Accept("ASSERT")) return Assert();
    if (Accept("DEFINE")) return Define();
    if (Accept("IMPORT")) return syntax::Import{Expect(Token::Kind::kString, "a path in quotes")};
    if (AtMacroCall()) return MacroCall({});
    if (OperationPtr operation = OperationIfAny()) return syntax::Assign{"", std::move(operation)};
    for (const std::string_view command : CommandNames())
      Accept(command);  // so that the error can suggest one
    throw Unexpected("a statement");
  }

  std::string Alias() { return Expect(Token::Kind::kName, "an alias").text; }

  bool AtKeyword() const {
    return std::ranges::any_of(Keywords(), [&](std::string_view keyword) { return Peek().Is(keyword); });
  }
  bool AtMacroCall() const { return Peek().kind == Token::Kind::kName && Peek(1).Is("(") && !AtKeyword(); }

  Meaning Assignment(std::string alias) {
    if (Peek(1).kind == Token::Kind::kEnd && !AtKeyword()) {
      return syntax::Assign{std::move(alias), Made(Peek().at, syntax::Alias{Relation()})};
    }
    if (Accept("STORE")) return Store();
    if (Peek().Is("(")) return syntax::Assign{std::move(alias), Relation().operation};
    return syntax::Assign{std::move(alias), RequiredOperation()};
  }

  Meaning MacroCall(std::vector<std::string> results) {
    syntax::MacroCall call{.name = Expect(Token::Kind::kName, "a macro's name"),
                           .results = std::move(results)};
    Expect("(");
    if (Accept(")")) return call;
    call.arguments = List([&] {
      const std::string sign = Accept("-") ? "-" : "";
      const Token& token = Peek();
      if (token.kind == Token::Kind::kEnd || token.kind == Token::Kind::kSymbol)
        throw Unexpected("a name or a constant");
      const Location& at = Take().at;
      if (token.kind == Token::Kind::kName) return MarkedText::Of(token.text, at.HasForeign());
      const size_t quotes = token.kind == Token::Kind::kString ? 1 : 0;
      MarkedText argument{quotes == 0 ? sign : ""};
      argument.Append(at.script->marked(), at.begin + quotes, at.end - quotes);
      return argument;
    });
    Expect(")");
    return call;
  }

  Meaning Define() {
    std::string name = Expect(Token::Kind::kName, "a name").text;
    if (Peek().kind == Token::Kind::kShell) return DefineCommand(std::move(name));
    if (!Accept("(")) return syntax::Define{std::move(name), Function()};
    syntax::Macro macro{.name = std::move(name)};
    if (!Accept(")")) {
      macro.parameters = List([&] { return Expect(Token::Kind::kName, "a parameter's name").text; });
      Expect(")");
    }
    Expect("RETURNS");
    if (!Accept("VOID")) macro.results = List([&] { return Alias(); });
    macro.body = Expect(Token::Kind::kMacroBody, "'{'").at;
    return macro;
  }

  Meaning DefineCommand(std::string name) {
    const Location at = Peek().at;
    syntax::DefineCommand command{at, Shell("bash"), std::move(name)};
    const auto clause = [&](std::string_view keyword, FunctionRef<void()> read_inside) {
      if (!Accept(keyword)) return false;
      Expect("(");
      if (!Peek().Is(")")) read_inside();
      Expect(")");
      return true;
    };
    while (clause("INPUT", [&] { command.input = Channels("stdin"); }) ||
           clause("OUTPUT", [&] { command.output = Channels("stdout"); }) ||
           clause("SHIP", [&] { Paths(command.ship); }) || clause("CACHE", [&] { Paths(command.cache); }) ||
           clause("STDERR", [&] { ErrorLog(); })) {
    }
    return command;
  }

  // Rows go through the first. Any others are files that the command opens for itself.
  syntax::DefineCommand::Channel Channels(std::string_view standard) {
    return List([&] {
      std::string file =
          Accept(standard)
              ? ""
              : Expect(Token::Kind::kString, fmt::format("{} or a path in quotes", standard)).text;
      if (file == standard) file.clear();
      return syntax::DefineCommand::Channel{std::move(file), Using()};
    })[0];
  }

  void Paths(std::vector<Word>& paths) {
    do {
      paths.push_back(Expect(Token::Kind::kString, "a path in quotes"));
    } while (Accept(","));
  }

  // It says where Hadoop keeps a task's log. Here a command's errors go to the job's own.
  void ErrorLog() {
    Expect(Token::Kind::kString, "a folder in quotes");
    if (Accept("LIMIT")) Expect(Token::Kind::kNumber, "a number");
  }

  FunctionSpec Function() {
    FunctionSpec function{.name = DottedName()};
    if (Accept("(") && !Accept(")")) {
      function.arguments = List([&] { return Expect(Token::Kind::kString, "an argument in quotes").text; });
      Expect(")");
    }
    return function;
  }

  std::optional<FunctionSpec> Using() { return Accept("USING") ? std::optional(Function()) : std::nullopt; }

  Meaning Store() {
    syntax::Store store{.input = Relation()};
    Expect("INTO");
    store.path = Expect(Token::Kind::kString, "a path in quotes");
    store.storer = Using();
    Hints();
    return store;
  }

  Meaning Split() {
    syntax::Split split{.input = Relation()};
    Expect("INTO");
    do {
      std::string alias = Alias();
      if (!split.branches.empty() && Accept("OTHERWISE")) {
        split.otherwise = std::move(alias);
        split.otherwise_all = Accept("ALL");
        break;
      }
      Expect("IF");
      split.branches.push_back({std::move(alias), Expression()});
    } while (Accept(","));
    return split;
  }

  Meaning Assert() {
    syntax::Assert check{.input = Relation(), .condition = ByCondition()};
    if (Accept(",")) check.message = Expect(Token::Kind::kString, "a message in quotes").text;
    return check;
  }

  static OperationPtr Made(const Location& at, Body body) {
    return std::make_shared<const Operation>(Operation{at, std::move(body)});
  }

  Input Relation() {
    if (in_block_) return {Postfix(Column())};
    const Location at = Peek().at;
    if (Accept("@")) return {{.kind = Term::Kind::kName, .at = at, .text = "@"}};
    if (!Accept("(")) return {{.kind = Term::Kind::kName, .at = at, .text = Alias()}};
    const Nesting nesting(*this);
    Input input{Term{.at = at}, RequiredOperation()};
    Expect(")");
    return input;
  }

  std::vector<Input> Relations() {
    return List([&] { return Relation(); });
  }

  OperationPtr RequiredOperation() {
    OperationPtr operation = OperationIfAny();
    if (operation == nullptr) throw Unexpected("an operator such as LOAD, FILTER or JOIN");
    return operation;
  }

  OperationPtr OperationIfAny() {
    const Token& keyword = Peek();
    if (keyword.Is("MAPREDUCE") || keyword.Is("NATIVE")) throw Refusal(keyword.at, "a native MapReduce job");
    std::optional<Body> body = BagOperation();
    if (!body) body = RelationOperation();
    if (!body) return nullptr;
    Hints();
    return Made(keyword.at, *std::move(body));
  }

  // The operators that may also stand in the block of a FOREACH.
  std::optional<Body> BagOperation() {
    if (Accept("FILTER")) return syntax::Filter{Relation(), ByCondition()};
    if (Accept("FOREACH")) return Foreach();
    if (Accept("LIMIT")) return syntax::Limit{Relation(), Expression()};
    if (Accept("DISTINCT")) return syntax::Distinct{Relation()};
    if (Accept("CROSS")) return syntax::Cross{Relations()};
    if (!Accept("ORDER")) return std::nullopt;
    syntax::Order order{Relation(), {}};
    Expect("BY");
    order.key = SortKeys();
    if (Peek().Is("USING")) throw Refusal(Peek().at, "a comparison function for ORDER");
    return order;
  }

  std::optional<Body> RelationOperation() {
    if (Accept("LOAD")) {
      syntax::Load load{Expect(Token::Kind::kString, "a path in quotes"), Using(), {}};
      if (Accept("AS")) load.as = AsClause();
      return load;
    }
    if (Accept("GROUP") || Accept("COGROUP")) return Group();
    if (Accept("JOIN")) return Join();
    if (Accept("CUBE")) return Cube();
    if (Accept("STREAM")) return Stream();
    if (Accept("SAMPLE")) return syntax::Sample{Relation(), Expression()};
    if (Accept("UNION")) {
      const bool on_schema = Accept("ONSCHEMA");
      return syntax::Union{Relations(), on_schema};
    }
    if (!Accept("RANK")) return std::nullopt;
    syntax::Rank rank{.input = Relation()};
    if (Accept("BY")) {
      rank.key = SortKeys();
      rank.dense = Accept("DENSE");
    }
    return rank;
  }

  // Skips PARTITION BY and PARALLEL, which say how a cluster spreads the rows and change no result.
  void Hints() {
    if (Accept("PARTITION")) {
      Expect("BY");
      DottedName();
    }
    if (Accept("PARALLEL")) Expect(Token::Kind::kNumber, "a number");
  }

  Term ByCondition() {
    Expect("BY");
    return Expression();
  }

  std::vector<SortKey> SortKeys() {
    return List([&] {
      const bool enclosed = Accept("(");
      SortKey key{Argument(), false};
      if (key.column.kind < Term::Kind::kName || key.column.kind > Term::Kind::kRange) {
        throw key.column.at.Fail("rows can be sorted by their fields only")
            .Help("compute this in a FOREACH, and sort by its name");
      }
      const auto direction = [&] { key.descending = !Accept("ASC") && (Accept("DESC") || key.descending); };
      if (enclosed) {
        direction();
        Expect(")");
      }
      direction();
      return key;
    });
  }

  std::vector<Term> ByKey() {
    Expect("BY");
    Term key = Argument();
    if (key.kind == Term::Kind::kTuple && !key.operands.empty()) return std::move(key.operands);
    return {std::move(key)};
  }

  Body Group() {
    syntax::Group group{List([&] {
      KeyedInput keyed{.input = Relation()};
      const Location at = Peek().at;
      if (Accept("ANY")) {
        keyed.key = {{.kind = Term::Kind::kNumber, .at = at, .text = "0"}};
      } else if (!Accept("ALL")) {
        keyed.key = ByKey();
      }
      keyed.inner = !Accept("OUTER") && Accept("INNER");
      return keyed;
    })};
    if (Accept("USING")) {
      // These tell Pig how the input is ordered. They are ignored, since the planner finds that out itself.
      const Token& way = Expect(Token::Kind::kString, "a strategy in quotes");
      const std::vector<std::string> ways = {"collected", "merge", "regular"};
      if (std::ranges::count(ways, AsciiLower(way.text)) == 0) {
        throw Suggest(way.at.Fail("GROUP has no strategy '{}'", Printable(way.text)), way.text, ways);
      }
    }
    return group;
  }

  Body Join() {
    syntax::Join join;
    bool first = true;
    join.inputs = List([&] {
      KeyedInput keyed{.input = Relation(), .key = ByKey()};
      const Location at = Peek().at;
      const JoinKind kind = Accept("LEFT")    ? JoinKind::kLeft
                            : Accept("RIGHT") ? JoinKind::kRight
                            : Accept("FULL")  ? JoinKind::kFull
                                              : JoinKind::kInner;
      if (kind != JoinKind::kInner) {
        Accept("OUTER");
        // One kind holds for the whole join, so a later input may only repeat it.
        if (!Peek().Is(",") || (!first && kind != join.kind))
          throw at.Fail("{} goes after the first input of a JOIN", at.text());
        join.kind = kind;
      }
      first = false;
      return keyed;
    });
    if (join.inputs.size() < 2) throw Unexpected("',' and another input");
    if (Accept("USING")) join.strategy = Expect(Token::Kind::kString, "a strategy in quotes");
    return join;
  }

  Body Cube() {
    syntax::Cube cube{.input = Relation()};
    Expect("BY");
    cube.parts = List([&] {
      const bool rollup = Accept("ROLLUP");
      if (!rollup) Expect("CUBE");
      Expect("(");
      syntax::Cube::Dimensions part{rollup, List([&] { return Argument(); })};
      Expect(")");
      return part;
    });
    return cube;
  }

  Body Stream() {
    syntax::Stream stream{.input = Relation()};
    Expect("THROUGH");
    if (Peek().kind == Token::Kind::kShell) {
      const Location at = Peek().at;
      stream.through = syntax::DefineCommand{at, Shell("bash")};
    } else {
      stream.through = Word(Expect(Token::Kind::kName, "a command in backticks, or the name of one"));
    }
    if (Accept("AS")) stream.as = AsClause();
    return stream;
  }

  Body Foreach() {
    syntax::Foreach each{.input = Relation()};
    const bool has_block = !in_block_ && Accept("{");
    const Nesting nesting(*this);
    while (has_block && Peek(1).Is("=")) {
      Local local{.name = Expect(Token::Kind::kName, "an alias")};
      Take();
      const Location at = Peek().at;
      in_block_ = true;
      // A name or a position comes after an operator's keyword, but never after a field of the same name.
      const bool input_follows = Peek(1).kind == Token::Kind::kName || Peek(1).kind == Token::Kind::kPosition;
      if (std::optional<Body> body = input_follows ? BagOperation() : std::nullopt) {
        local.value = Made(at, *std::move(body));
        Hints();
      } else {
        local.value = Expression();
      }
      in_block_ = false;
      each.block.push_back(std::move(local));
      Expect(";");
    }
    Expect("GENERATE");
    each.items = List([&] { return Item(); });
    if (has_block) {
      Accept(";");
      Expect("}");
    }
    return each;
  }

  GenerateItem Item() {
    const Location first = Peek().at;
    GenerateItem item{.flatten = Accept("FLATTEN")};
    if (item.flatten) Expect("(");
    item.value = Argument();
    if (item.flatten) Expect(")");
    if (Accept("AS")) item.as = AsClause();
    item.at = Since(first);
    return item;
  }

  bool in_block_ = false;
};

}  // namespace

Statement ParseStatement(std::span<const Token> tokens) {
  Statement statement = Parser(tokens).Parse();
  statement.tokens = tokens.size();
  return statement;
}

Schema ParseSchema(std::string_view text) {
  // The parentheses keep the lexer from taking a first field such as `set` for a command.
  const auto script = std::make_shared<Script>("schema", fmt::format("({})", text));
  try {
    const std::vector<Token> tokens = Lexer(script).NextStatement();
    TermParser parser(tokens);
    Schema schema = parser.AsClause();
    parser.ExpectEnd();
    return schema;
  } catch (const Error& error) {
    throw Error("in the schema '{}': {}", Printable(text), error.what());
  }
}

}  // namespace tenon::pig
