#pragma once

#include "exec/sink/file_sink.h"

namespace tenon {

// The sink for a spec whose folder has a partitioning. Within each file the rows keep their order, if they
// have one. It holds its share of the budget and a bounded number of open files, however many partitions
// there are.
SinkPtr MakePartitionedSink(FileSinkSpec spec);

}  // namespace tenon
