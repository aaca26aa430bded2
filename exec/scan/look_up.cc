#include "exec/scan/look_up.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "exec/expr/unfit_value.h"
#include "exec/runtime/make_source.h"
#include "exec/scan/key_ranges.h"
#include "exec/scan/stored_input.h"
#include "storage/base/words.h"
#include "storage/store/load_cursor.h"
#include "storage/text/declared_type.h"

namespace tenon {
namespace {

// The last of at most `most_parts` keeps any further commas.
std::vector<std::string_view> SplitWord(std::string_view word, size_t most_parts) {
  std::vector<std::string_view> parts;
  for (size_t comma = 0;
       parts.size() + 1 < most_parts && (comma = word.find(',')) != std::string_view::npos;) {
    parts.push_back(word.substr(0, comma));
    word.remove_prefix(comma + 1);
  }
  parts.push_back(word);
  return parts;
}

// The parts of all the keys, end to end.
std::vector<std::string_view> PartsOf(std::span<const std::string> words, size_t width) {
  const bool joined = width > 1 && std::ranges::all_of(words, [&](const std::string& word) {
                        return static_cast<size_t>(std::ranges::count(word, ',')) == width - 1;
                      });
  std::vector<std::string_view> parts;
  for (const std::string& word : words)
    std::ranges::copy(SplitWord(word, joined ? width : 1), std::back_inserter(parts));
  return parts;
}

// The keys that start with `parts`.
KeyRange RangeOf(const Relation& relation, std::span<const std::string_view> parts) {
  Arena arena;
  std::vector<Value> values;
  for (const std::string_view part : parts) {
    const Field& field = relation.schema[relation.key[values.size()].column];
    Value& value = values.emplace_back();
    if (IsString(field.type)) {
      // In a column from a typed file, an empty string is a key of its own.
      if (field.exact || !part.empty()) value = Value::OfBytes(field.type, part);
      continue;
    }
    if (const char* cause = ParseDeclared(field.type, part, {}, arena, value)) {
      throw Error("'{}' is not a valid {}: {}", Printable(part), StoredTypeName(field.type),
                  WithoutRemedy(cause))
          .Note("that is the type of '{}' in @{}", Printable(field.name), relation.name);
    }
  }
  return KeysStartingWith(relation.key, values);
}

class RangeTable final : public Table {
 public:
  RangeTable(SnapshotPtr snapshot, std::vector<KeyRange> ranges)
      : snapshot_(std::move(snapshot)), ranges_(std::move(ranges)) {}

  std::string name() const override { return "@" + snapshot_->relation().name; }
  const Schema& schema() const override { return snapshot_->relation().schema; }
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  std::optional<Estimate> estimate() const override { return std::nullopt; }

  SourcePtr Scan(Context& context, const ScanSpec& spec) const override {
    NoteLargeRows(context, snapshot_->relation().loads);
    const size_t batch_rows = context.settings().BatchRows(spec.columns.size());
    return MakeSource([this, &context, spec, batch_rows](Consumer out) {
      return context.executor().ForEach(ranges_.size(), [&](Worker& worker, size_t range) {
        return ProduceRange(worker, ranges_[range], spec, batch_rows, out);
      });
    });
  }

 private:
  Demand ProduceRange(Worker& worker, const KeyRange& range, const ScanSpec& spec, size_t batch_rows,
                      Consumer out) const {
    for (const StoredLoad& load : snapshot_->relation().loads) {
      LoadCursor cursor(*snapshot_, load, spec, range, batch_rows);
      for (KeyedBatch rows = cursor.Next(); rows.batch.rows > 0; rows = cursor.Next()) {
        worker.CheckCancelled();
        if (out(worker, rows.batch) == Demand::kEnough) return Demand::kEnough;
      }
    }
    return Demand::kMore;
  }

  SnapshotPtr snapshot_;
  std::vector<KeyRange> ranges_;
};

}  // namespace

void RequireKey(const Relation& relation) {
  if (!relation.key.empty()) return;
  throw Error("@{} has no key", relation.name)
      .Help("give it one: tenon load {0} @{0} --key COLS --replace", relation.name);
}

KeyRange KeysBetween(const Relation& relation, std::optional<std::string_view> first,
                     std::optional<std::string_view> last) {
  RequireKey(relation);
  const auto starting_with = [&](std::string_view word) {
    return RangeOf(relation, SplitWord(word, relation.key.size()));
  };
  return {first ? starting_with(*first).begin : "", last ? starting_with(*last).end : std::nullopt};
}

TablePtr LookUp(const RelationStore& store, std::string_view name, std::span<const std::string> words) {
  SnapshotPtr snapshot = store.Read(name);
  const Relation& relation = snapshot->relation();
  RequireKey(relation);
  const std::vector<std::string_view> parts = PartsOf(words, relation.key.size());
  const size_t width = std::min(parts.size(), relation.key.size());
  if (parts.size() % width != 0) {
    throw Error("{} do not make keys of {}", FormatCount(parts.size(), "value"), FormatCount(width, "column"))
        .Help("`tenon describe @{}` shows its key; give all the parts of each, in that order", name);
  }
  std::vector<KeyRange> ranges;
  std::set<std::string> seen;
  for (size_t first = 0; first < parts.size(); first += width) {
    KeyRange range = RangeOf(relation, std::span(parts).subspan(first, width));
    if (seen.insert(range.begin).second) ranges.push_back(std::move(range));
  }
  return std::make_shared<RangeTable>(std::move(snapshot), std::move(ranges));
}

}  // namespace tenon
