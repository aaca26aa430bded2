#pragma once

#include <array>
#include <memory>
#include <vector>

#include "exec/diff/diff.h"

namespace tenon {

// One input of a diff that can be read twice, with the same rows each time.
struct RereadInput {
  std::array<SourcePtr, 2> readings;
  KeySpec key;
  std::vector<uint32_t> compared;  // Rows are equal if these columns are, in this order.
};

// What ChangedKeys holds for each bucket while it reads the inputs for the first time.
inline constexpr size_t kFingerprintBytes = sizeof(uint64_t);

// The rows of the old and the new input, without most of those whose key has the same rows on both sides. It
// counts those in `counts` as unchanged. More `buckets` leave out more. The old rows must be produced first.
std::array<SourcePtr, 2> ChangedKeys(Context& context, std::array<RereadInput, 2> inputs, size_t buckets,
                                     std::shared_ptr<DiffCounts> counts);

}  // namespace tenon
