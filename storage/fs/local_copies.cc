#include "storage/fs/local_copies.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "storage/base/error.h"
#include "storage/data/buffer.h"
#include "storage/fs/open_ahead.h"
#include "storage/fs/transfers.h"

namespace tenon {
namespace {

class LocalCopy final : public RandomAccessFile {
 public:
  LocalCopy(std::shared_ptr<const File> file, uint64_t start, const FileVersion& version)
      : file_(std::move(file)), start_(start), version_(version) {}

  const File* file() const { return file_.get(); }
  const FileVersion& version() const { return version_; }
  uint64_t size() const override { return version_.bytes; }

  size_t ReadAt(uint64_t offset, std::span<char> into) const override {
    if (offset >= size()) return 0;
    return file_->ReadAt(start_ + offset, into.first(std::min<uint64_t>(into.size(), size() - offset)));
  }

 private:
  std::shared_ptr<const File> file_;
  uint64_t start_;
  FileVersion version_;
};

std::mutex copies_mutex;
std::map<std::string, LocalCopy> copies_by_path;

}  // namespace

LocalCopies::~LocalCopies() {
  const std::scoped_lock lock(copies_mutex);
  std::erase_if(copies_by_path, [&](const auto& entry) { return entry.second.file() == file_.get(); });
}

void LocalCopies::Add(const Listing& files) {
  OpenAhead ahead;
  Buffer piece;
  for (size_t i = 0; i < files.size(); ++i) {
    const ListedFile listed = files[i];
    if (!listed.version) continue;
    ahead.WillOpen(files, i);
    const auto remote = FileSystemFor(listed.path).OpenVersion(listed.path, *listed.version);
    remote->WillRead({{{0, remote->size()}}});
    if (file_ == nullptr) file_ = std::make_shared<File>(File::Anonymous(TransferFolder()));
    piece.Ensure(512 * kKiB);
    for (uint64_t offset = 0; offset < remote->size(); offset += piece.size())
      file_->WriteAt(bytes_ + offset, {piece.data(), remote->ReadAt(offset, piece.span())});
    const std::scoped_lock lock(copies_mutex);
    copies_by_path.insert_or_assign(listed.path, LocalCopy(file_, bytes_, *listed.version));
    bytes_ += remote->size();
  }
}

std::unique_ptr<RandomAccessFile> LocalCopies::Open(const std::string& path, const FileVersion& version) {
  const std::scoped_lock lock(copies_mutex);
  const auto copy = copies_by_path.find(path);
  if (copy == copies_by_path.end() || copy->second.version() != version) return nullptr;
  return std::make_unique<LocalCopy>(copy->second);
}

}  // namespace tenon
