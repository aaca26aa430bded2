#include "storage/fs/path_claim.h"

#include <mutex>
#include <set>
#include <utility>

#include "storage/base/error.h"

namespace tenon {
namespace {

std::mutex claims_mutex;
std::set<std::string> claimed_places;

}  // namespace

PathClaim::PathClaim(std::string place, const std::string& path) : place_(std::move(place)) {
  const std::scoped_lock lock(claims_mutex);
  if (!claimed_places.insert(place_).second)
    throw Error("two outputs would be written to '{}'", path).Help("give each a file of its own");
}

PathClaim::~PathClaim() {
  const std::scoped_lock lock(claims_mutex);
  claimed_places.erase(place_);
}

}  // namespace tenon
