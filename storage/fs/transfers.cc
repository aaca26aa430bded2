#include "storage/fs/transfers.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "storage/base/bytes.h"

namespace tenon {
namespace {

struct Transfers {
  size_t cache_bytes = 32 * kMiB;
  std::string folder = "/var/tmp";
  std::atomic<bool> has_cache = false;
  std::atomic<size_t> library_bytes = 0;
};

Transfers& TheTransfers() {
  static Transfers transfers;
  return transfers;
}

}  // namespace

void ConfigureTransfers(size_t memory_bytes, std::string temp_folder) {
  constexpr size_t kSpokenForBytes = 64 * kMiB;  // The program and the libraries take this much of any limit.
  const size_t spare_bytes = memory_bytes - std::min(memory_bytes, kSpokenForBytes);
  TheTransfers().cache_bytes = std::clamp(spare_bytes / 8, 4 * kMiB, 128 * kMiB);
  TheTransfers().folder = std::move(temp_folder);
}

const std::string& TransferFolder() { return TheTransfers().folder; }

const RangeCache& TransferCache() {
  static const RangeCache kCache(TheTransfers().cache_bytes);
  TheTransfers().has_cache = true;
  return kCache;
}

void DeclareTransferLibrary(size_t bytes) {
  std::atomic<size_t>& most = TheTransfers().library_bytes;
  most = std::max<size_t>(most, bytes);
}

size_t TransferBytes() {
  const Transfers& transfers = TheTransfers();
  return transfers.library_bytes + (transfers.has_cache ? transfers.cache_bytes : 0);
}

}  // namespace tenon
