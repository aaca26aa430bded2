#pragma once

// How Pig's comparison operators order values.

#include <bit>
#include <cmath>

#include "storage/data/value.h"

namespace tenon {

// A number that orders as Double.compare does: -0.0 below 0.0, and every NaN alike and above all else.
inline int64_t RealOrder(double real) {
  const int64_t bits = std::isnan(real) ? INT64_MAX : std::bit_cast<int64_t>(real);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

// Below, at or above zero. Null is least, and values of different types go by their types, except that
// bytearray and chararray are one. Maps and bags are equal whatever the order of their members.
int CompareValues(Value a, Value b);

}  // namespace tenon
