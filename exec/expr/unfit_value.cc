#include "exec/expr/unfit_value.h"

#include "storage/base/words.h"
#include "storage/text/declared_type.h"

namespace tenon {
namespace {

constexpr uint32_t kSeveralColumns = UINT32_MAX;

}  // namespace

ExprPtr RefusingCall(CallSpec spec, Exprs arguments, Type result) {
  for (const ExprPtr& argument : arguments) {
    const bool text = IsString(argument->type());
    const std::vector<uint32_t> columns = text ? ColumnsRead({&argument, 1}) : std::vector<uint32_t>();
    spec.options.push_back(text && argument->reads_columns() ? argument->Describe() : "");
    spec.positions.push_back(columns.size() == 1 ? columns[0] : kSeveralColumns);
  }
  return Expr::Call(std::move(spec), std::move(arguments), {.type = result});
}

std::string_view WithoutRemedy(std::string_view cause) { return cause.substr(0, cause.find(';')); }

void RefuseArgument(const CallSpec& spec, size_t argument, std::string_view value, Type type,
                    const char* cause) {
  const std::string subject = Printable(spec.options[argument]);
  const uint32_t column = spec.positions[argument];
  Error error("'{}'{} is not a {}{}{}", Printable(value, 60), subject.empty() ? "" : " in '" + subject + "'",
              type == Type::kBigDecimal ? "number" : fmt::format("valid {}", DeclaredTypeName(type)),
              cause == nullptr ? "" : ": ", cause == nullptr ? "" : WithoutRemedy(cause));
  if (!subject.empty() && type == Type::kBigDecimal && FitsSomeSpelling(type, value)) {
    error = std::move(error).Help(
        "to read numbers that are written so, declare their column: --types COLUMN:decimal");
  } else if (!subject.empty()) {
    error = std::move(error).Help(
        "if it stands for no value, write nullif(COLUMN, '{}'); for another way of writing values, declare "
        "the column with --types",
        Printable(value, 60));
  }
  throw UnfitValue(std::move(error), {std::string(value), type,
                                      column == kSeveralColumns ? std::nullopt : std::optional(column)});
}

}  // namespace tenon
