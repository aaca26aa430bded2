#include "planner/pig/macros.h"

#include <algorithm>

#include "planner/pig/parser.h"
#include "storage/base/words.h"
#include "storage/fs/file_system.h"
#include "storage/fs/secrets.h"

namespace tenon::pig {
namespace {

// Renames the aliases that one expansion of a macro defines, from their definitions on.
class AliasMask {
 public:
  AliasMask(const syntax::MacroCall& call, size_t number) : macro_(call.name.text), number_(number) {
    for (const MarkedText& argument : call.arguments) callers_.insert(argument.text);
    callers_.insert(call.results.begin(), call.results.end());
  }

  void Apply(std::vector<Token>& tokens) {
    const bool splits = tokens[0].Is("SPLIT");
    const bool assigns = tokens[1].Is("=") || tokens[1].Is(",");
    std::vector<std::string> defined;
    bool before_equals = assigns;
    for (size_t i = 0; i + 1 < tokens.size(); ++i) {
      Token& token = tokens[i];
      before_equals = before_equals && !token.Is("=");
      if (token.kind != Token::Kind::kName || (i > 0 && tokens[i - 1].Is("AS"))) continue;
      const bool defines =
          before_equals || (splits && (tokens[i + 1].Is("IF") || tokens[i + 1].Is("OTHERWISE")));
      if (defines && !callers_.contains(token.text)) {
        defined.push_back(token.text);
        token.text = Masked(token.text);
      } else {
        token.text = WithPartsMasked(token.text);
      }
    }
    own_.insert(defined.begin(), defined.end());
  }

 private:
  std::string Masked(std::string_view alias) const {
    return fmt::format("macro_{}_{}_{}", macro_, alias, number_);
  }

  std::string WithPartsMasked(const std::string& name) const {
    std::string masked;
    for (size_t begin = 0; begin < name.size();) {
      const size_t end = std::min(name.find("::", begin), name.size());
      const std::string part = name.substr(begin, end - begin);
      masked += (begin == 0 ? "" : "::") + (own_.contains(part) ? Masked(part) : part);
      begin = end + 2;
    }
    return masked;
  }

  std::string macro_;
  size_t number_;
  std::set<std::string> callers_;
  std::set<std::string> own_;
};

// The text of the statement on one line, with the aliases as AliasMask has renamed them.
std::string Spelled(const std::vector<Token>& tokens) {
  std::string text;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (i > 0 && tokens[i - 1].at.end < tokens[i].at.begin) text += ' ';
    text += tokens[i].kind == Token::Kind::kName ? tokens[i].text : tokens[i].at.text();
  }
  return text + ";\n";
}

}  // namespace

// The expansion of one script.
class MacroExpander::Run {
 public:
  Run(MacroExpander& known, bool with_text) : known_(known), with_text_(with_text) {}

  Expansion Finish(const ScriptPtr& script, Parameters& parameters) && {
    std::vector<Parsed> statements;
    Read(script, parameters, nullptr, statements);
    Emit(statements, parameters);
    return std::move(result_);
  }

 private:
  struct Parsed {
    Statement statement;
    std::string text;
  };

  // Handles macro definitions and imports, which hold for the whole script, and appends the other statements
  // to `to`.
  void Read(const ScriptPtr& script, Parameters& parameters, AliasMask* mask, std::vector<Parsed>& to) {
    if ((bytes_ += script->text().size()) > kMaxScriptBytes) {
      throw Location{script}.Fail("the script expands past the limit of {}", FormatBytes(kMaxScriptBytes));
    }
    Lexer lexer(script);
    for (std::vector<Token> tokens; !(tokens = lexer.NextStatement()).empty();) {
      if ((tokens_ += tokens.size()) > kMaxScriptTokens) {
        throw tokens[0].at.Fail("the script expands past the limit of {}",
                                FormatCount(kMaxScriptTokens, "token"));
      }
      if (mask != nullptr) mask->Apply(tokens);
      Statement statement = ParseStatement(tokens);
      const auto* command = std::get_if<syntax::Command>(&statement.is);
      if (const auto* macro = std::get_if<syntax::Macro>(&statement.is)) {
        if (mask != nullptr) throw statement.at.Fail("a macro cannot define another");
        if (!known_.macros_.try_emplace(macro->name, Macro{*macro}).second) {
          throw statement.at.Fail("the macro '{}' is already defined", macro->name);
        }
      } else if (const auto* import = std::get_if<syntax::Import>(&statement.is)) {
        Import(import->path, parameters, to);
      } else if (command != nullptr && mask != nullptr && command->name != "register" &&
                 command->name != "set") {
        throw statement.at.Fail("a macro cannot hold the command '{}'", statement.at.text());
      } else {
        if (command != nullptr && command->name == "set" && command->arguments.size() == 2 &&
            command->arguments[0].text == "pig.import.search.path") {
          known_.SearchIn(command->arguments[1].text);
        }
        to.push_back({std::move(statement), with_text_ ? Spelled(tokens) : ""});
      }
    }
  }

  std::string Find(const Word& path) const {
    const std::string& importer = path.at.script->name();
    std::vector<std::string> folders = {"", importer.substr(0, importer.rfind('/') + 1)};
    for (std::string_view rest = known_.search_path_; !rest.empty();) {
      const size_t end = std::min(rest.find(','), rest.size());
      folders.push_back(fmt::format("{}/", rest.substr(0, end)));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    for (const std::string& folder : folders) {
      if (Exists(folder + path.text)) return folder + path.text;
    }
    throw path.at.Fail("there is no file '{}' to import", Printable(WithoutSecrets(path.text)));
  }

  void Import(const Word& path, Parameters& parameters, std::vector<Parsed>& to) {
    const std::string file = Find(path);
    const std::string identity = FileSystemFor(file).RealPath(file);
    if (known_.imported_.contains(identity)) return;
    const ScriptPtr script = path.at.Blaming([&] { return ReadScript(file); });
    known_.imported_.insert(identity);
    Enter(identity, path.at);
    Read(parameters.Preprocess(script), parameters, nullptr, to);
    active_.pop_back();
  }

  void Enter(const std::string& name, const Location& at) {
    if (active_.size() == kMaxNesting) {
      throw at.Fail("macros and imports are nested deeper than the limit of {}", kMaxNesting);
    }
    active_.push_back(name);
  }

  void Emit(std::vector<Parsed>& statements, const Parameters& parameters) {
    for (Parsed& parsed : statements) {
      if (const auto* call = std::get_if<syntax::MacroCall>(&parsed.statement.is)) {
        Call(*call, parameters);
      } else {
        result_.statements.push_back(std::move(parsed.statement));
        result_.text += parsed.text;
      }
    }
  }

  Macro& Callee(const syntax::MacroCall& call) const {
    const auto& [name, at] = call.name;
    const auto found = known_.macros_.find(name);
    if (found == known_.macros_.end()) {
      std::vector<std::string> names;
      for (const auto& entry : known_.macros_) names.push_back(entry.first);
      throw Suggest(at.Fail("there is no macro '{}'", name), name, names);
    }
    const syntax::Macro& macro = found->second.definition;
    if (call.arguments.size() != macro.parameters.size()) {
      throw at.Fail("'{}' takes {}, not {}", name, FormatCount(macro.parameters.size(), "argument"),
                    call.arguments.size());
    }
    if (call.results.size() != macro.results.size()) {
      throw at.Fail("'{}' returns {}, not {}", name, FormatCount(macro.results.size(), "relation"),
                    call.results.size());
    }
    if (std::ranges::count(active_, name) > 0) throw at.Fail("the macro '{}' calls itself", name);
    return found->second;
  }

  void Call(const syntax::MacroCall& call, const Parameters& outer) {
    Macro& callee = Callee(call);
    const syntax::Macro& macro = callee.definition;
    Parameters parameters = Parameters::Within(outer, false);
    for (size_t i = 0; i < call.arguments.size(); ++i)
      parameters.Bind(macro.parameters[i], call.arguments[i]);
    for (size_t i = 0; i < call.results.size(); ++i) parameters.Bind(macro.results[i], {call.results[i]});

    Enter(macro.name, call.name.at);
    bytes_ += macro.body.text().size();
    AliasMask mask(call, callee.calls++);
    const std::string origin =
        fmt::format("in the macro '{}', called at {}", macro.name, call.name.at.Where());
    std::vector<Parsed> statements;
    Read(parameters.Expand(macro.body, origin), parameters, &mask, statements);
    Emit(statements, parameters);
    active_.pop_back();
  }

  MacroExpander& known_;
  bool with_text_;
  Expansion result_;
  std::vector<std::string> active_;  // the macros and files being read
  size_t bytes_ = 0;
  size_t tokens_ = 0;
};

MacroExpander::Expansion MacroExpander::Expand(const ScriptPtr& script, Parameters& parameters,
                                               bool with_text) {
  MacroExpander known = *this;  // a script that fails defines and imports nothing
  Expansion expansion = Run(known, with_text).Finish(script, parameters);
  *this = std::move(known);
  return expansion;
}

}  // namespace tenon::pig
