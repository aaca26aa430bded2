#pragma once

#include "exec/sink/file_sink.h"

namespace tenon {

// The sink for a spec whose folder has a partitioning. Within each file the rows keep the order in which they
// came. It holds its share of the budget and one open file for each worker, however many partitions there
// are.
SinkPtr MakePartitionedSink(FileSinkSpec spec);

}  // namespace tenon
