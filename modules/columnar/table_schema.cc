#include "modules/columnar/table_schema.h"

#include <algorithm>

#include "modules/columnar/cells.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/unknown_types.h"
#include "storage/text/column_names.h"
#include "storage/text/timestamp.h"

namespace tenon::columnar {
namespace {

std::string DescribedType(const Field& field) {
  if (IsBinary(field)) return "binary";
  if (field.exact.kind == Kind::kDuration) return "duration";
  if (!IsNested(field.type)) return std::string(DeclaredTypeName(field.type));
  const Kind kind = field.exact.kind;
  std::string parts;
  for (const Field& child : field.children) {
    parts += parts.empty() ? "" : ", ";
    if (kind != Kind::kList && kind != Kind::kMap) parts += Printable(child.name) + ": ";
    parts += DescribedType(child);
  }
  return fmt::format("{}({})",
                     kind == Kind::kMap         ? "map"
                     : field.type == Type::kBag ? "list"
                                                : "struct",
                     parts);
}

// Whether every value of `narrow` is one of `wide` too.
bool Widens(Type narrow, Type wide) {
  if (IsNumber(narrow) && IsNumber(wide)) {
    const bool same_family =
        HoldsReal(narrow) == HoldsReal(wide) || (narrow == Type::kInt && wide == Type::kDouble);
    return same_family && NumberRank(narrow) < NumberRank(wide);
  }
  return IsTime(narrow) && IsTime(wide) && HasZone(narrow) == HasZone(wide) &&
         FractionDigits(narrow) < FractionDigits(wide);
}

// Makes `column` fit the values of `other` too, if a type does.
bool Reconcile(Field& column, Field other) {
  FillUnknownTypes(column, other);
  FillUnknownTypes(other, column);
  if ((column.exact.kind == Kind::kDuration) != (other.exact.kind == Kind::kDuration)) return false;
  if (SameShape(column, other)) {
    ShareExactType(column, other);
    return true;
  }
  if (Widens(column.type, other.type)) column.type = other.type;
  if (column.type != other.type && !Widens(other.type, column.type)) return false;
  if (IsNested(column.type)) return false;
  column.exact = {HoldsBytes(column.type) || IsTime(column.type) ? Kind::kNone : Kind::kPlain};
  return true;
}

}  // namespace

void TableSchema::Add(const std::string& path, const Schema& file) {
  if (file.empty()) throw Error("the file has no columns").At(path);
  if (!first_path_) {
    first_path_ = path;
    schema_ = file;
    clashes_.resize(file.size());
    return;
  }
  const std::vector<std::optional<uint32_t>> places = PlacesIn(file, schema_);
  if (!options_.union_columns &&
      (file.size() != schema_.size() || std::ranges::count(places, std::optional<uint32_t>()) > 0)) {
    throw Error("its columns are not those of '{}'", Printable(*first_path_))
        .At(path)
        .Note("that has: {}", ListColumns(schema_))
        .Note("this has: {}", ListColumns(file))
        .Help("add --union-columns to leave the missing values empty");
  }
  std::vector<bool> paired(file.size());
  for (size_t column = 0; const std::optional<uint32_t> place : places) {
    if (place) paired[*place] = true;
    if (place && !Reconcile(schema_[column], file[*place]) && !clashes_[column])
      clashes_[column] = {path, DescribedType(file[*place])};
    ++column;
  }
  for (size_t place = 0; place < file.size(); ++place) {
    if (!paired[place]) schema_.push_back(file[place]);
  }
  clashes_.resize(schema_.size());
}

Schema TableSchema::Finish(const std::string& input) && {
  const auto declared_by = [&](const ReadOptions& options) {
    Schema columns;
    for (const Field& field : schema_) columns.push_back({field.name, Type::kNull});
    DeclareTypes(options, input, columns);
    return columns;
  };
  const Schema declared = declared_by(options_);
  const Schema by_user = declared_by({.shared_types = options_.shared_types, .types = options_.types});
  for (size_t i = 0; i < schema_.size(); ++i) {
    Field& field = schema_[i];
    const Type type = declared[i].type;
    if (const std::optional<Clash>& clash = clashes_[i]; clash && (type == Type::kNull || IsNested(type))) {
      throw Error("column '{}' is of type {} here, but {} in the files before", Printable(field.name),
                  clash->type, DescribedType(field))
          .At(clash->path)
          .Help("{}", ForInput(options_.flag_prefix,
                               fmt::format("add --types '{}:text', or another type that all its values fit",
                                           Printable(field.name))));
    }
    // Nulls fit a relation's column as they are.
    if (type == Type::kNull || (field.exact.kind == Kind::kNull && by_user[i].type == Type::kNull)) continue;
    if (type != field.type || clashes_[i] ||
        (by_user[i].type == Type::kText && field.exact.kind != Kind::kPlain))
      field = {.name = field.name, .type = type, .exact = {type == Type::kText ? Kind::kPlain : Kind::kNone}};
  }
  return std::move(schema_);
}

std::vector<std::optional<uint32_t>> PlacesIn(const Schema& file, const Schema& table) {
  if (!std::ranges::equal(file, table, {}, &Field::name, &Field::name)) return PairColumns(table, file);
  const std::vector<uint32_t> places = FirstColumns(file.size());
  return {places.begin(), places.end()};
}

}  // namespace tenon::columnar
