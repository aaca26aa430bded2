#pragma once

// The rules for the type of a stored column to which rows are added.

#include <cstdint>

#include "storage/data/type.h"

namespace tenon {

enum class Admission : uint8_t {
  kRefused,
  kAsTheyAre,
  kIfEachFits,  // The column keeps its exact type, against which each new value must be checked.
};

// Decides whether the stored column `field` can take the values of `added`, and widens its exact type as far
// as they need and its old values allow.
Admission AdmitValues(Field& field, Field added);

}  // namespace tenon
