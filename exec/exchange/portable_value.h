#pragma once

// A large bag is a handle to a spill file (storage/spill/bag.h), which means nothing in another process. A
// value that holds such a bag, at any depth, travels as a series of tokens instead. No token is larger than
// a tuple, so neither side holds the bag in memory.
//
//   value := token(00 packed_value)                   if it holds no handle
//          | token(type varint(count)) value*         a tuple, a map or a bag, and then its members

#include <string_view>

#include "exec/runtime/context.h"
#include "storage/base/function_ref.h"
#include "storage/data/buffer.h"

namespace tenon {

bool HoldsSpilledBag(Value value);

void WriteTokens(Value value, FunctionRef<void(std::string_view token)> write);

// The value, with its bytes in `arena` and its large bags in the job's spill file. Each token that `next`
// gives must last until its next call.
Value ReadTokens(FunctionRef<std::string_view()> next, Context& context, Arena& arena);

}  // namespace tenon
