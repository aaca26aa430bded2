#include "storage/base/module.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "storage/base/error.h"

namespace tenon {
namespace {

// Loading Arrow touches some 24 MiB of its libraries' code and symbol tables, most of which is never used
// again. Those pages are unchanged copies of files, so dropping them loses nothing: a later use maps them
// again.
int ReleaseReadOnlyPages(dl_phdr_info* library, size_t /*size*/, void* folder) {
  if (!std::string_view(library->dlpi_name).starts_with(*static_cast<const std::string*>(folder))) return 0;
  const auto page_bytes = static_cast<uintptr_t>(::getpagesize());
  for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
    const uintptr_t first_page = (start + page_bytes - 1) / page_bytes * page_bytes;
    const uintptr_t end_page = (start + segment.p_filesz) / page_bytes * page_bytes;
    if (first_page < end_page)
      ::madvise(reinterpret_cast<void*>(first_page), end_page - first_page, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

std::filesystem::path PrivateFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "tenon";
}

const void* internal::LoadModuleInterface(std::string_view name, std::string_view needed_for) {
  std::string folder = PrivateFolder();
  const std::string path = fmt::format("{}/{}.so", folder, name);
  if (!std::filesystem::exists(path)) {
    throw Error("this tenon cannot {}, because it was built without its {} module", needed_for, name)
        .Help(
            "install micromamba, mamba or conda, and run ./dev build: it fetches Apache Arrow from "
            "conda-forge");
  }
  void* const module = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* const interface = module != nullptr ? ::dlsym(module, "kTenonModule") : nullptr;
  if (interface == nullptr) throw Error("cannot load tenon's {} module: {}", name, ::dlerror());
  ::dl_iterate_phdr(ReleaseReadOnlyPages, &folder);
  return interface;
}

}  // namespace tenon
