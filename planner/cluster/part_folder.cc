#include "planner/cluster/part_folder.h"

#include <algorithm>
#include <random>

#include "exec/runtime/make_source.h"
#include "exec/sink/file_writers.h"
#include "exec/sink/partition_names.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/format.h"
#include "storage/fs/compression.h"
#include "storage/fs/glob.h"
#include "storage/fs/listing_scope.h"
#include "storage/fs/output_folder.h"
#include "storage/fs/paths.h"

namespace tenon::plan::cluster {
namespace {

std::string RandomName() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

// Every sink writes its files as the first task would: part-00000.csv, or Oslo-0,000 under MultiStorage.
std::string NameForTask(std::string name, const FolderLayout& layout, uint32_t task) {
  const bool grouped =
      layout.partitioning && layout.partitioning->naming == Partitioning::Naming::kMultiStorage;
  const auto spell = [grouped](uint32_t number) {
    return grouped ? fmt::format("{},{:03}", number / 1000, number % 1000) : fmt::format("{:05}", number);
  };
  return task == 0 ? name : name.replace(name.rfind(spell(0)), spell(0).size(), spell(task));
}

// Adds the files at and below `prefix` in `files.folder`.
void ListStaged(const std::string& prefix, StagedFiles& files) {
  const ListingScope scope;
  SortedNames names;
  FileSystemFor(files.folder)
      .List(prefix.empty() ? files.folder : JoinPath(files.folder, prefix),
            [&](std::string_view name) { names.Add(JoinPath(prefix, name)); });
  names.ForEach([&](std::string_view name) {
    if (IsFolder(JoinPath(files.folder, name))) return ListStaged(std::string(name), files);
    files.names.emplace_back(name);
  });
}

void RequireStaging(const std::string& staging) {
  if (IsFolder(staging)) return;
  throw Error("a node of the cluster does not see the folder '{}'", Printable(FolderOf(staging), 1000))
      .Help("write the output to a folder that all the nodes share, or to S3 or HDFS");
}

}  // namespace

bool NamesOwnStream(std::string_view path) {
  return path == "-" || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/");
}

bool IsStreamOutput(const FileSinkSpec& spec) {
  if (NamesOwnStream(spec.path)) return true;
  const std::optional<FileInfo::Kind> kind = FileKindAt(spec.path);
  return kind == FileInfo::Kind::kPipe || kind == FileInfo::Kind::kDevice;
}

std::string FirstPartName(const FileSinkSpec& spec) {
  const std::string path = WithoutEndSlashes(spec.path);
  const Format& format = FormatNamed(spec.format);
  std::string extension = ContentExtension(path);
  if (std::ranges::count(format.extensions, extension) == 0)
    extension = format.extensions.empty() ? "." + spec.format : format.extensions[0];
  if (spec.format == "csv") extension = spec.options.dialect.delimiter == '\t' ? ".tsv" : ".csv";
  if (const Compression* compression = CompressionOfName(path)) extension += compression->extension;
  return "part-00000" + extension;
}

FileSinkSpec AsFolder(FileSinkSpec spec) {
  if (!spec.folder) spec.folder = {FirstPartName(spec)};
  return spec;
}

FileSinkSpec SpecOfAttempt(FileSinkSpec staging, uint32_t task) {
  RequireStaging(staging.path);
  staging.path = JoinPath(staging.path, fmt::format("{}-{}", task, RandomName()));
  return staging;
}

// A task that outlives a failed job must not make the staging folder again.
StagedFiles CommitAttempt(Sink& sink, const FileSinkSpec& attempt) {
  StagedFiles files{attempt.path};
  if (sink.rows_written() == 0) return files;
  RequireStaging(FolderOf(attempt.path));
  sink.Commit();
  ListStaged("", files);
  std::erase(files.names, kSuccessMarker);
  return files;
}

PartFolder::~PartFolder() {
  try {
    RemoveStaging();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the job has failed, and says why
  }
}

std::string PartFolder::name() const { return WithoutEndSlashes(spec_.path); }

void PartFolder::Prepare() {
  if (folder_ != nullptr) return;
  CheckReplaceable();
  folder_ = std::make_unique<OutputFolder>(spec_.path, spec_.folder->overwrite);
}

void PartFolder::Open(Context& context, const SinkInput& input) {
  FileSystem& files = FileSystemFor(spec_.path);
  std::string parent = FolderOf(name());
  while (!IsFolder(parent) && parent != FolderOf(parent)) parent = FolderOf(parent);
  staging_ = JoinPath(files.RealPath(parent), ".tenon-" + RandomName());
  files.MakeFolders(staging_);

  FileSinkSpec empty = spec_;
  empty_.folder = empty.path = JoinPath(staging_, "empty");
  const SinkPtr sink = MakeFileSink(std::move(empty));
  Drain(context, MakeSource([](Consumer /*out*/) { return Demand::kMore; }), input, *sink);
  sink->Commit();
  ListStaged("", empty_);
}

FileSinkSpec PartFolder::Stage() const {
  FileSinkSpec staged = spec_;
  staged.path = staging_;
  staged.folder->side_files.clear();
  return staged;
}

void PartFolder::Add(uint32_t task, const StagedFiles& files, uint64_t rows) {
  parts_.emplace_back(task, files);
  rows_ += rows;
}

void PartFolder::Consume(Worker& /*worker*/, const Batch& /*batch*/) {
  CheckFailed("only tasks write parts", __FILE__, __LINE__);
}

void PartFolder::Commit() {
  std::erase_if(empty_.names, [&](const std::string& name) {
    return name == kSuccessMarker || (rows_ > 0 && !IsMarker(name));
  });
  parts_.emplace_back(0, std::move(empty_));
  for (const auto& [task, files] : std::exchange(parts_, {})) {
    for (const std::string& name : files.names)
      folder_->Adopt(NameForTask(name, *spec_.folder, task), JoinPath(files.folder, name));
  }
  const std::unique_ptr<WritableFile> marker = folder_->Create(std::string(kSuccessMarker));
  marker->Finish();
  marker->Commit();
  CheckReplaceable();
  folder_->Commit();
  RemoveStaging();
}

void PartFolder::CheckReplaceable() const {
  if (spec_.folder->partitioning && spec_.folder->overwrite) RefuseOtherFolder(name());
}

void PartFolder::RemoveStaging() {
  if (const std::string staging = std::exchange(staging_, {}); !staging.empty())
    FileSystemFor(staging).Remove(staging, /*recursive=*/true);
}

}  // namespace tenon::plan::cluster
