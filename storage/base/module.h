#pragma once

// Modules are the parts of tenon that need heavy libraries. Each is a shared object, built from a folder of
// modules/, that is loaded when a job first needs it. A job on local text therefore neither waits for those
// libraries nor holds their memory.
//
// A module may call anything in storage/. The program sees only its interface, a struct of functions that
// storage/ declares and the module defines:
//
//   extern "C" const ColumnarModule kTenonModule = {.open_parquet = OpenParquet, ...};

#include <filesystem>
#include <string_view>

namespace tenon {

// The folder lib/tenon beside the program's own folder, in a build as in an installation. It holds the
// modules, and the libraries that are not the system's.
std::filesystem::path PrivateFolder();

namespace internal {
const void* LoadModuleInterface(std::string_view name, std::string_view needed_for);
}

// Loads a module for good, and returns its interface. If the module was not built, it throws an Error that
// says how to get it, in which `needed_for` follows "cannot": "read Parquet files". Thread-safe.
template <typename Interface>
const Interface& LoadModule(std::string_view name, std::string_view needed_for) {
  static const Interface& interface =
      *static_cast<const Interface*>(internal::LoadModuleInterface(name, needed_for));
  return interface;
}

}  // namespace tenon
