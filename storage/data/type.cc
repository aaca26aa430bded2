#include "storage/data/type.h"

#include <algorithm>
#include <tuple>

namespace tenon {

static_assert(std::ranges::all_of(kTypeTraits,
                                  [](const TypeTraits& traits) {
                                    return &traits == &kTypeTraits[static_cast<size_t>(traits.type)];
                                  }),
              "the traits must be listed in the order of the types' numbers");

std::string_view TypeName(Type type) { return kTypeTraits.at(static_cast<size_t>(type)).name; }

bool SameShape(const Field& a, const Field& b) {
  const bool named = a.exact.kind != ExactType::Kind::kList && a.exact.kind != ExactType::Kind::kMap;
  return a.type == b.type && (!IsNested(a.type) || a.exact.kind == b.exact.kind) &&
         std::ranges::equal(a.children, b.children, [&](const Field& x, const Field& y) {
           return (!named || x.name == y.name) && SameShape(x, y);
         });
}

void WidenDictionaries(Field& field) {
  uint8_t& bits = field.exact.dictionary_bits;
  if (bits > 0) bits = std::max<uint8_t>(bits, 32);
  for (Field& child : field.children) WidenDictionaries(child);
}

void ShareExactType(Field& field, const Field& other) {
  using enum ExactType::Kind;
  ExactType& exact = field.exact;
  // A column of only nulls goes with any type.
  if (other.exact.kind == kNull || (exact.kind == kNull && field.type == other.type)) {
    if (other.exact.kind != kNull) exact = other.exact;
    exact.required = false;
    return;
  }
  const bool same_shape = field.type == other.type && field.children.size() == other.children.size();
  for (size_t i = 0; i < field.children.size(); ++i)
    ShareExactType(field.children[i], same_shape ? other.children[i] : Field());
  if (same_shape && exact == other.exact) return WidenDictionaries(field);

  const bool same_kind = same_shape && exact.kind == other.exact.kind;
  if (same_kind && std::tie(exact.size, exact.scale, exact.detail) ==
                       std::tie(other.exact.size, other.exact.scale, other.exact.detail)) {
    exact = {exact.kind, exact.size, exact.scale, exact.detail};
  } else if (same_kind && (exact.kind == kTimeOfDay || exact.kind == kDuration || exact.kind == kInterval)) {
    exact = {exact.kind, 0, std::max(exact.scale, other.exact.scale), exact.detail};
  } else if (same_kind && (exact.kind == kBinary || IsNested(field.type))) {
    exact = {exact.kind};
  } else {
    const bool plain = field.type == Type::kText || !(HoldsBytes(field.type) || IsTime(field.type));
    exact = {exact && other.exact && plain ? kPlain : kNone};
  }
}

}  // namespace tenon
