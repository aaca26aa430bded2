#include "storage/data/unknown_types.h"

#include <utility>

namespace tenon {

void FillUnknownTypes(Field& field, const Field& known) {
  if (field.exact.kind == ExactType::Kind::kNull) {
    std::string name = std::move(field.name);
    field = known;
    field.name = std::move(name);
    field.exact.required = false;
  } else if (field.exact.kind == known.exact.kind && field.children.size() == known.children.size()) {
    for (size_t i = 0; i < field.children.size(); ++i) FillUnknownTypes(field.children[i], known.children[i]);
  }
}

}  // namespace tenon
