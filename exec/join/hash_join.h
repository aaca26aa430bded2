#pragma once

// The replicated, hash and skewed joins are one algorithm, which spills no more than it must.
//
// The build side is scattered into partitions, and those that stay in memory get hash tables. A probe row
// whose partition has a table is joined at once; the others are spilled beside their partition, for PairJoin.
//
//   replicated   Every partition stays. The probe side streams and is never spilled.
//   hash         Some do not. A build side that is a little too large thus costs a little spilling.
//   skewed       Keys that are hot on the probe side have a partition of their own, the last to be evicted,
//                so their many rows are joined as they pass, by all workers. Keys that are heavy on the build
//                side have another, the first to go, which all workers share afterwards. If the probe side
//                could not be sampled, a partition that turns out to draw many rows is called back from disk.
//
// So a wrong estimate changes which of these happens, and the join reads nothing twice.

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/join/hot_keys.h"
#include "exec/join/join_monitor.h"
#include "exec/join/prober.h"
#include "exec/join/streaming_join.h"
#include "storage/base/script_location.h"

namespace tenon {

// Names the sides of a replicated join that the user asked for, for the error when its table does not fit.
struct ReplicationRequest {
  std::string build_name;
  std::string probe_name;
  ScriptLocation location;
};

// The planner's choices for two sides.
struct HashPlan {
  size_t build_side = JoinShape::kRight;
  std::optional<uint64_t> table_bytes;  // a guess at the build side as a hash table
  size_t memory_bytes = 0;

  // The hottest come first.
  std::vector<HotKey> hot_probe_keys;
  std::vector<HotKey> heavy_build_keys;
  bool recalls_partitions = false;

  // If this is set, the join fails rather than spill.
  std::optional<ReplicationRequest> must_fit;
};

struct HashSide {
  KeySpec key;
  std::optional<uint32_t> encoded_key;  // a column that holds the key already encoded, in place of `key`
  std::vector<uint32_t> columns;        // what is kept of each row
};

struct HashJoinSpec {
  JoinKind kind = JoinKind::kInner;
  std::array<HashSide, 2> sides = {};  // left, right
  // The number of the right side among the join's inputs. Past 1, the left side is the result so far.
  uint32_t right_input = 1;
  // If set, rows with equal keys are partners only where this is true. It reads the kept columns of the left
  // side and then of the right.
  ExprPtr residual;
  bool gives_key = false;  // The result ends in a column with the encoded key, for the next step or a sort.
  HashPlan plan;
};

// The runs of one join for each partition of the keys share this. Each leaves the next its memory, which the
// kernel would otherwise take back and clear.
using SpareSlabs = std::shared_ptr<std::vector<Buffer>>;

// The result has the kept columns of both sides; or, for a semi or anti join, of the left.
class HashJoin final : public StreamingJoin {
 public:
  HashJoin(Context& context, std::array<SourcePtr, 2> inputs, HashJoinSpec spec, JoinMonitor& monitor,
           SpareSlabs spare);
  ~HashJoin() override;

  bool BuildToKeepLeftOrder() override;
  Demand Produce(Consumer out) override;

 private:
  class Run;

  JoinMonitor& monitor_;
  std::unique_ptr<Run> run_;
};

// The way to let the planner choose a strategy, for the help of an error at `location`.
std::string_view HowToDropStrategy(const ScriptLocation& location);

}  // namespace tenon
