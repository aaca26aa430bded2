#pragma once

// On a cluster, every output file is a folder of parts. Each attempt at a task writes a folder of its own, in
// a hidden one for staging beside the output. The coordinator publishes only the files that successful
// attempts have reported:
//
//   .tenon-5f3a/7-c41d/part-00000.csv      an attempt that was lost
//   .tenon-5f3a/7-09be/part-00000.csv  ->  out/part-00007.csv

#include <memory>
#include <string>
#include <vector>

#include "exec/sink/file_sink.h"
#include "storage/fs/file_system.h"

namespace tenon::plan::cluster {

// Whether `path` stands for a descriptor of this process, as "-" and /dev/stdin do.
bool NamesOwnStream(std::string_view path);

// Whether the output is standard output, a pipe or a device, which only the coordinator can write.
bool IsStreamOutput(const FileSinkSpec& spec);

// Parts are named for their format, and compressed as the folder's name says: part-00000.csv.gz.
std::string FirstPartName(const FileSinkSpec& spec);

// `spec` as a folder of parts, if it is not one yet.
FileSinkSpec AsFolder(FileSinkSpec spec);

// The files of one attempt, by their paths in its folder.
struct StagedFiles {
  std::string folder;
  std::vector<std::string> names;
};

// What one attempt writes, given the spec that PartFolder::Stage made. Throws Error if this machine does not
// see the staging folder.
FileSinkSpec SpecOfAttempt(FileSinkSpec staging, uint32_t task);

// Commits a sink of that spec, and lists its files of rows.
StagedFiles CommitAttempt(Sink& sink, const FileSinkSpec& attempt);

// The coordinator's side of such an output. It takes files in place of rows.
class PartFolder final : public Sink {
 public:
  explicit PartFolder(FileSinkSpec spec) : spec_(std::move(spec)) {}
  ~PartFolder() override;

  std::string name() const override;
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  void Prepare() override;

  // Writes an output of no rows in the staging folder. That gives the side files, and the only part if no
  // task has rows. It also loads whatever modules the tasks will need for the format.
  void Open(Context& context, const SinkInput& input) override;

  // The spec for the tasks, once the sink is open.
  FileSinkSpec Stage() const;

  void Add(uint32_t task, const StagedFiles& files, uint64_t rows);
  void Consume(Worker& worker, const Batch& batch) override;
  void Finish() override {}
  void Commit() override;
  uint64_t rows_written() const override { return rows_; }

 private:
  void CheckReplaceable() const;
  void RemoveStaging();

  FileSinkSpec spec_;
  std::unique_ptr<WritableFolder> folder_;
  std::string staging_;
  StagedFiles empty_;
  std::vector<std::pair<uint32_t, StagedFiles>> parts_;  // with their tasks
  uint64_t rows_ = 0;
};

}  // namespace tenon::plan::cluster
