#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "exec/expr/evaluator.h"
#include "exec/join/hash_table.h"
#include "exec/join/match_counter.h"
#include "exec/runtime/context.h"

namespace tenon {

// What a join of two sides gives. Either side may be the one in a hash table, and which one may differ from
// partition to partition.
struct JoinShape {
  static constexpr size_t kLeft = 0;
  static constexpr size_t kRight = 1;

  JoinKind kind = JoinKind::kInner;
  std::array<size_t, 2> widths = {};
  std::array<MatchCounter*, 2> counters = {};
  FirstKey* repeated_key = nullptr;
  bool gives_key = false;      // the encoded key, as a last column
  ExprPtr residual = nullptr;  // as in HashJoinSpec

  // Whether the result has a side's matched rows beside their partners, by themselves, or its unmatched rows.
  bool GivesPairs() const { return !OnlyFilters(kind); }
  bool GivesMatched(size_t side) const { return kind == JoinKind::kSemi && side == kLeft; }
  bool GivesUnmatched(size_t side) const { return side == kLeft ? KeepsLeft(kind) : KeepsRight(kind); }

  size_t WrittenWidth(size_t side) const { return side == kLeft || GivesPairs() ? widths[side] : 0; }
  size_t output_width() const { return WrittenWidth(kLeft) + WrittenWidth(kRight) + (gives_key ? 1 : 0); }
};

// Rows meet several tables in turn only if their key has too many records for one.
enum class ProbePass : uint8_t {
  kSettling,   // The pass gives pairs, and decides which of the probing rows have a partner.
  kPairsOnly,  // Another pass decides that.
  kMarksOnly,  // It only marks the records that have a partner, for their sweep.
};

// Rows of one side on their way past the tables of the other.
struct Probes {
  size_t side = 0;
  KeyedBatch rows;
  std::span<const uint32_t> chosen;          // those to probe, in order
  const uint64_t* hashes = nullptr;          // for each row
  const HashTable* const* tables = nullptr;  // for each row

  ProbePass pass = ProbePass::kSettling;
};

// One worker's part in a hash join: it probes tables, and turns what it finds into the result. A record that
// is hit gets its mark set, so that a sweep at the end can settle the table's own side.
class Prober {
 public:
  Prober(const JoinShape& shape, Context& context);

  // The result keeps the order of the probes; but under a residual condition, a batch's rows without a
  // partner follow its pairs.
  Demand Probe(Worker& worker, const Probes& probes, Consumer out);

  // The same for a block of records.
  Demand ProbeBlock(Worker& worker, size_t side, std::string_view block, const HashTable& table,
                    uint64_t seed, ProbePass pass, Consumer out);

  // Settles a block of a table's records, once nothing more will probe it.
  Demand Sweep(Worker& worker, size_t side, std::string_view block, Consumer out);

 private:
  static std::atomic_ref<char> MarkOf(char* record) { return std::atomic_ref<char>(*record); }

  void Look(const Probes& probes);
  bool Confirm(const Probes& probes);  // and marks what was hit; true if any key hit has several records
  void MarkList(HashTable::Entry entry, std::string_view key) const;

  // These are in prober_residual.cc.
  Demand ProbeWithResidual(Worker& worker, const Probes& probes, Consumer out);
  Demand TestCandidates(Worker& worker, const Probes& probes, size_t count, Consumer out);
  Demand SettleProbes(Worker& worker, const Probes& probes, Consumer out);

  // Fills the columns of both sides from the first `count` of `picks_` and `partners_`.
  void Gather(const KeyedBatch& rows, size_t count, std::span<Value* const> own,
              std::span<Value* const> other) const;
  Demand Write(Worker& worker, size_t side, const KeyedBatch& rows, size_t count, Consumer out);

  const JoinShape& shape_;
  std::vector<HashTable::Entry> entries_;
  std::vector<uint32_t> overflowed_;  // places in `entries_`
  std::vector<uint32_t> hit_;         // likewise
  std::vector<uint32_t> missed_;      // rows

  // The result to come: a row of the probing side, and its partner's record or null.
  std::vector<uint32_t> picks_;
  std::vector<char*> partners_;
  BatchBuffer cells_;

  // For a residual condition: pairs with equal keys, those that meet it, and the probing rows that are in
  // one.
  std::optional<Evaluator> residual_;
  BatchBuffer candidates_;
  std::vector<uint32_t> passed_;
  std::vector<bool> has_partner_;

  // A block's records, as a batch.
  std::vector<std::string_view> keys_;
  std::vector<const char*> bodies_;
  std::array<BatchBuffer, 2> decoded_;
  std::vector<uint32_t> all_rows_;
  std::vector<uint64_t> hashes_;
  std::vector<const HashTable*> tables_;
};

}  // namespace tenon
