#include "planner/cluster/part_folder.h"

#include <random>

#include "exec/runtime/make_source.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/format.h"
#include "storage/fs/compression.h"
#include "storage/fs/glob.h"
#include "storage/fs/paths.h"

namespace tenon::plan::cluster {
namespace {

constexpr std::string_view kFirstPartNumber = "00000";
constexpr std::string_view kSuccessMarker = "_SUCCESS";

std::string RandomName() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

std::string ExtensionOfParts(const FileSinkSpec& spec, const std::string& path) {
  const Format& format = FormatNamed(spec.format);
  std::string extension = ContentExtension(path);
  if (FormatOfExtension(path) != &format) {
    const bool tabs = spec.format == "csv" && spec.options.dialect.delimiter == '\t';
    extension = tabs ? ".tsv" : format.extensions.empty() ? "" : format.extensions[0];
  }
  if (const Compression* compression = CompressionOfName(path)) extension += compression->extension;
  return extension;
}

// Adds the files at and below `prefix` in `files.folder`.
void ListStaged(const std::string& prefix, StagedFiles& files) {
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

bool IsStreamOutput(const FileSinkSpec& spec) {
  if (spec.path == "-") return true;
  const std::optional<FileInfo::Kind> kind = FileKindAt(spec.path);
  return kind == FileInfo::Kind::kPipe || kind == FileInfo::Kind::kDevice;
}

FileSinkSpec AsFolder(FileSinkSpec spec) {
  if (!spec.folder) {
    spec.folder = {
        fmt::format("part-{}{}", kFirstPartNumber, ExtensionOfParts(spec, WithoutEndSlashes(spec.path)))};
  }
  return spec;
}

FileSinkSpec SpecOfAttempt(FileSinkSpec staging, uint32_t task) {
  RequireStaging(staging.path);
  staging.path = JoinPath(staging.path, fmt::format("{}-{}", task, RandomName()));
  std::string& part = staging.folder->part;
  const std::string number = fmt::format("{:05}", task);
  if (const size_t place = part.find(kFirstPartNumber); place != std::string::npos) {
    part.replace(place, kFirstPartNumber.size(), number);
  } else {
    part.insert(0, "-" + number);
  }
  return staging;
}

// A task that outlives a failed job must not make the staging folder again.
StagedFiles CommitAttempt(Sink& sink, const FileSinkSpec& attempt) {
  StagedFiles files{attempt.path};
  if (sink.rows_written() == 0) return files;
  RequireStaging(FolderOf(attempt.path));
  sink.Commit();
  ListStaged("", files);
  std::erase_if(files.names, IsMarker);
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
  MakeFileSink(spec_)->Prepare();  // It knows what may be replaced.
  folder_ = FileSystemFor(spec_.path).CreateFolder(spec_.path, spec_.folder->overwrite);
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

void PartFolder::Add(const StagedFiles& files, uint64_t rows) {
  parts_.push_back(files);
  rows_ += rows;
}

void PartFolder::Consume(Worker& /*worker*/, const Batch& /*batch*/) {
  CheckFailed("only tasks write parts", __FILE__, __LINE__);
}

void PartFolder::Commit() {
  std::erase_if(empty_.names, [&](const std::string& name) {
    return name == kSuccessMarker || (rows_ > 0 && !IsMarker(name));
  });
  parts_.push_back(std::move(empty_));
  for (const StagedFiles& files : std::exchange(parts_, {})) {
    for (const std::string& name : files.names) folder_->Adopt(name, JoinPath(files.folder, name));
  }
  const std::unique_ptr<WritableFile> marker = folder_->Create(std::string(kSuccessMarker));
  marker->Finish();
  marker->Commit();
  folder_->Commit();
  RemoveStaging();
}

void PartFolder::RemoveStaging() {
  if (const std::string staging = std::exchange(staging_, {}); !staging.empty())
    FileSystemFor(staging).Remove(staging, /*recursive=*/true);
}

}  // namespace tenon::plan::cluster
