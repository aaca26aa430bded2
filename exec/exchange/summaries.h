#pragma once

// Sinks that reduce a task's rows to a few bytes for the coordinator.

#include <span>
#include <string>
#include <vector>

#include "exec/sink/sink.h"
#include "storage/key/key.h"

namespace tenon {

// Evenly spaced keys of some rows, encoded. A long key is cut short, which still makes a valid bound.
struct KeySample {
  std::vector<std::string> keys;
  uint64_t rows_per_key = 1;
};

// Leaves between `least_keys` and twice as many in `sample`, or all the keys if they are fewer.
SinkPtr MakeSampleSink(KeySpec key, size_t least_keys, KeySample& sample);

// The rising keys that cut the sampled rows into at most `partitions` ranges of about equal size.
std::vector<std::string> BoundsOf(std::span<const KeySample* const> samples, uint32_t partitions);

// Takes rows that start with their rank. Its rows_written is what the ranks of later rows must be raised by.
SinkPtr MakeRankTotalSink(bool dense);

// Leaves in `declared` the rows' schema, with the types that their big numbers need (decimal_sizing.h).
SinkPtr MakeDigitsSink(Schema& declared);

// Makes such a schema, which may be empty, serve the rows of `other` too.
void WidenDecimals(Schema& declared, const Schema& other);

// Takes rows that start with their number, and sets those bits of `bitmap`, which grows as needed.
SinkPtr MakeBitmapSink(std::string& bitmap);

}  // namespace tenon
