#include "exec/join/join_monitor.h"

#include <algorithm>

namespace tenon {

JoinMonitor::JoinMonitor(Context& context, JoinMonitorSpec spec)
    : spec_(std::move(spec)),
      is_null_(spec_.key, spec_.nulls_equal),
      intermediate_(context.executor(), is_null_, 0, nullptr) {
  if (spec_.near_misses)
    near_misses_ = std::make_unique<NearMissFinder>(context, *spec_.near_misses, spec_.inputs.size());
  for (size_t i = 0; i < spec_.inputs.size(); ++i)
    inputs_.emplace_back(context.executor(), is_null_, i, near_misses_.get());
}

void JoinMonitor::Ended(JoinStrategy strategy, Demand demand) {
  spec_.strategy = std::max(spec_.strategy, strategy);
  complete_ = complete_ && demand == Demand::kMore;
}

void JoinMonitor::Add(const JoinReport& part) {
  Ended(part.strategy, part.complete ? Demand::kMore : Demand::kEnough);
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].Add(part.inputs[i]);
  if (part.repeated_key) repeated_key_.Offer(*part.repeated_key);
}

JoinReport JoinMonitor::Report() const {
  JoinReport report{spec_.strategy, {}, repeated_key_.key(), complete_};
  for (size_t i = 0; i < inputs_.size(); ++i) {
    JoinCounts& counts = report.inputs.emplace_back(inputs_[i].Totals());
    if (const auto& known = spec_.inputs[i]; known && complete_) {
      const uint64_t null_key = spec_.nulls_equal ? 0 : known->null_key_rows;
      counts = {counts.matched, known->rows - counts.matched - null_key, null_key};
    }
  }
  return report;
}

}  // namespace tenon
