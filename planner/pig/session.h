#pragma once

// Obeys statements, and remembers what they define.
//
// A script is first rehearsed: a copy of the session binds every statement and runs nothing, so that a
// mistake in the last line shows before the first reads any data. Where the rehearsal would need the schema
// of data that the script has yet to write, it passes over whatever depends on that.

#include <string>
#include <vector>

#include "planner/pig/binder.h"
#include "planner/pig/host.h"
#include "planner/pig/macros.h"
#include "planner/pig/outputs.h"
#include "planner/pig/parameters.h"
#include "planner/pig/paths.h"

namespace tenon::pig {

class Session {
 public:
  enum class Mode : uint8_t {
    kRun,
    kRehearse,
    kCheck,    // a rehearsal that also follows `run` and `exec`
    kExplain,  // a check that prints the plan of each STORE and DUMP
  };

  struct Options {
    Mode mode = Mode::kRun;
    bool batch_stores = true;
    bool stop_on_failure = false;
    size_t memory_bytes = 0;
  };

  // `host` and `store` outlive it.
  Session(Host& host, RelationStore& store, Paths paths, Options options,
          std::shared_ptr<StoredLoads> stored_loads = std::make_shared<StoredLoads>());

  Parameters& parameters() { return parameters_; }

  // As SET does.
  void SetProperty(const std::string& name, const std::string& value);

  // All of a script, to its last STORE. The first error ends it.
  void RunScript(const ScriptPtr& script);

  // `script` with its parameters replaced, and then with its macros expanded too. Nothing is bound or run.
  struct Expanded {
    std::string substituted;
    std::string expanded;
  };
  Expanded DryRun(const ScriptPtr& script);

  // For the shell: whether `script` stops in the middle of a statement; its statements; and the running of
  // one.
  bool IsCutShort(const ScriptPtr& script) const;
  std::vector<Statement> Read(const ScriptPtr& script);
  void Obey(const Statement& statement);

  bool has_quit() const { return has_quit_; }

  // The aliases, their fields and the names given by DEFINE, for completion.
  std::vector<std::string> KnownNames() const;

 private:
  Session Copy(Mode mode) const;
  void ObeyAll(const std::vector<Statement>& statements);
  bool MayHaveChanged(const std::vector<std::string>& places) const;
  std::string Locate(const Word& path);
  Relation Load(const syntax::Load& load);
  void Store(const syntax::Store& store, Binder& binder);
  Endpoint EndpointOf(Endpoint::Use use, const Word& path, const std::optional<FunctionSpec>& function) const;

  // In session_commands.cc.
  void Command(const syntax::Command& command, const Location& at, Binder& binder);
  void Describe(const Word& alias, Binder& binder) const;
  void Explain(const Relation& relation, const plan::Output& output) const;
  void RunOther(const syntax::Command& command);
  void RunShell(const ProcessSpec& command);
  void ChangeFolder(const syntax::Command& command, const Location& at);
  void Set(const std::vector<Word>& words);
  void Print(std::string_view text) const;

  bool running() const { return options_.mode == Mode::kRun; }

  Host& host_;
  RelationStore& store_;
  Paths paths_;
  Options options_;
  Parameters parameters_;
  MacroExpander macros_;
  Definitions definitions_;
  std::shared_ptr<StoredLoads> stored_loads_;
  Outputs outputs_;
  std::map<std::string, std::string> properties_;
  std::vector<std::string> changed_;  // the places that a rehearsal has pretended to write
  bool skipped_shell_ = false;        // whether it has pretended to run an `sh`, which could write anything
  std::vector<std::string> scripts_;  // those that `run` and `exec` have under way
  std::shared_ptr<size_t> scripts_run_ = std::make_shared<size_t>();
  bool has_quit_ = false;
};

}  // namespace tenon::pig
