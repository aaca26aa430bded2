#include "exec/sort/key_merge.h"

namespace tenon {

KeyMerge::KeyMerge(std::span<const SortedInputPtr> inputs, const KeyRange& range) : lanes_(inputs.size()) {
  for (size_t i = 0; i < inputs.size(); ++i) lanes_[i].cursor = inputs[i]->Open(range);
}

bool KeyMerge::Refill(Lane& lane) {
  if (lane.at < lane.rows.batch.rows) return true;
  if (lane.cursor == nullptr) return false;
  lane.rows = lane.cursor->Next();
  lane.at = 0;
  if (lane.rows.batch.rows == 0) lane.cursor = nullptr;
  return lane.cursor != nullptr;
}

bool KeyMerge::NextKey() {
  for (size_t i = 0; i < lanes_.size(); ++i) {
    while (!lanes_[i].key_done) Take(i);
  }
  size_t first = lanes_.size();  // the first lane with the least key so far
  for (size_t i = 0; i < lanes_.size(); ++i) {
    Lane& lane = lanes_[i];
    lane.has_key = false;
    if (!Refill(lane)) continue;
    const int order = first == lanes_.size() ? -1 : CompareBytes(lane.rows.keys[lane.at], key_);
    if (order < 0) {
      first = i;
      key_ = lane.rows.keys[lane.at];
    }
    lane.has_key = order <= 0;
  }
  if (first == lanes_.size()) return false;
  for (size_t i = 0; i < lanes_.size(); ++i) {
    lanes_[i].has_key &= i >= first;
    lanes_[i].key_done = !lanes_[i].has_key;
  }
  // The key must outlast its batch, if its rows may run on into the next.
  const KeyedBatch& rows = lanes_[first].rows;
  if (SameBytes(rows.keys[rows.batch.rows - 1], key_)) key_ = key_copy_.assign(key_);
  return true;
}

KeyMerge::Rows KeyMerge::Take(size_t input) {
  Lane& lane = lanes_[input];
  if (lane.key_done || !Refill(lane)) {
    lane.key_done = true;
    return {};
  }
  const size_t begin = lane.at;
  while (lane.at < lane.rows.batch.rows && SameBytes(lane.rows.keys[lane.at], key_)) ++lane.at;
  lane.key_done = lane.at < lane.rows.batch.rows;
  return {&lane.rows.batch, begin, lane.at, lane.key_done};
}

}  // namespace tenon
