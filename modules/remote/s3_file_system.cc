// S3 has keys and no folders. A folder exists while some key starts with its path and a slash, and an empty
// one is kept by an empty object whose key is just that.

#include <algorithm>
#include <exception>
#include <utility>

#include "modules/remote/file_systems.h"
#include "modules/remote/remote_file_system.h"
#include "modules/remote/s3_client.h"
#include "modules/remote/s3_writing.h"
#include "storage/base/ascii.h"
#include "storage/base/bytes.h"
#include "storage/base/words.h"
#include "storage/fs/paths.h"
#include "storage/fs/transfers.h"

namespace tenon::remote {
namespace {

// Up to `most` of the keys below `folder`. A page may be empty although others follow.
std::vector<s3::ListedKey> FirstKeys(const Url& folder, int most) {
  std::vector<s3::ListedKey> keys;
  s3::List({.folder = folder, .page_keys = most}, [&](std::vector<s3::ListedKey>& page) {
    keys.insert(keys.end(), page.begin(), page.end());
    return std::cmp_less(keys.size(), most);
  });
  return keys;
}

// Some tools mark a folder with an empty object of its name, which then gives way to the folder.
void AddEntry(RemoteFolder& folder, std::string_view name, const RemoteEntry& entry) {
  if (name.empty() || name == "." || name == "..") {
    folder.fault = "the key of an object in it has an empty, '.' or '..' step";
    return;
  }
  std::optional<RemoteEntry>& known = folder.entries[std::string(name)];
  if (known && known->kind != entry.kind) {
    if (known->version.bytes + entry.version.bytes > 0)
      folder.fault = fmt::format("'{}' is both an object and a folder", Printable(name));
    if (entry.kind == FileInfo::Kind::kFile) return;
  }
  known = entry;
}

// Enters a key that lies below `top`, and the folders between them.
void AddKey(const Url& top, const s3::ListedKey& listed, RemoteFolders& known) {
  std::string folder = top.text();
  std::string_view rest =
      std::string_view(listed.key).substr(std::min(top.Below("").path.size(), listed.key.size()));
  for (size_t slash = 0; (slash = rest.find('/')) != kNowhere; rest.remove_prefix(slash + 1)) {
    AddEntry(known[folder], rest.substr(0, slash), {.kind = FileInfo::Kind::kFolder});
    (folder += '/') += rest.substr(0, slash);
  }
  if (!rest.empty() && !rest.ends_with("_$folder$"))
    AddEntry(known[folder], rest, {.version = listed.version});
}

// A walk that has come to one subfolder usually goes on to the others, and a request for each would be slow.
// So this lists all the keys of the parent from `folder` on, at every depth, until the page in which `folder`
// ends. Every folder that lies wholly within those keys is then known.
void ListOnward(const Url& folder, RemoteFolders& known) {
  const Url parent = folder.folder();
  const std::string first = folder.path + "/";
  std::string last;
  // A dot is the byte before a slash, so every key of the folder comes after this one.
  const bool ended =
      s3::List({.folder = parent, .start_after = folder.path + "."}, [&](std::vector<s3::ListedKey>& page) {
        for (const s3::ListedKey& listed : page) AddKey(parent, listed, known);
        if (!page.empty()) last = page.back().key;
        return last < first || last.starts_with(first);
      });
  const std::string below_parent = parent.text() + "/";
  for (auto at = known.lower_bound(below_parent); at != known.end() && at->first.starts_with(below_parent);
       ++at) {
    const std::string prefix = at->first.substr(folder.root.size() + 1) + "/";
    if (prefix >= first && (ended || (prefix < last && !last.starts_with(prefix)))) at->second.listed = true;
  }
}

class S3 final : public RemoteFileSystem {
 public:
  S3() {
    constexpr size_t kSdkBytes = 32 * kMiB;
    s3::Start();
    DeclareTransferLibrary(kSdkBytes);
  }

  // Credentials may allow reading and not listing. A refused HEAD has no reason, but a refused listing has.
  std::optional<RemoteEntry> Examine(const Url& url) override {
    std::optional<FileVersion> version;
    std::exception_ptr denial;
    try {
      if (!url.path.empty()) version = s3::Head(url);
    } catch (const s3::Denied&) {
      denial = std::current_exception();
    }
    try {
      const bool may_be_folder = !version || version->bytes == 0;
      if (may_be_folder && (!FirstKeys(url, 1).empty() || url.path.empty()))
        return RemoteEntry{.kind = FileInfo::Kind::kFolder};
    } catch (const s3::Denied&) {
      if (!version) throw;
    }
    if (denial) std::rethrow_exception(denial);
    return version ? std::optional(RemoteEntry{.version = *version}) : std::nullopt;
  }

  void MakeFolders(const std::string& path) override {
    const Url url = Url::Parse(path);
    const std::optional<RemoteEntry> entry = Examine(url);
    if (!entry) return s3::Put(url.Below(""), {});
    if (entry->kind == FileInfo::Kind::kFile)
      throw Error("cannot create the folder '{}': it is a file", InputName(path));
  }

  bool Rename(const std::string& /*from*/, const std::string& /*to*/) override { return false; }

 private:
  void ListInto(const Url& folder, RemoteFolders& known) override {
    if (!folder.path.empty() && known[folder.folder().text()].listed) return ListOnward(folder, known);
    s3::List({.folder = folder, .one_level = true}, [&](std::vector<s3::ListedKey>& page) {
      for (const s3::ListedKey& listed : page) AddKey(folder, listed, known);
      return true;
    });
  }

  void Fetch(const Url& url, const FileVersion& version, uint64_t offset, std::span<char> into) override {
    s3::GetRange(url, version, offset, into);
  }

  std::unique_ptr<WritableFile> StartFile(const Url& url) override {
    try {
      if (!FirstKeys(url, 1).empty()) FailIsFolder(url.text());
    } catch (const s3::Denied&) {  // NOLINT(bugprone-empty-catch): Credentials may allow only writing.
    }
    return s3::CreateObject(url);
  }

  std::unique_ptr<WritableFolder> StartFolder(const Url& url, bool overwrite) override {
    return s3::CreateObjects(url, overwrite);
  }

  void Delete(const Url& url, bool recursive) override {
    const auto is_member = [&](const s3::ListedKey& listed) { return listed.key != url.path + "/"; };
    if (!recursive && std::ranges::any_of(FirstKeys(url, 2), is_member))
      throw Error("cannot remove '{}': the folder is not empty", InputName(url.text()));
    s3::Delete(url, s3::KeysAt(url));
  }
};

}  // namespace

FileSystem& S3FileSystem() {
  static S3& system = *new S3;
  return system;
}

}  // namespace tenon::remote
