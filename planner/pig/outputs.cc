#include "planner/pig/outputs.h"

#include <algorithm>
#include <map>

#include "planner/logical/specs.h"
#include "planner/pig/store_functions.h"
#include "storage/base/words.h"
#include "storage/fs/secrets.h"

namespace tenon::pig {
namespace {

// Each new STORE is compared with all that wait.
constexpr size_t kMostStoresInJob = 256;

// Stands for the files of a LOAD in a plan that is only explained, where they are missing or are a pipe.
class UnopenedTable final : public Table {
 public:
  UnopenedTable(std::string name, Schema schema, bool repeatable)
      : name_(std::move(name)), schema_(std::move(schema)), repeatable_(repeatable) {}

  std::string name() const override { return name_; }
  const Schema& schema() const override { return schema_; }
  bool repeatable() const override { return repeatable_; }
  std::optional<Estimate> estimate() const override { return std::nullopt; }
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  SourcePtr Scan(Context& /*context*/, const ScanSpec& /*spec*/) const override {
    CheckFailed("an explained plan does not run", __FILE__, __LINE__);
  }

 private:
  std::string name_;
  Schema schema_;
  bool repeatable_;
};

bool CanOpen(plan::Job& job, const plan::TableRef& table) {
  try {
    job.Open(table);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

plan::Output DumpOutput(const Relation& relation) {
  return {relation.node, plan::NewSink(DumpSpec(!relation.schema))};
}

void Outputs::Add(Relation relation, Endpoint to, plan::Output output) {
  // The outputs of one job may not depend on one another.
  const auto clashes = [&](const Relation& reader, const Endpoint& writer) {
    return std::ranges::any_of(reader.origins, [&](const auto& origin) {
      return Paths::AnyOverlap(origin->places, writer.places());
    });
  };
  AwaitWritesTo(to.places());
  if (std::ranges::any_of(waiting_, [&](const Waiting& store) { return clashes(relation, store.to); }))
    Flush();
  waiting_.push_back({std::move(relation), std::move(to), std::move(output)});
  if (waiting_.size() == kMostStoresInJob) Flush();
}

void Outputs::AwaitWritesTo(const std::vector<std::string>& places) {
  if (std::ranges::any_of(
          waiting_, [&](const Waiting& store) { return Paths::AnyOverlap(store.to.places(), places); })) {
    Flush();
  }
}

// A second job, or a second LOAD in one job, would find a pipe empty and take that for its rows.
void Outputs::Consume(const std::vector<const Relation*>& relations) {
  std::map<std::string, const Origin*> readers;
  for (const Relation* relation : relations) {
    for (const auto& origin : relation->origins) {
      for (const std::string& pipe : origin->pipes) {
        if (drained_.contains(pipe)) {
          throw origin->at.Fail("this is a pipe, and an earlier statement has read it")
              .Help("STORE its rows first, and LOAD those");
        }
        const Origin* other = readers.try_emplace(pipe, origin.get()).first->second;
        if (other == origin.get()) continue;
        const Location& later = other->at.begin < origin->at.begin ? origin->at : other->at;
        throw later.Fail("this is a pipe, and another LOAD reads it too")
            .Help("LOAD it once, and give that a second alias: B = A;");
      }
    }
  }
  for (const auto& reader : readers) drained_.insert(reader.first);
}

void Outputs::Run(std::span<const Waiting> stores, Reached& reached) {
  std::vector<const Relation*> relations;
  std::vector<plan::Output> outputs;
  for (const Waiting& store : stores) {
    relations.push_back(&store.relation);
    outputs.push_back(store.output);
  }
  Consume(relations);
  host_.run(Host::Purpose::kStore, time_zone_, [&](plan::Job& job) {
    try {
      stored_loads_->Guard(job, outputs, [&] { job.Run(outputs, plan::Job::Commits::kEachOutput); });
      job.Commit();
    } catch (const Error&) {
      reached = {job.started(), job.committed_outputs()};
      throw;
    }
    std::string outcome;
    for (const Waiting& store : stores) {
      outcome += fmt::format("{}{} written to {}", outcome.empty() ? "" : ", ",
                             FormatCount(job.sink(store.output.sink).rows_written(), "row"),
                             Printable(WithoutSecrets(store.to.path().text)));
    }
    return outcome;
  });
}

void Outputs::Flush() {
  const std::vector<Waiting> stores = std::exchange(waiting_, {});
  for (const Waiting& store : stores) store.to.CheckFree(store.output);
  std::optional<Error> failure;
  // After a failure each STORE runs alone, since a job does not tell whose share of it failed.
  bool alone = false;
  for (size_t next = 0; next < stores.size();) {
    const std::span<const Waiting> job = std::span(stores).subspan(next, alone ? 1 : std::dynamic_extent);
    Reached reached{.started = true};
    try {
      Run(job, reached);
      next += job.size();
    } catch (Error& error) {
      alone = true;
      if (!reached.started && job.size() > 1) continue;
      next += reached.committed;
      Error placed = stores[std::min(next, stores.size() - 1)].to.path().at.Blame(std::move(error));
      if (stop_on_failure_) throw std::move(placed);
      if (failure && failure->Report() != placed.Report()) host_.report(*failure);
      failure = std::move(placed);
      if (job.size() == 1) ++next;
    }
  }
  if (failure) throw *std::move(failure);
}

void Outputs::Dump(const Relation& relation) {
  Flush();
  Consume({&relation});
  const plan::Output output = DumpOutput(relation);
  host_.run(Host::Purpose::kDump, time_zone_, [&](plan::Job& job) {
    stored_loads_->ProvideTo(job);
    job.Run({&output, 1});
    job.Commit();
    return FormatCount(job.sink(output.sink).rows_written(), "row");
  });
}

void Outputs::Explain(const Relation& relation, const plan::Output& output) const {
  host_.run(Host::Purpose::kExplain, time_zone_, [&](plan::Job& job) {
    stored_loads_->ProvideTo(job);
    for (const auto& origin : relation.origins) {
      const plan::TableRef& table = origin->scan->As<plan::logical::Scan>()->table;
      const auto* files = std::get_if<FileTableSpec>(&table->is);
      if (files != nullptr && (!origin->pipes.empty() || !CanOpen(job, table)))
        job.Provide(table, std::make_shared<UnopenedTable>(files->name, origin->scan->schema(),
                                                           origin->pipes.empty()));
    }
    host_.print(job.Explain({&output, 1}));
    return "";
  });
}

}  // namespace tenon::pig
