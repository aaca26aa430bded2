#include "exec/sink/load_sink.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "exec/scan/look_up.h"
#include "exec/scan/merged_input.h"
#include "exec/scan/stored_input.h"
#include "exec/sink/append_types.h"
#include "exec/sink/merge_policy.h"
#include "exec/sink/remove_rows.h"
#include "exec/sink/storable_rows.h"
#include "exec/sink/upkeep.h"
#include "exec/sink/write_load.h"
#include "exec/sort/external_sort.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon {
namespace {

class LoadSink final : public Sink {
 public:
  LoadSink(RelationStore& store, LoadSpec spec, LoadInputs inputs)
      : store_(store), spec_(std::move(spec)), sources_(store, spec_.name, std::move(inputs)) {
    CheckRelationName(spec_.name);
    CheckColumns();
  }

  void Prepare() override {
    writer_ = store_.Write();
    before_ = store_.Find(spec_.name);
    if (before_ && spec_.mode == LoadMode::kCreate) {
      throw Error("@{} is in the store already", spec_.name)
          .At(store_.folder())
          .Help("{}", spec_.front_end == FrontEnd::kPigLatin
                          ? "give TenonStorage the argument '-append', '-upsert' or '-replace'"
                          : "add --append to add rows to it, or --replace to start it anew");
    }

    if (extends()) {
      snapshot_ = store_.Read(spec_.name);
      relation_ = *before_;
      PairWithRelation();
    } else {
      relation_ = {.name = spec_.name};
      for (const uint32_t column : FirstColumns(spec_.schema.size())) AddColumn(column);
      relation_.key = KeyOn(relation_.schema, rewrites() && spec_.key_is_default ? KeptKey() : spec_.key);
      relation_.unique = before_ && before_->unique && before_->KeyNames() == relation_.KeyNames();
    }
    for (const KeyPart& part : relation_.key) {
      if (!IsNested(part.type)) continue;
      throw Error("the nested column '{}' cannot be the key of @{}",
                  Printable(relation_.schema[part.column].name), spec_.name)
          .Help("name another column");
    }
    relation_.unique |= spec_.unique;
    if (relation_.unique || spec_.mode == LoadMode::kUpsert) {
      if (!extends() && relation_.key.empty())
        throw Error("@{} needs a key", spec_.name).Help("name the columns that tell its rows apart");
      RequireKey(relation_);
    }
    sources_.Prepare(rewrites()  ? LoadSources::Held::kRewritten
                     : extends() ? LoadSources::Held::kKept
                                 : LoadSources::Held::kDropped);
  }

  std::string name() const override { return "@" + spec_.name; }
  bool holds_rows() const override { return true; }
  uint64_t rows_written() const override { return rows_; }

  size_t BufferBytes(const Settings& /*settings*/) const override { return sources_.BufferBytes(); }

  void Open(Context& context, const SinkInput& input) override {
    context_ = &context;
    TENON_CHECK(input.schema.size() == spec_.schema.size());
    if (lost_key_column_) {
      context.warnings().Add(name(),
                             spec_.key.empty() ? "key column is gone, so the relation now has no key"
                                               : "key column is gone, so the relation now has the join's key",
                             1, *lost_key_column_);
    }
    sources_.Examine(context);
    if (spec_.mode == LoadMode::kAppend && !spec_.force) sources_.RefuseRepeats();
    // An upsert cannot read the older loads without the rows that it removes until it has committed.
    absorbed_ = spec_.mode == LoadMode::kUpsert ? 0 : LoadsToAbsorb(relation_.loads);
    memory_bytes_ = input.memory_bytes;
    if (absorbed_ > 0 || becomes_unique()) {
      const std::span<const StoredLoad> loads = snapshot_->relation().loads;
      merge_bytes_ =
          std::min(MergeBytes(context.settings(), becomes_unique() ? loads : loads.last(absorbed_)),
                   memory_bytes_ / 2);
    }
    storable_.emplace(context.executor(), relation_.schema, columns_, fitted_);
    sorter_ = ExternalSorter::Make(context, relation_.key, FirstColumns(columns_.size()),
                                   memory_bytes_ - merge_bytes_);
  }

  void Consume(Worker& worker, const Batch& batch) override {
    rows_ += batch.rows;
    sorter_->Add(worker, storable_->Of(worker, batch));
  }

  void Finish() override {
    storable_.reset();
    sorter_->Prepare();
    if (relation_.unique) CheckUnique();
    const bool upserts = spec_.mode == LoadMode::kUpsert && extends();
    std::optional<StagedFile> vectors =
        upserts ? RemoveKeys(*context_, *writer_, *snapshot_, *sorter_, relation_) : std::nullopt;
    if (vectors) {
      context_->warnings().Add(name(), "row(s) replaced", before_->Rows() - relation_.Rows());
    }

    std::vector<SortedInputPtr> inputs;
    if (absorbed_ > 0) {
      inputs.push_back(MergeLoads(*context_, snapshot_,
                                  std::span(snapshot_->relation().loads).last(absorbed_),
                                  WholeScan(columns_.size()), merge_bytes_));
      inputs.back()->Prepare();
    }
    inputs.push_back(std::move(sorter_));
    files_ = WriteLoad(*context_, *writer_,
                       MergeInputs(std::move(inputs), context_->settings().BatchRows(columns_.size())),
                       absorbed_, /*disjoint=*/upserts || relation_.unique, relation_);
    if (vectors) files_.push_back(std::move(*vectors));
    snapshot_.reset();
  }

  void Commit() override {
    const bool folds = spec_.mode == LoadMode::kUpsert && LoadsToFold(relation_.loads) > 0;
    writer_->Commit(std::move(relation_), before_, files_, sources_.TakeChange(/*any_rows=*/rows_ > 0));
    files_.clear();
    if (folds) FoldChanges(*context_, store_, spec_.name, memory_bytes_);
    writer_.reset();
  }

 private:
  bool rewrites() const { return spec_.rewrite && before_ && spec_.mode == LoadMode::kReplace; }
  bool extends() const { return before_ && AddsRows(spec_.mode); }
  bool becomes_unique() const { return extends() && relation_.unique && !before_->unique; }

  void AddColumn(uint32_t column) {
    const Field& field = spec_.schema[column];
    columns_.push_back(column);
    relation_.schema.push_back({.name = field.name,
                                .type = field.type == Type::kNull ? Type::kBytes : field.type,
                                .children = field.children,
                                .exact = field.exact});
  }

  // Throws Error if the relation would have two rows of a key.
  void CheckUnique() {
    const auto refuse = [&](const std::string& key, std::string_view cause) {
      return Error("the keys of @{} must be unique, but '{}' {}", spec_.name,
                   Printable(fmt::format("{}", fmt::join(KeyText(relation_, key), ","))), cause);
    };
    if (const auto key = FindRepeatedKey(*context_, *sorter_, nullptr))
      throw refuse(*key, "is in several of the new rows").Help("keep one row of each key");
    if (!extends()) return;
    const bool upserts = spec_.mode == LoadMode::kUpsert;
    if (const auto key = upserts ? std::nullopt : FindHeldKey(*context_, *snapshot_, *sorter_)) {
      throw refuse(*key, "is there already")
          .Help("to put the new rows in the place of the old, use {}", Spelled("upsert"));
    }
    if (!becomes_unique()) return;
    const SortedInputPtr held =
        MergeLoads(*context_, snapshot_, snapshot_->relation().loads, {}, merge_bytes_);
    held->Prepare();
    if (const auto key = FindRepeatedKey(*context_, *held, upserts ? sorter_.get() : nullptr))
      throw refuse(*key, "has several rows there").Help("upsert one row for that key, or delete it");
    for (StoredLoad& load : relation_.loads) load.disjoint = true;
  }

  // An option as the front end spells it.
  std::string Spelled(std::string_view option) const {
    return spec_.front_end == FrontEnd::kPigLatin ? fmt::format("'-{}'", option)
                                                  : fmt::format("--{}", option);
  }

  // The positions, in the new rows, of the columns of the relation's present key; or the default key, if one
  // is gone.
  std::vector<uint32_t> KeptKey() {
    const auto pairs = PairColumns(before_->schema, spec_.schema);
    std::vector<uint32_t> key;
    for (const KeyPart& part : before_->key) {
      if (!pairs[part.column]) {
        lost_key_column_ = before_->schema[part.column].name;
        return spec_.key;
      }
      key.push_back(*pairs[part.column]);
    }
    return key;
  }

  void CheckColumns() const {
    if (spec_.schema.empty()) throw Error("cannot store @{}: its rows have no columns", spec_.name);
    std::set<std::string_view> names;
    for (const Field& field : spec_.schema) {
      if (IsNested(field.type) && !field.exact) {
        throw Error("cannot store column '{}' in @{}: it is a {}", Printable(field.name), spec_.name,
                    TypeName(field.type))
            .Help("the store holds flat rows: FLATTEN it, or turn it into text first");
      }
      if (!names.insert(field.name).second) {
        throw Error("cannot store @{}: two columns are named '{}'", spec_.name, Printable(field.name))
            .Help("give each column a name of its own");
      }
    }
  }

  void PairWithRelation() {
    const auto pairs = PairColumns(relation_.schema, spec_.schema);
    const std::string_view action = spec_.mode == LoadMode::kUpsert ? "upsert into" : "append to";
    const auto refuse = [&](const std::string& cause, bool union_helps) {
      Error error = Error("cannot {} @{}: {}", action, spec_.name, cause)
                        .Note("it has the columns {}", ListColumns(before_->schema));
      if (!union_helps)
        return std::move(error).Help("make the new rows agree, or load them under another name");
      return std::move(error).Help("add {} to leave the missing values empty", Spelled("union-columns"));
    };
    std::vector<bool> paired(spec_.schema.size());
    for (size_t i = 0; i < pairs.size(); ++i) {
      Field& field = relation_.schema[i];
      const std::optional<uint32_t> column = pairs[i];
      columns_.push_back(column.value_or(StorableRows::kMissing));
      if (!column) {
        const bool in_key = std::ranges::count(relation_.key, i, &KeyPart::column) > 0;
        if (spec_.union_columns && !in_key) continue;
        throw refuse(fmt::format("the new rows have no column '{}'", Printable(field.name)), !in_key);
      }
      const Field& added = spec_.schema[*column];
      const Admission admission = AdmitValues(field, added);
      if (admission == Admission::kIfEachFits) fitted_.push_back(static_cast<uint32_t>(i));
      if (admission == Admission::kRefused) {
        throw refuse(
            fmt::format("column '{}' is {} there, and {} in the new rows", Printable(field.name),
                        StoredTypeName(field.type),
                        added.type == field.type ? "one with other contents" : StoredTypeName(added.type)),
            false);
      }
      paired[*column] = true;
    }
    for (const uint32_t column : FirstColumns(paired.size())) {
      if (paired[column]) continue;
      if (!spec_.union_columns)
        throw refuse(fmt::format("it has no column '{}'", Printable(spec_.schema[column].name)), true);
      AddColumn(column);
    }
    const auto place = [&](const KeyPart& part) { return columns_[part.column]; };
    if (!spec_.key.empty() && !std::ranges::equal(spec_.key, relation_.key, {}, {}, place)) {
      throw Error("cannot {} @{}: it has another key", action, spec_.name)
          .Help("leave the key out; or first key it anew: tenon load {0} @{0} --key COLS --replace",
                spec_.name);
    }
  }

  RelationStore& store_;
  LoadSpec spec_;
  std::optional<std::string> lost_key_column_;
  LoadSources sources_;
  Context* context_ = nullptr;
  size_t absorbed_ = 0;
  size_t memory_bytes_ = 0;
  size_t merge_bytes_ = 0;  // the part of that for reading the relation's own loads
  std::optional<StorableRows> storable_;
  std::unique_ptr<ExternalSorter> sorter_;
  std::shared_ptr<StoreWriter> writer_;
  std::optional<Relation> before_;
  SnapshotPtr snapshot_;  // for an append or an upsert
  Relation relation_;
  std::vector<uint32_t> columns_;  // where each of the relation's is in the rows
  std::vector<uint32_t> fitted_;   // those of the relation's whose new values must be checked
  std::vector<StagedFile> files_;
  std::atomic<uint64_t> rows_ = 0;
};

}  // namespace

SinkPtr MakeLoadSink(RelationStore& store, LoadSpec spec, LoadInputs inputs) {
  return std::make_shared<LoadSink>(store, std::move(spec), std::move(inputs));
}

}  // namespace tenon
