#include "storage/fs/listing_scope.h"

namespace tenon {
namespace {

thread_local RemoteFolders* known_folders = nullptr;

}  // namespace

ListingScope::ListingScope() : folders_(known_folders != nullptr ? known_folders : &own_) {
  known_folders = folders_;
}

ListingScope::~ListingScope() {
  if (known_folders == &own_) known_folders = nullptr;
}

}  // namespace tenon
