#include "exec/sink/append_types.h"

#include <algorithm>

#include "storage/data/unknown_types.h"

namespace tenon {
namespace {

// Whether the old values of a column come out the same, in a wider type, if its exact type is given up.
bool WidensHarmlessly(const Field& field) {
  using enum ExactType::Kind;
  const ExactType::Kind kind = field.exact.kind;
  return kind == kNone || kind == kPlain || kind == kNull ||
         (IsNumber(field.type) && !HoldsBytes(field.type));
}

// Makes the exact type of `field` true of `added` too, which has the same shape. It returns false if that
// would change how the old values come out: then no more than the precision of a decimal has grown.
bool Widen(Field& field, const Field& added) {
  using enum ExactType::Kind;
  constexpr int32_t kMostDecimalDigits = 76;
  ExactType& exact = field.exact;
  WidenDictionaries(field);
  // A plain type is true of any values that have the column's Type.
  if (!added.exact && exact.kind == kPlain) return true;
  if (exact.kind == kDecimal && added.exact.kind == kDecimal) {
    exact.size = std::clamp(added.exact.size - added.exact.scale + exact.scale, exact.size,
                            std::max(exact.size, kMostDecimalDigits));
    exact.required &= added.exact.required;
    if (exact.scale == added.exact.scale) return true;
  }
  Field shared = field;
  ShareExactType(shared, added);
  if (shared.exact.kind != exact.kind && !WidensHarmlessly(field)) return false;
  exact = shared.exact;
  for (size_t i = 0; i < field.children.size(); ++i) {
    if (!Widen(field.children[i], added.children[i])) return false;
  }
  return true;
}

}  // namespace

Admission AdmitValues(Field& field, Field added) {
  using enum ExactType::Kind;
  if (added.type == Type::kNull || added.exact.kind == kNull) return Admission::kAsTheyAre;
  FillUnknownTypes(added, field);
  // Text, or a list of no known type, can give any nested column its empty values.
  const bool untyped_list = added.exact.kind == kList && added.children[0].exact.kind == kNull;
  if (IsNested(field.type) && (IsString(added.type) || (untyped_list && !SameShape(field, added))))
    return Admission::kIfEachFits;
  if (!SameShape(field, added)) return Admission::kRefused;
  if (Widen(field, added)) return Admission::kAsTheyAre;
  return IsNested(field.type) ? Admission::kRefused : Admission::kIfEachFits;
}

}  // namespace tenon
