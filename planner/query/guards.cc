#include "planner/query/guards.h"

#include "exec/sink/callback_sink.h"
#include "planner/cluster/part_folder.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon::plan {
namespace {

bool IsStream(const SinkRef& sink) {
  const auto* file = std::get_if<FileSinkSpec>(&sink->is);
  return file != nullptr && cluster::IsStreamOutput(*file);
}

}  // namespace

void RunGuarded(Job& job, std::vector<Output> outputs, std::optional<uint64_t> min_rows,
                const std::function<void()>& check) {
  const auto guard = [min_rows, check](uint64_t rows) {
    if (check) check();
    if (rows >= min_rows.value_or(0)) return;
    throw Error("the result has {}, and --min-rows asks for {}", FormatCount(rows, "row"),
                FormatCount(min_rows.value_or(0)))
        .Note("nothing was written");
  };
  const Output result = outputs.back();
  if ((min_rows || check) && IsStream(result.sink)) {
    const SinkRef counter = NewSink(Provided());
    job.Provide(counter, std::make_shared<CallbackSink>("the checks", nullptr, guard));
    outputs.insert(outputs.end() - 1, {Project(result.plan, {}), counter});
    job.Run(outputs);
  } else {
    job.Run(outputs);
    guard(job.sink(result.sink).rows_written());
  }
}

}  // namespace tenon::plan
