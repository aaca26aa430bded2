#include "planner/cluster/shipment.h"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "storage/base/module.h"

namespace tenon::plan::cluster {
namespace {

// These belong with a node's own loader.
bool IsPartOfCLibrary(const std::filesystem::path& library) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"ld-linux", "libc.so", "libm.so", "libdl.so", "libpthread.so", "librt.so", "libresolv.so", "libnss_"});
  const std::string name = library.filename();
  return library.parent_path().filename() == "gconv" ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

std::vector<std::filesystem::path> LoadedLibraries() {
  std::vector<std::filesystem::path> libraries;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* list) {
        static_cast<decltype(libraries)*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &libraries);
  return libraries;
}

}  // namespace

// The system's libraries go in the private folder, where the program looks first.
Shipment FilesInUse() {
  const std::filesystem::path private_folder = PrivateFolder();
  // The link in /proc leads to the running program even if a newer one has been installed over it.
  Shipment files = {{"bin/tenon", "/proc/" + std::to_string(::getpid()) + "/exe"}};
  for (const std::filesystem::path& library : LoadedLibraries()) {
    if (!library.is_absolute() || IsPartOfCLibrary(library)) continue;
    std::filesystem::path name = library.lexically_normal().lexically_relative(private_folder);
    if (*name.begin() == "..") name = library.filename();
    files.emplace("lib/tenon" / name, library);
  }
  // A build has no licence texts: installing collects them.
  const std::filesystem::path prefix = private_folder.parent_path().parent_path();
  std::error_code absent;
  for (const auto& text :
       std::filesystem::recursive_directory_iterator(prefix / "share/doc/tenon/licenses", absent))
    if (text.is_regular_file()) files.emplace(text.path().lexically_relative(prefix), text.path());
  return files;
}

}  // namespace tenon::plan::cluster
