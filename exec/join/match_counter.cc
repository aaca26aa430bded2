#include "exec/join/match_counter.h"

#include <algorithm>

#include "exec/join/near_miss.h"

namespace tenon {

void AddTo(JoinCounts& total, const JoinCounts& part) {
  total.matched += part.matched;
  total.unmatched += part.unmatched;
  total.null_key += part.null_key;
}

void MatchCounter::Read(Worker& worker, std::span<const std::string_view> keys) {
  locals_[worker].read += keys.size();
  if (near_misses_ != nullptr) near_misses_->SeeKeys(worker, input_, keys);
}

void MatchCounter::Unmatched(Worker& worker, const KeyedBatch& rows, std::span<const uint32_t> chosen) {
  if (chosen.empty()) return;
  LocalState& local = locals_[worker];
  local.keys.clear();
  for (const uint32_t row : chosen) {
    if (!is_null_(rows.keys[row])) local.keys.push_back(rows.keys[row]);
  }
  Unmatched(worker, local.keys.size(), chosen.size() - local.keys.size());
  if (near_misses_ != nullptr && !local.keys.empty()) near_misses_->SeeUnmatched(worker, input_, local.keys);
  SendToSideOutput(worker, rows.batch, chosen);
}

void MatchCounter::SendToSideOutput(Worker& worker, const Batch& rows, std::span<const uint32_t> chosen) {
  if (side_output_ == nullptr || chosen.empty()) return;
  side_output_->Consume(worker,
                        locals_[worker].cells.Gather({rows.rows, rows.columns.first(side_columns_)}, chosen));
}

void MatchCounter::Add(const JoinCounts& counts) {
  LocalState& local = locals_[size_t{0}];
  local.read += counts.rows();
  AddTo(local.counts, counts);
}

JoinCounts MatchCounter::Totals() const {
  JoinCounts totals;
  uint64_t read = 0;
  for (size_t i = 0; i < locals_.size(); ++i) {
    AddTo(totals, locals_[i].counts);
    read += locals_[i].read;
  }
  totals.unsettled = read - std::min(read, totals.rows());
  return totals;
}

}  // namespace tenon
