#include "exec/exchange/portable_value.h"

#include <string>
#include <vector>

#include "storage/data/packed.h"
#include "storage/spill/bag.h"

namespace tenon {
namespace {

void ForEachMember(Value nested, FunctionRef<void(Value)> visit) {
  if (nested.type() != Type::kBag) {
    for (const Value member : PackedValues(nested.bytes())) visit(member);
    return;
  }
  BagReader reader(nested);
  for (Value tuple; reader.Next(tuple);) visit(tuple);
}

}  // namespace

bool HoldsSpilledBag(Value value) {
  if (!IsNested(value.type())) return false;
  if (value.type() == Type::kBag && BagReader(value).spilled()) return true;
  bool holds = false;
  ForEachMember(value, [&](Value member) { holds = holds || HoldsSpilledBag(member); });
  return holds;
}

void WriteTokens(Value value, FunctionRef<void(std::string_view token)> write) {
  if (!HoldsSpilledBag(value)) {
    std::string token(1, static_cast<char>(Type::kNull));
    AppendPacked(token, value);
    write(token);
    return;
  }
  std::array<char, 1 + kMaxVarintBytes> token = {static_cast<char>(value.type())};
  const uint64_t count = value.type() == Type::kBag ? BagSize(value) : PackedValues(value.bytes()).Count();
  write({token.data(), PutVarint(token.data() + 1, count)});
  ForEachMember(value, [&](Value member) { WriteTokens(member, write); });
}

Value ReadTokens(FunctionRef<std::string_view()> next, Context& context, Arena& arena) {
  const std::string_view token = next();
  const auto type = static_cast<Type>(token[0]);
  const char* rest = token.data() + 1;
  if (type == Type::kNull) return Retain(Unpack(rest), arena);

  Arena own;
  const uint64_t count = TakeVarint(rest);
  if (type != Type::kBag) {
    std::vector<Value> members;
    while (members.size() < count) members.push_back(ReadTokens(next, context, own));
    return MakeNested(type, members, arena);
  }
  BagBuilder bag(context.spill(), context.settings().inline_bag_bytes);
  for (uint64_t i = 0; i < count; ++i) {
    bag.Add(ReadTokens(next, context, own).bytes());
    own.Reset();
  }
  return bag.Finish(arena);
}

}  // namespace tenon
