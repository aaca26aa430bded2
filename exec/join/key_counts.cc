#include "exec/join/key_counts.h"

#include <algorithm>
#include <tuple>

#include "exec/join/match_counter.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/spill/bag.h"

namespace tenon {
namespace {

constexpr size_t kHeaviestKeys = 5;

uint64_t Sum(uint64_t a, uint64_t b) { return a > UINT64_MAX - b ? UINT64_MAX : a + b; }

uint64_t Product(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// The rows that one key gives when `left` rows of it meet `right` rows.
uint64_t JoinedRows(JoinKind kind, uint64_t left, uint64_t right) {
  if (right == 0) return KeepsLeft(kind) ? left : 0;
  if (left == 0) return KeepsRight(kind) ? right : 0;
  if (OnlyFilters(kind)) return kind == JoinKind::kSemi ? left : 0;
  return Product(left, right);
}

void AddCounts(std::vector<JoinCounts>& totals, const std::vector<JoinCounts>& part) {
  for (size_t i = 0; i < part.size(); ++i) AddTo(totals[i], part[i]);
}

struct RankedKey {
  KeyCounts::Key key;
  uint64_t morsel = 0;
  uint64_t serial = 0;  // with `morsel`, its place in key order

  bool operator<(const RankedKey& other) const {
    return std::tie(other.key.rows, morsel, serial) < std::tie(key.rows, other.morsel, other.serial);
  }
};

void KeepHeaviest(std::vector<RankedKey>& keys) {
  std::sort(keys.begin(), keys.end());
  keys.resize(std::min(keys.size(), kHeaviestKeys));
}

// One worker's part of the counts.
struct Counter {
  explicit Counter(const KeyCountRules& count_rules)
      : rules(count_rules), parts(rules.key.spec.size()), sizes(rules.inputs.size()), inputs(sizes.size()) {}

  void Count(uint64_t morsel, const Batch& groups, size_t row) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = groups.columns[i][row];
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = BagSize(groups.columns[parts.size() + i][row]);
    if (!rules.nulls_equal && std::ranges::any_of(parts, &Value::is_null)) {
      CountNullKey();
      return;
    }
    CheckUnique();
    const uint64_t joined = rules.pair_once ? CountPairs() : CountProduct();
    rows = Sum(rows, joined);
    if (joined > (heaviest.size() < kHeaviestKeys ? 0 : heaviest.back().key.rows)) {
      heaviest.push_back({{rules.key.Describe(parts), joined, sizes}, morsel, serial++});
      KeepHeaviest(heaviest);
    }
  }

  // These two count the current key's rows of each input, and return the rows that it gives.
  uint64_t CountProduct() {
    uint64_t joined = sizes[0];
    (sizes.size() > 1 && sizes[1] > 0 ? inputs[0].matched : inputs[0].unmatched) += sizes[0];
    for (size_t i = 1; i < sizes.size(); ++i) {
      (joined > 0 ? inputs[i].matched : inputs[i].unmatched) += sizes[i];
      joined = JoinedRows(rules.kind, joined, sizes[i]);
    }
    return joined;
  }

  uint64_t CountPairs() {
    const uint64_t pairs = std::ranges::min(sizes);
    for (size_t i = 0; i < sizes.size(); ++i) {
      inputs[i].matched += pairs;
      inputs[i].unmatched += sizes[i] - pairs;
    }
    return pairs * JoinedRows(rules.kind, 1, 1) + JoinedRows(rules.kind, sizes[0] - pairs, sizes[1] - pairs);
  }

  void CountNullKey() {
    uint64_t kept = sizes[0];
    for (size_t i = 1; i < sizes.size(); ++i) {
      kept = JoinedRows(rules.kind, kept, 0) + JoinedRows(rules.kind, 0, sizes[i]);
    }
    rows = Sum(rows, kept);
    for (size_t i = 0; i < sizes.size(); ++i) inputs[i].null_key += sizes[i];
  }

  void CheckUnique() const {
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (!rules.inputs[i].unique || sizes[i] < 2) continue;
      throw Error("the key {} is on {} rows, but --validate says that keys are unique in this input",
                  rules.key.Describe(parts), FormatCount(sizes[i]))
          .At(rules.inputs[i].name)
          .Help("remove the repeats, or add a column to the key that tells them apart");
    }
  }

  const KeyCountRules& rules;
  std::vector<Value> parts;
  std::vector<uint64_t> sizes;
  uint64_t serial = 0;

  uint64_t rows = 0;
  std::vector<JoinCounts> inputs;
  std::vector<RankedKey> heaviest;
};

Error TooManyRows(const KeyCounts& key_counts, uint64_t max_rows) {
  Error error("the join would give {}, more than --max-rows {}", FormatCount(key_counts.rows, "row"),
              FormatCount(max_rows));
  if (!key_counts.heaviest.empty() && key_counts.heaviest[0].rows > 1) {
    const KeyCounts::Key& key = key_counts.heaviest[0];
    error = std::move(error).Note("the key {} gives the most: {}", key.text, FormatCount(key.rows, "row"));
  }
  return std::move(error).Help("see the heaviest keys with --dry-run, or raise --max-rows");
}

}  // namespace

struct KeyCountSink::Counters : PerWorker<Counter> {
  using PerWorker::PerWorker;
};

KeyCountSink::KeyCountSink(KeyCountRules rules) : rules_(std::move(rules)) {}
KeyCountSink::~KeyCountSink() = default;

void KeyCountSink::Open(Context& context, const SinkInput& /*input*/) {
  counters_ = std::make_unique<Counters>(context.executor(), rules_);
}

void KeyCountSink::Consume(Worker& worker, const Batch& groups) {
  for (size_t row = 0; row < groups.rows; ++row) (*counters_)[worker].Count(worker.morsel(), groups, row);
}

void KeyCountSink::Add(const KeyCounts& part, uint64_t place) {
  Counter& counter = (*counters_)[size_t{0}];
  counter.rows = Sum(counter.rows, part.rows);
  AddCounts(counter.inputs, part.inputs);
  for (const KeyCounts::Key& key : part.heaviest) counter.heaviest.push_back({key, place, counter.serial++});
  KeepHeaviest(counter.heaviest);
}

void KeyCountSink::Finish() {
  const Counters& counters = *counters_;
  key_counts_.inputs.resize(rules_.inputs.size());
  std::vector<RankedKey> heaviest;
  for (size_t worker = 0; worker < counters.size(); ++worker) {
    const Counter& counter = counters[worker];
    key_counts_.rows = Sum(key_counts_.rows, counter.rows);
    AddCounts(key_counts_.inputs, counter.inputs);
    heaviest.insert(heaviest.end(), counter.heaviest.begin(), counter.heaviest.end());
  }
  KeepHeaviest(heaviest);
  for (RankedKey& ranked : heaviest) key_counts_.heaviest.push_back(std::move(ranked.key));
  if (rules_.max_rows && key_counts_.rows > *rules_.max_rows)
    throw TooManyRows(key_counts_, *rules_.max_rows);
}

}  // namespace tenon
