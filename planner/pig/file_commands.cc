#include "planner/pig/file_commands.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "storage/base/bytes.h"
#include "storage/base/words.h"
#include "storage/fs/input_file.h"
#include "storage/fs/listing_scope.h"
#include "storage/fs/output_file.h"
#include "storage/fs/paths.h"

namespace tenon::pig {
namespace {

// Which operands of a command are on this machine even if the current folder is remote.
enum class LocalSide : uint8_t { kNeither, kSources, kDestination };

// To a file command, "-" is a file like any other.
std::string AsFileName(std::string_view path) { return path == "-" ? "./-" : std::string(path); }

FileInfo Examine(const std::string& path) {
  const std::optional<FileInfo> info = FileSystemFor(path).Stat(path);
  if (!info) throw Error("there is no file or folder '{}'", Printable(path));
  return *info;
}

void ForEachEntry(const std::string& folder, FunctionRef<void(std::string_view name)> visit) {
  SortedNames names;
  FileSystemFor(folder).List(folder, [&](std::string_view name) { names.Add(name); });
  names.ForEach(visit);
}

void ReadFile(const std::string& path, FileCommand::Printer to) {
  std::string block(64 * kKiB, '\0');
  const std::unique_ptr<InputStream> file = OpenRawFile(CurrentFile(path));
  while (const size_t bytes = file->Read(block)) to({block.data(), bytes});
}

// Reads a file, or the files of a folder one after another.
void Concatenate(const std::string& path, FileCommand::Printer to) {
  ForEachFile(path, GlobRule::kHadoop, [&](const std::string& file, const FileInfo&) { ReadFile(file, to); });
}

void Copy(const std::string& from, const std::string& to) {
  const FileInfo info = Examine(from);
  if (info.kind == FileInfo::Kind::kFolder) {
    FileSystemFor(to).MakeFolders(to);
    ForEachEntry(from, [&](std::string_view name) { Copy(JoinPath(from, name), JoinPath(to, name)); });
    return;
  }
  if (info.kind != FileInfo::Kind::kFile && SchemeOf(from).empty())
    throw Error("cannot copy '{}': it is not a file", Printable(from));
  const std::unique_ptr<WritableFile> copy = FileSystemFor(to).Create(to, info.permissions);
  ReadFile(from, [&](std::string_view bytes) { copy->Write(bytes); });
  copy->Finish();
  copy->Commit();
}

// A remote file system makes them with the file.
void MakeParentFolders(const std::string& path) {
  if (SchemeOf(path).empty()) FileSystemFor(path).MakeFolders(FolderOf(Paths::Place(path)));
}

// Prints a file, or the entries of a folder, as Pig's `ls` does in local mode.
void List(const std::string& path, bool recursive, FileCommand::Printer print) {
  const ListingScope scope;
  const auto list_entry = [&](const std::string& entry) {
    const FileInfo info = Examine(entry);
    const bool folder = info.kind == FileInfo::Kind::kFolder;
    print(
        fmt::format("{}{}\n", Paths::Uri(entry), folder ? "\t<dir>" : fmt::format("<r 1>\t{}", info.bytes)));
    if (folder && recursive && !info.link) List(entry, true, print);
  };
  if (IsFolder(path)) {
    ForEachEntry(path, [&](std::string_view name) { list_entry(JoinPath(path, name)); });
  } else {
    list_entry(path);
  }
}

}  // namespace

struct FileCommand::Form {
  std::string_view name;  // The subcommands of `fs` start with a dash.
  Verb verb;
  bool recursive = false;
  bool forced = false;
  LocalSide local = LocalSide::kNeither;
};

const FileCommand::Form& FileCommand::FormOf(std::string_view name) {
  using enum Verb;
  static constexpr auto kForms = std::to_array<Form>({
      {"ls", kList},
      {"cat", kShow},
      {"mkdir", kMakeFolder},
      {"rm", kRemove, true},
      {"rmf", kRemove, true, true},
      {"cp", kCopy},
      {"mv", kMove},
      {.name = "copyfromlocal", .verb = kCopy, .local = LocalSide::kSources},
      {.name = "copytolocal", .verb = kCopy, .local = LocalSide::kDestination},
      {"-ls", kList},
      {"-lsr", kList, true},
      {"-cat", kShow},
      {"-mkdir", kMakeFolder},
      {"-touchz", kTouch},
      {"-rm", kRemove},
      {"-rmr", kRemove, true},
      {"-rmdir", kRemoveFolder},
      {"-cp", kCopy},
      {.name = "-put", .verb = kCopy, .local = LocalSide::kSources},
      {.name = "-get", .verb = kCopy, .local = LocalSide::kDestination},
      {.name = "-copyFromLocal", .verb = kCopy, .local = LocalSide::kSources},
      {.name = "-copyToLocal", .verb = kCopy, .local = LocalSide::kDestination},
      {"-mv", kMove},
      {.name = "-moveFromLocal", .verb = kMove, .local = LocalSide::kSources},
      {.name = "-getmerge", .verb = kMerge, .local = LocalSide::kDestination},
  });
  if (const auto* form = std::ranges::find(kForms, name, &Form::name); form != kForms.end()) return *form;
  std::vector<std::string> names;
  for (const Form& form : kForms) {
    if (form.name.starts_with('-')) names.emplace_back(form.name);
  }
  throw Suggest(Error("'fs {}' is not supported", Printable(name)), name, names);
}

FileCommand::FileCommand(const syntax::Command& command, const Paths& paths) : paths_(paths) {
  std::span<const Word> words = command.arguments;
  const bool hadoop = command.name == "fs";
  if (hadoop && words.empty()) throw Error("fs needs a command, such as -ls");
  const Form& form = FormOf(hadoop ? words[0].text : command.name);
  verb_ = form.verb;
  recursive_ = form.recursive;
  forced_ = form.forced;
  for (const Word& word : words.subspan(hadoop ? 1 : 0)) {
    if (!word.text.starts_with('-')) {
      const bool local =
          form.local == (&word == &words.back() ? LocalSide::kDestination : LocalSide::kSources);
      operands_.push_back(local ? paths.OnThisMachine().Local(word) : paths.Local(word));
    } else if (word.text == "-r" || word.text == "-R" || word.text == "-f") {
      (word.text == "-f" ? forced_ : recursive_) = true;
    } else if (word.text != "-p" && word.text != "-h" && word.text != "-skipTrash") {
      throw word.at.Fail("{} has no option '{}'", form.name, Printable(word.text));
    }
  }
  if (verb_ == Verb::kList && operands_.empty()) operands_ = {paths.Local({".", {}})};
  if (verb_ >= Verb::kCopy && operands_.size() < 2)
    throw Error("{} needs a source and a destination", form.name);
  if (operands_.empty()) throw Error("{} needs a path", form.name);
}

std::vector<std::string> FileCommand::Changes() const {
  if (verb_ == Verb::kList || verb_ == Verb::kShow) return {};
  std::vector<std::string> places;
  for (const std::string& operand : operands_) places.push_back(Paths::Place(operand));
  return places;
}

std::vector<std::string> FileCommand::Matches(size_t operand) const {
  const std::string& pattern = operands_[operand];
  if (Exists(pattern)) return {pattern};
  std::vector<std::string> paths;
  Glob(pattern, GlobRule::kAll).ForEach([&](std::string_view path) { paths.push_back(AsFileName(path)); });
  if (paths.empty() && !(forced_ && removes())) {
    throw Error("there is no file or folder '{}'", Printable(pattern));
  }
  return paths;
}

// Removes nothing unless all of `paths` may go.
void FileCommand::Remove(const std::vector<std::string>& paths) const {
  for (const std::string& path : paths) {
    // With an empty parameter, `rmf $out/` or `rmf $out/*` would otherwise remove everything.
    if (paths_.IsVital(path)) {
      throw Error("will not remove '{}', which holds the current folder or a mounted one", Printable(path));
    }
    if (verb_ == Verb::kRemoveFolder && !IsFolder(path)) {
      throw Error("'{}' is not a folder", Printable(path)).Help("remove a file with fs -rm");
    }
  }
  for (const std::string& path : paths) FileSystemFor(path).Remove(path, recursive_);
}

void FileCommand::Transfer(const std::string& from) const {
  std::string to = operands_.back();
  if (IsFolder(to)) to = JoinPath(to, BaseName(Paths::Place(from)));
  if (Exists(to) && !(forced_ && verb_ == Verb::kCopy)) throw Error("'{}' already exists", Printable(to));
  FileSystem& source = FileSystemFor(from);
  FileSystem& destination = FileSystemFor(to);
  if (JoinPath(destination.RealPath(to), "").starts_with(JoinPath(source.RealPath(from), ""))) {
    throw Error("cannot put '{}' inside itself", Printable(from));
  }
  MakeParentFolders(to);
  if (verb_ == Verb::kMove && &source == &destination && source.Rename(from, to)) return;
  Copy(from, to);
  if (verb_ == Verb::kMove) source.Remove(from, true);
}

void FileCommand::Run(Printer print) const {
  if (verb_ == Verb::kMakeFolder) {
    for (const std::string& path : operands_) FileSystemFor(path).MakeFolders(path);
    return;
  }
  if (verb_ == Verb::kTouch) {
    for (const std::string& path : operands_) {
      if (FileKindAt(path) == FileInfo::Kind::kFile) continue;
      MakeParentFolders(path);
      const std::unique_ptr<WritableFile> file = FileSystemFor(path).Create(path, std::nullopt);
      file->Finish();
      file->Commit();
    }
    return;
  }
  std::vector<std::string> paths;
  for (size_t i = 0; i < operands_.size() - (verb_ >= Verb::kCopy ? 1 : 0); ++i) {
    for (std::string& path : Matches(i)) paths.push_back(std::move(path));
  }
  if (removes()) {
    Remove(paths);
    return;
  }
  if (verb_ == Verb::kMerge) {
    OutputFile merged(operands_.back());
    for (const std::string& path : paths)
      Concatenate(path, [&](std::string_view bytes) { merged.Write(bytes); });
    merged.Commit();
    return;
  }
  if (verb_ >= Verb::kCopy && paths.size() > 1 && !IsFolder(operands_.back())) {
    throw Error("'{}' must be a folder, to take several files", Printable(operands_.back()));
  }
  for (const std::string& path : paths) {
    if (verb_ == Verb::kList) List(path, recursive_, print);
    if (verb_ == Verb::kShow) Concatenate(path, print);
    if (verb_ >= Verb::kCopy) Transfer(path);
  }
}

}  // namespace tenon::pig
