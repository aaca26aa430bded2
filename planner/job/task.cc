#include "planner/job/task.h"

#include <algorithm>
#include <deque>
#include <set>

#include "exec/exchange/portable_value.h"
#include "exec/relational/project.h"
#include "exec/runtime/make_source.h"
#include "exec/scan/key_split.h"
#include "exec/scan/stored_table.h"
#include "exec/sink/callback_sink.h"
#include "planner/job/job_catalog.h"
#include "planner/job/run_stage.h"
#include "storage/base/hash.h"
#include "storage/base/overloaded.h"
#include "storage/base/words.h"

namespace tenon::plan {
namespace {

class ExchangeTable final : public Table {
 public:
  // With no `blocks`, it has no rows.
  ExchangeTable(const cluster::ExchangeInput& input, const ReceivedBlocks* blocks)
      : input_(input), blocks_(blocks) {}

  std::string name() const override { return "an exchange"; }
  const Schema& schema() const override { return input_.schema; }
  std::optional<Estimate> estimate() const override { return std::nullopt; }
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }

  SourcePtr Scan(Context& context, const ScanSpec& spec) const override {
    if (blocks_ == nullptr) return MakeSource([](Consumer /*out*/) { return Demand::kMore; });
    std::vector<uint32_t> columns;
    for (const ScanColumn& column : spec.columns) columns.push_back(column.first);
    return SelectColumns(context, blocks_->Scan(context, input_.channel, input_.schema.size()), columns);
  }

 private:
  const cluster::ExchangeInput& input_;
  const ReceivedBlocks* blocks_;
};

Settings SettingsOfTask(const cluster::Program& program, uint32_t index, const TaskHost& host) {
  Settings settings = program.settings;
  settings.temp_folder = host.temp_folder;
  settings.cache_bytes = Settings().cache_bytes;
  settings.task = program.fragment.first_id + index;
  settings.random_seed = Scramble(settings.random_seed + settings.task) | 1;
  return settings;
}

class Task {
 public:
  Task(cluster::Program program, uint32_t index, const TaskHost& host)
      : program_(std::move(program)),
        fragment_(program_.fragment),
        index_(index),
        host_(host),
        sender_{program_.first_task + index, host.send},
        store_(program_.store_folder),
        context_(SettingsOfTask(program_, index, host), host.stop),
        catalog_(context_, store_) {}

  cluster::TaskReport Run() && {
    SetScalars();
    OpenInputs();
    ChooseSplits(fragment_.stage.root);
    for (const auto& [number, output] : fragment_.outputs) sinks_[number] = MakeSink(number, output);

    Reservation blocks(context_.budget());
    blocks.Resize(BlockWriter::MemoryBytes(context_.settings()));
    const JoinMonitors monitors = NewMonitors(context_, fragment_.stage);
    const auto diff_counts = std::make_shared<DiffCounts>();
    const auto table_at = [&](uint32_t input) -> const Table& { return *tables_.at(input); };
    RunStage(fragment_.stage, {context_, table_at, monitors, diff_counts},
             [&](uint32_t output) { return sinks_.at(output); });

    FinishOutputs();
    report_.task = sender_.task;
    for (const auto& monitor : monitors) report_.joins.push_back(monitor->Report());
    for (const cluster::JoinInput& copy : fragment_.copied) report_.joins[copy.join].inputs[copy.input] = {};
    report_.diff = *diff_counts;
    report_.warnings = context_.warnings().Entries();
    std::erase_if(report_.warnings,
                  [&](const Warnings::Entry& entry) { return IsCountedElsewhere(entry.subject); });
    report_.spilled_bytes = context_.spill().written_bytes();
    return std::move(report_);
  }

 private:
  void SetScalars() {
    for (const auto& [place, tokens] : program_.scalars) {
      Arena arena;
      auto token = tokens.begin();
      context_.scalars()[place] =
          OwnedValue(ReadTokens([&]() -> std::string_view { return *token++; }, context_, arena));
    }
    for (const auto& [scalar, offsets] : program_.offsets)
      context_.scalars()[{scalar, 0}] = OwnedValue(Value::Long(offsets[index_]));
  }

  // The coordinator has counted the warnings that opening gives.
  void OpenInputs() {
    const Warnings::Muted muted(context_.warnings());
    auto file = host_.received.begin();
    for (const auto& [number, input] : fragment_.inputs) {
      if (std::holds_alternative<cluster::ExchangeInput>(input)) received_.try_emplace(number, **file++);
    }
    // The scan that reports a table's bad rows is the one to open it.
    for (const auto& [number, input] : fragment_.inputs) {
      if (const auto* table = std::get_if<cluster::TableInput>(&input); table != nullptr && table->reports)
        Opened(*table);
    }
    for (const auto& [number, input] : fragment_.inputs)
      tables_[number] =
          std::visit([&, own = number](const auto& source) { return TableFor(own, source); }, input);
  }

  TablePtr TableFor(uint32_t number, const cluster::ExchangeInput& input) const {
    const bool is_needed = !input.only_with || !received_.at(*input.only_with).empty();
    return std::make_shared<ExchangeTable>(input, is_needed ? &received_.at(number) : nullptr);
  }

  TablePtr TableFor(uint32_t /*number*/, const cluster::TableInput& input) {
    return input.bounds ? RestrictStoredTable(*Opened(input), KeysBetween(*input.bounds, index_))
                        : Opened(input);
  }

  const TablePtr& Opened(const cluster::TableInput& input) {
    TablePtr& table = opened_[input.table];
    if (table != nullptr) return table;
    if (const auto* files = std::get_if<FileTableSpec>(&input.spec->is)) {
      table = OpenFileTable(context_, *files,
                            input.rejects && !program_.survey ? SendRejects(*input.rejects) : nullptr);
    } else if (const auto* provided = std::get_if<Provided>(&input.spec->is)) {
      table = host_.provide(*provided);
    } else {
      table = catalog_.Open(input.spec);
    }
    if (input.digest != 0 && cluster::DigestOfStored(*table) != input.digest) {
      throw Error("{} has changed since the job started", Printable(table->name()))
          .Help("run the job again while nothing writes to it");
    }
    return table;
  }

  RejectCallback SendRejects(uint32_t channel) {
    BlockWriter& writer = rejects_.emplace_back(context_, sender_, channel, kToCoordinator, 1);
    return [&writer](const RejectedRow& row) {
      constexpr uint32_t kPlace = 0;
      BatchBuffer cells;
      writer.Add(RejectsFile::AsBatch(row, cells), {&kPlace, 1});
    };
  }

  void ChooseSplits(physical::Node& node) const {
    for (physical::Node& input : node.inputs) ChooseSplits(input);
    auto* sorted = std::get_if<physical::SortedScan>(&node.op);
    physical::Scan* scan = sorted != nullptr ? &sorted->scan : std::get_if<physical::Scan>(&node.op);
    if (scan == nullptr) return;
    const auto* table = std::get_if<cluster::TableInput>(&fragment_.inputs.at(scan->table));
    if (table != nullptr && !table->bounds) scan->spec.split = {index_, fragment_.tasks};
  }

  SinkPtr MakeSink(uint32_t number, const cluster::Output& output) {
    if (program_.survey && number != fragment_.stage.sink && !std::holds_alternative<cluster::Digits>(output))
      return std::make_shared<CallbackSink>("", nullptr, nullptr);
    cluster::TaskReport::OfOutput& result = report_.outputs[number];
    return std::visit(
        Overloaded{
            [&](const ExchangeSpec& spec) { return MakeExchangeSink(spec, sender_, number); },
            [&](const AnyOf<cluster::Collected, cluster::Rejects> auto&) {
              return MakeCollectingSink(sender_, number);
            },
            [&](const cluster::Parts& parts) {
              return MakeFileSink(attempts_[number] = cluster::SpecOfAttempt(parts.files, sender_.task));
            },
            [&](const cluster::Sample& sample) {
              return MakeSampleSink(sample.key, sample.least_keys, result.sample);
            },
            [](const cluster::RankTotal& total) { return MakeRankTotalSink(total.dense); },
            [&](const cluster::Digits&) { return MakeDigitsSink(result.declared); },
            [&](const cluster::UnmatchedNumbers&) { return MakeBitmapSink(result.bitmap); },
            [](const KeyCountRules& rules) -> SinkPtr { return std::make_shared<KeyCountSink>(rules); }},
        output);
  }

  void FinishOutputs() {
    for (BlockWriter& writer : rejects_) writer.Finish();
    for (auto& [number, result] : report_.outputs) {
      Sink& sink = *sinks_.at(number);
      result.rows = sink.rows_written();
      if (attempts_.contains(number)) result.files = cluster::CommitAttempt(sink, attempts_[number]);
      if (const auto* counter = dynamic_cast<const KeyCountSink*>(&sink))
        result.key_counts = counter->key_counts();
    }
  }

  // Whether `subject` is a table whose warnings come from a scan in another fragment.
  bool IsCountedElsewhere(const std::string& subject) const {
    std::set<bool> reports;
    for (const auto& [number, input] : fragment_.inputs) {
      const auto* table = std::get_if<cluster::TableInput>(&input);
      if (table != nullptr && tables_.at(number)->name() == subject) reports.insert(table->reports);
    }
    return reports == std::set{false};
  }

  cluster::Program program_;
  cluster::Fragment& fragment_;
  uint32_t index_;
  const TaskHost& host_;
  Sender sender_;
  RelationStore store_;
  Context context_;
  JobCatalog catalog_;
  cluster::TaskReport report_;
  std::deque<BlockWriter> rejects_;
  std::map<uint32_t, ReceivedBlocks> received_;
  std::map<uint32_t, TablePtr> opened_;  // by their places in the plan
  std::map<uint32_t, TablePtr> tables_;  // by the numbers of the inputs
  std::map<uint32_t, FileSinkSpec> attempts_;
  std::map<uint32_t, SinkPtr> sinks_;
};

}  // namespace

cluster::TaskReport RunTask(cluster::Program program, uint32_t index, const TaskHost& host) {
  return Task(std::move(program), index, host).Run();
}

}  // namespace tenon::plan
