#include "planner/pig/session.h"

#include <algorithm>

#include "planner/pig/lexer.h"
#include "planner/pig/schemas.h"
#include "storage/fs/file_system.h"

namespace tenon::pig {

Session::Session(Host& host, RelationStore& store, Paths paths, Options options,
                 std::shared_ptr<StoredLoads> stored_loads)
    : host_(host),
      store_(store),
      paths_(std::move(paths)),
      options_(options),
      parameters_(options.mode == Mode::kRun ? host.arm : nullptr),
      stored_loads_(std::move(stored_loads)),
      outputs_(host, stored_loads_, options.stop_on_failure) {
  definitions_.memory_bytes = options.memory_bytes;
}

// With the same paths and properties, but no definitions.
Session Session::Copy(Mode mode) const {
  Session copy(host_, store_, paths_,
               {mode, options_.batch_stores, options_.stop_on_failure, options_.memory_bytes}, stored_loads_);
  copy.properties_ = properties_;
  copy.outputs_.set_time_zone(outputs_.time_zone());
  copy.changed_ = changed_;
  copy.skipped_shell_ = skipped_shell_;
  copy.scripts_ = scripts_;
  copy.scripts_run_ = scripts_run_;
  return copy;
}

std::vector<Statement> Session::Read(const ScriptPtr& script) {
  definitions_.parts = 0;  // a shell may go on for ever
  return macros_.Expand(parameters_.Preprocess(script), parameters_).statements;
}

Session::Expanded Session::DryRun(const ScriptPtr& script) {
  Parameters parameters = Parameters::Within(parameters_, false);
  const ScriptPtr substituted = parameters.Preprocess(script);
  return {substituted->text(), macros_.Expand(substituted, parameters, true).text};
}

bool Session::IsCutShort(const ScriptPtr& script) const {
  std::optional<Lexer> lexer;
  try {
    lexer.emplace(Parameters::Within(parameters_, false).Preprocess(script));
    while (!lexer->NextStatement().empty()) {
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Read meets it again, and then it is reported
  }
  return lexer && lexer->cut_short();
}

void Session::RunScript(const ScriptPtr& script) { ObeyAll(Read(script)); }

void Session::ObeyAll(const std::vector<Statement>& statements) {
  if (running()) {
    Session rehearsal = Copy(Mode::kRehearse);
    rehearsal.definitions_ = definitions_;
    rehearsal.parameters_ = Parameters::Within(parameters_, false);
    rehearsal.ObeyAll(statements);
  }
  for (const Statement& statement : statements) {
    if (!has_quit_) Obey(statement);
  }
  outputs_.Flush();
}

void Session::Obey(const Statement& statement) {
  const auto load = [&](const syntax::Load& what) { return Load(what); };
  const UserCode code{[&] { parameters_.CheckCodeMayRun(); }, [&](const Word& path) { return Locate(path); },
                      running(), host_};
  Binder binder(definitions_, load, code);
  definitions_.Count(statement.tokens, statement.at);
  try {
    if (const auto* assign = std::get_if<syntax::Assign>(&statement.is)) binder.Bind(*assign);
    if (const auto* split = std::get_if<syntax::Split>(&statement.is)) binder.Bind(*split);
    if (const auto* define = std::get_if<syntax::DefineCommand>(&statement.is)) binder.Bind(*define);
    if (const auto* check = std::get_if<syntax::Assert>(&statement.is)) binder.Bind(*check, statement.at);
    if (const auto* store = std::get_if<syntax::Store>(&statement.is)) Store(*store, binder);
    if (const auto* command = std::get_if<syntax::Command>(&statement.is))
      Command(*command, statement.at, binder);
    if (const auto* define = std::get_if<syntax::Define>(&statement.is)) {
      definitions_.functions[define->name] = definitions_.Resolve(define->function);
    }
  } catch (const Undecided&) {
    TENON_CHECK(!running());
  } catch (const OutputClosed&) {  // NOLINT(bugprone-empty-catch): what the script stores is still wanted
  } catch (Error& error) {
    throw statement.at.Blame(std::move(error));
  }
}

Endpoint Session::EndpointOf(Endpoint::Use use, const Word& path,
                             const std::optional<FunctionSpec>& function) const {
  if (function) definitions_.registered.CheckStorageFunction(definitions_.Resolve(*function).name);
  return {use, path, function ? definitions_.Resolve(*function) : FunctionSpec{{"PigStorage", path.at}, {}},
          paths_, store_};
}

// A plan is only advice, so --explain takes the files that are there to be what an `sh` would leave.
bool Session::MayHaveChanged(const std::vector<std::string>& places) const {
  if (Paths::AnyOverlap(places, changed_)) return true;
  return skipped_shell_ && (options_.mode != Mode::kExplain || !std::ranges::all_of(places, Exists));
}

std::string Session::Locate(const Word& path) {
  std::string local = paths_.Local(path);
  const std::vector<std::string> places = {Paths::Place(local)};
  outputs_.AwaitWritesTo(places);
  if (MayHaveChanged(places) && !Exists(local)) throw Undecided();
  return local;
}

Relation Session::Load(const syntax::Load& load) {
  const Endpoint from = EndpointOf(Endpoint::Use::kLoad, load.path, load.loader);
  if (!load.as || from.always_reads_schema()) {  // the schema comes from the data
    outputs_.AwaitWritesTo(from.places());
    if (MayHaveChanged(from.places())) throw Undecided();
  }
  const auto record_delimiter = properties_.find("textinputformat.record.delimiter");
  Relation relation = from.Load(
      load.as, record_delimiter == properties_.end() ? "" : record_delimiter->second, host_.settings);
  if (from.in_store()) stored_loads_->Add(relation.origins[0]->scan->As<plan::logical::Scan>()->table);
  return relation;
}

void Session::Store(const syntax::Store& store, Binder& binder) {
  Endpoint to = EndpointOf(Endpoint::Use::kStore, store.path, store.storer);
  const std::string place = to.places()[0];
  Relation relation;
  try {
    relation = to.Prepare(binder.Bind(store.input));
  } catch (const Undecided&) {
    changed_.push_back(place);
    throw;
  }
  plan::Output output = to.Store(relation);
  if (running()) {
    outputs_.Add(std::move(relation), std::move(to), std::move(output));
    if (!options_.batch_stores) outputs_.Flush();
    return;
  }
  if (options_.mode == Mode::kExplain) Explain(relation, output);
  changed_.push_back(place);
}

std::vector<std::string> Session::KnownNames() const {
  std::vector<std::string> names;
  for (const auto& [alias, relation] : definitions_.relations) {
    names.push_back(alias);
    for (std::string& field : FieldNames(relation.schema.value_or(Schema())))
      names.push_back(std::move(field));
  }
  for (const auto& function : definitions_.functions) names.push_back(function.first);
  for (const auto& command : definitions_.commands) names.push_back(command.first);
  return names;
}

}  // namespace tenon::pig
