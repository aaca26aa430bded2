#include "exec/expr/order.h"

#include "exec/expr/big_number.h"
#include "storage/base/bytes.h"
#include "storage/key/key.h"

namespace tenon {
namespace {

template <typename T>
int Order(T a, T b) {
  return a < b ? -1 : b < a ? 1 : 0;
}

}  // namespace

int CompareValues(Value a, Value b) {
  const Type type = a.type();
  if (IsString(type) && IsString(b.type())) return CompareBytes(a.bytes(), b.bytes());
  if (type != b.type() || a.is_null()) return Order(type, b.type());
  if (HoldsInteger(type)) return Order(a.integer(), b.integer());
  if (HoldsReal(type)) return Order(RealOrder(a.real()), RealOrder(b.real()));
  if (a.bytes() == b.bytes()) return 0;
  if (!IsNested(type)) return BigOf(a).Compare(BigOf(b));
  const KeySpec spec = {{.type = type}};
  return EncodeKey(spec, {&a, 1}).compare(EncodeKey(spec, {&b, 1}));
}

}  // namespace tenon
