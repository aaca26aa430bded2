#include "exec/sort/merge_pass.h"

#include <algorithm>
#include <utility>

#include "exec/sort/run_merger.h"

namespace tenon {
namespace {

size_t BlockBufferBytes(const Run& run) {
  return run.file ? run.largest_block_bytes + run.largest_block_bytes / 16 : 0;
}

}  // namespace

size_t ReadingBytes(std::span<const Run> runs) {
  size_t total = 0;
  for (const Run& run : runs) total += BlockBufferBytes(run);
  return total;
}

std::vector<std::span<Run>> PlanMergePass(std::span<Run> runs, size_t memory_bytes) {
  std::vector<std::span<Run>> groups;
  for (size_t remaining_bytes = ReadingBytes(runs); runs.size() > 1 && remaining_bytes > memory_bytes;) {
    size_t count = 2;
    size_t bytes = ReadingBytes(runs.first(2));
    while (count < runs.size() && bytes + BlockBufferBytes(runs[count]) <= memory_bytes)
      bytes += BlockBufferBytes(runs[count++]);
    groups.push_back(runs.first(count));
    runs = runs.subspan(count);
    remaining_bytes -=
        bytes - BlockBufferBytes(*std::ranges::max_element(groups.back(), {}, &Run::largest_block_bytes));
  }
  return groups;
}

void MergeGroup(std::span<Run> group, RunWriter writer) {
  {
    RunMerger merger(group, {}, /*step_records=*/1024);
    for (std::span<const char*> records; !(records = merger.Next(SIZE_MAX)).empty();) {
      for (const char* record : records) writer.Add({record, Record::At(record).end()});
    }
  }
  for (Run& run : group) run = Run();
  group[0] = std::move(writer).Finish();
}

void EndMergePass(std::vector<Run>& runs) {
  std::erase_if(runs, [](const Run& run) { return run.blocks.empty(); });
  runs.shrink_to_fit();
}

}  // namespace tenon
