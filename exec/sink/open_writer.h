#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "exec/sink/group_driver.h"
#include "exec/sink/text_writer.h"
#include "storage/formats/writer.h"

namespace tenon {

// Drives a format's writer over one file, on all workers. `out` must outlive it.
class OpenWriter {
 public:
  // `one_of_many` is as for TextWriter.
  OpenWriter(Context& context, FormatWriter format, SegmentedStream& out, bool ordered,
             bool one_of_many = false);
  ~OpenWriter();

  void Write(Worker& worker, const Batch& batch);

  // Returns the number of rows. The summary calls the output `name`.
  uint64_t Finish(const std::string& name);

 private:
  class HeadedStream;

  Warnings& warnings_;
  FormatWriter format_;
  std::unique_ptr<HeadedStream> out_;
  bool ordered_;
  std::optional<TextWriter> text_;
  std::optional<GroupDriver> groups_;
  std::mutex mutex_;
  uint64_t rows_ = 0;
};

}  // namespace tenon
