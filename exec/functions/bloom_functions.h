#pragma once

// Pig's BuildBloom and Bloom. A filter has the bytes and the hashes of Hadoop's, so either program reads the
// other's.

#include <span>
#include <string_view>

#include "exec/functions/builtin.h"

namespace tenon {

std::span<const Builtin> BloomFunctions();

// Whether `name` is Bloom, whose option is the path of a stored filter.
bool IsBloom(std::string_view name);

}  // namespace tenon
