// Building tuples, bags and maps, and taking them apart.

#include <algorithm>
#include <set>

#include "exec/expr/operators.h"
#include "exec/expr/row_kernel.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

// The field of a value that goes inside a tuple or a bag. A null constant becomes a bytearray there.
Field Inner(const ExprPtr& item) {
  Field field = item->field();
  if (field.type == Type::kNull) field.type = Type::kBytes;
  return field;
}

// Keeps what `field` has in common with `other`, with no cast: where they differ, it becomes untyped.
void KeepShared(Field& field, const Field& other) {
  if (field.type == Type::kNull) field = other;
  if (other.type == Type::kNull) return;
  if (field.type != other.type) field = {.name = field.name};
  ShareExactType(field, other);
  field.was_date = field.was_date && other.was_date;
  if (field.children.size() != other.children.size()) field.children.clear();
  for (size_t i = 0; i < field.children.size(); ++i) KeepShared(field.children[i], other.children[i]);
}

// A name that repeats an earlier one is dropped.
Field TupleField(const Exprs& items) {
  Field tuple{.type = Type::kTuple};
  std::set<std::string_view> names;
  for (const ExprPtr& item : items) {
    Field& field = tuple.children.emplace_back(Inner(item));
    if (!names.insert(item->field().name).second) field.name.clear();
  }
  return tuple;
}

// Items that are not tuples are wrapped in one.
Field BagField(const Exprs& items) {
  Field bag{.type = Type::kNull};
  for (const ExprPtr& item : items) {
    if (item->type() == Type::kNull) continue;
    KeepShared(bag, item->type() == Type::kTuple ? item->field() : TupleField({Renamed(item, "")}));
  }
  return {.type = Type::kBag, .children = std::move(bag.children)};
}

Field MapField(Field values) {
  if (IsUntyped(values.type)) return {.type = Type::kMap};
  values.name.clear();
  return {.type = Type::kMap, .children = {std::move(values)}};
}

void PackTuples(const Batch& arguments, Value* out, Workspace& work) {
  for (size_t row = 0; row < arguments.rows; ++row) {
    size_t size = 0;
    for (const Value* column : arguments.columns) size += PackedSize(column[row]);
    char* const start = work.arena().Allocate(size);
    out[row] = Value::OfBytes(Type::kTuple, {start, PackRow(start, arguments, row)});
  }
}

Value BagOfItems(Arguments in) {
  for (size_t i = 0; i < in.size(); ++i) {
    if (in[i].type() == Type::kTuple) {
      in.work.bag.Add(in.text(i));
    } else {
      in.work.AddToBag(in[i]);
    }
  }
  return in.work.TakeBag();
}

// Java prints a null key as "null".
Value MapKey(Value key, Arena& arena) {
  if (IsNested(key.type())) throw Error("a map's key must be a chararray, not a {}", TypeName(key.type()));
  if (IsString(key.type())) return Value::Text(key.bytes());
  return Value::Text(key.is_null() ? "null" : arena.Copy(PigText(key)));
}

Value MapOfItems(Arguments in) {
  for (size_t i = 0; i < in.size(); ++i)
    in.work.keys_and_values.push_back(i % 2 == 0 ? MapKey(in[i], in.work.arena()) : in[i]);
  return in.work.TakeMap();
}

Value MapOfPairs(Arguments in) {
  Workspace& work = in.work;
  size_t bytes = 0;
  BagReader reader(in[0]);
  for (Value tuple; reader.Next(tuple);) {
    work.CheckSize(bytes += tuple.bytes().size() + 2 * sizeof(Value));
    const PackedValues pair(reader.spilled() ? work.arena().Copy(tuple.bytes()) : tuple.bytes());
    if (pair.Count() != 2)
      throw Error("TOMAP needs a bag of pairs, but a tuple has {}", FormatCount(pair.Count(), "field"));
    work.keys_and_values.insert(work.keys_and_values.end(), {MapKey(pair.At(0), work.arena()), pair.At(1)});
  }
  return work.TakeMap();
}

Value ValueForKey(Arguments in) {
  const std::string_view map = in.text(0);
  for (const char* at = map.data(); at != map.data() + map.size();) {
    const Value key = Unpack(at);
    const Value value = Unpack(at);
    if (SameBytes(key.bytes(), in.text(1))) return value;
  }
  return {};
}

// Adds those fields of a tuple's bytes to the tuple being built.
void PickFields(std::string_view tuple, std::span<const uint32_t> positions, Workspace& work) {
  for (const uint32_t position : positions) work.AddToTuple(PackedValues(tuple).At(position));
}

// This goes by the cell's own type, since an untyped field may hold a tuple, a bag, or the text of either.
Value Projected(Value value, std::span<const uint32_t> positions, bool several, Workspace& work) {
  if (IsString(value.type())) {
    value = ParsePigValue(value.bytes(), {.type = value.bytes().starts_with('{') ? Type::kBag : Type::kTuple},
                          work.zone(), work.arena());
  }
  if (value.type() == Type::kBag) {
    BagReader reader(value);
    for (Value tuple; reader.Next(tuple);) {
      PickFields(tuple.bytes(), positions, work);
      work.MoveTupleToBag();
    }
    return work.TakeBag();
  }
  const std::string_view fields = value.type() == Type::kTuple ? value.bytes() : std::string_view();
  if (!several) return PackedValues(fields).At(positions[0]);
  PickFields(fields, positions, work);
  return work.TakeTuple();
}

// numbers: whether several fields of a tuple are wanted, as a tuple.
void ProjectColumn(const Batch& arguments, Value* out, Workspace& work) {
  const std::span<const uint32_t> positions = work.spec().positions;
  const bool several = work.spec().numbers[0] != 0;
  for (const Value cell : arguments.column(0)) *out++ = Projected(cell, positions, several, work);
}

const Function kProject("project", Running<ProjectColumn>, {.projects = true});
const Function kLookup("look up", Running<Strict<ValueForKey>>);
const Function kToTuple("TOTUPLE", Running<PackTuples>);
const Function kToBag("TOBAG", Running<WithNulls<BagOfItems>>);
const Function kToMap("TOMAP", Running<WithNulls<MapOfItems>>);
const Function kPairsToMap("TOMAP of pairs", Running<Strict<MapOfPairs>>);

Field ProjectedField(const Field& whole, std::span<const uint32_t> positions) {
  Schema picked;
  for (const uint32_t position : positions) {
    if (!whole.children.empty() && position >= whole.children.size())
      throw Error("there is no ${} in {}", position, DescribeType(whole)).Help("positions count from $0");
    picked.push_back(whole.children.empty() ? Field() : whole.children[position]);
  }
  if (whole.type == Type::kBag) return {.type = Type::kBag, .children = std::move(picked)};
  if (picked.size() == 1) return picked[0];
  if (whole.type != Type::kTuple) return {};
  std::string name = whole.name;
  for (const Field& field : picked) {
    if (!name.empty() && !field.name.empty()) name += "_" + field.name;
  }
  return {.name = name == whole.name ? "" : name, .type = Type::kTuple, .children = std::move(picked)};
}

}  // namespace

ExprPtr NestedLiteral(Type type, const Exprs& items) {
  Arena arena;
  std::vector<Value> values;
  for (const ExprPtr& item : items) {
    TENON_CHECK(item->constant().has_value());
    const Value value = *item->constant();
    values.push_back(type == Type::kMap && values.size() % 2 == 0 ? MapKey(value, arena) : value);
  }
  if (type == Type::kMap) return Expr::Constant(MakePigMap(values, arena));
  if (type == Type::kTuple) return Expr::Constant(MakeNested(type, values, arena), TupleField(items));
  BagBuilder bag;
  for (const Value& value : values)
    bag.Add((value.type() == Type::kTuple ? value : MakeNested(Type::kTuple, {&value, 1}, arena)).bytes());
  return Expr::Constant(bag.Finish(arena), BagField(items));
}

ExprPtr Project(const ExprPtr& value, std::vector<uint32_t> positions) {
  const Field& whole = value->field();
  if (whole.type != Type::kTuple && whole.type != Type::kBag && !IsUntyped(whole.type)) {
    throw Error("{} is of type {}, which has no fields", Printable(value->Describe()), DescribeType(whole))
        .Help("'.' takes fields from a tuple or a bag, and '#' a value from a map");
  }
  Field result = ProjectedField(whole, positions);
  std::string list;
  for (const uint32_t position : positions) {
    const bool named = !whole.children.empty() && !whole.children[position].name.empty();
    list +=
        (list.empty() ? "" : ", ") + (named ? whole.children[position].name : fmt::format("${}", position));
  }
  const bool several = positions.size() > 1 && whole.type != Type::kBag;
  return Expr::Call({.function = &kProject,
                     .label = positions.size() > 1 ? "{}.(" + list + ")" : "{}." + list,
                     .numbers = {several ? 1 : 0},
                     .positions = std::move(positions)},
                    {value}, std::move(result));
}

ExprPtr Lookup(const ExprPtr& map, std::string_view key) {
  if (map->type() != Type::kMap && !IsUntyped(map->type()))
    throw Error("'#' needs a map, but {} is of type {}", Printable(map->Describe()),
                DescribeType(map->field()));
  Field result = map->field().children.empty() ? Field() : map->field().children[0];
  result.name.clear();
  return Expr::Call({&kLookup, "{}#{}"}, {Cast(map, Type::kMap), Expr::Constant(Value::Text(key))},
                    std::move(result));
}

ExprPtr ToTuple(Exprs fields) {
  Field result = TupleField(fields);
  return Expr::Call(kToTuple, std::move(fields), std::move(result));
}

ExprPtr ToBag(Exprs items) {
  Field result = BagField(items);
  return Expr::Call(kToBag, std::move(items), std::move(result));
}

ExprPtr ToMap(Exprs keys_and_values) {
  if (keys_and_values.size() == 1) {
    const ExprPtr& bag = keys_and_values[0];
    const Schema& pair = bag->field().children;
    if (bag->type() == Type::kBytes || (bag->type() == Type::kBag && (pair.empty() || pair.size() == 2)))
      return Expr::Call({&kPairsToMap, "TOMAP"}, {Cast(bag, Type::kBag)},
                        MapField(pair.empty() ? Field() : pair[1]));
  }
  if (keys_and_values.size() % 2 != 0)
    throw Error("TOMAP needs keys and values in turn, or one bag of pairs")
        .Help("write TOMAP('a', x, 'b', y)");
  Field values{.type = Type::kNull};
  for (size_t i = 1; i < keys_and_values.size(); i += 2) KeepShared(values, keys_and_values[i]->field());
  return Expr::Call(kToMap, std::move(keys_and_values), MapField(std::move(values)));
}

}  // namespace tenon
