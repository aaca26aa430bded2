# All are Debian's packages: `./dev deps` installs them.
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)  # A conda environment on the PATH must not supply any of them.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(RocksDB 7.8 CONFIG REQUIRED)
find_package(zstd CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
find_package(LibLZMA REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(xlsxwriter REQUIRED IMPORTED_TARGET xlsxwriter)

# The shared RocksDB brings a gflags that clashes with Arrow's, and doubles the time to start. The static one needs no
# gflags, though its CMake target names it.
add_library(rocksdb_static INTERFACE)
target_link_libraries(rocksdb_static INTERFACE $<TARGET_FILE:RocksDB::rocksdb> snappy lz4)
target_include_directories(rocksdb_static INTERFACE $<TARGET_PROPERTY:RocksDB::rocksdb,INTERFACE_INCLUDE_DIRECTORIES>)
unset(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH)

if(RocksDB_VERSION VERSION_GREATER_EQUAL 11.1 AND RocksDB_VERSION VERSION_LESS 11.6)
  message(FATAL_ERROR "In RocksDB 11.1 to 11.5, closing a read-only database can delete a writer's live files.")
endif()
