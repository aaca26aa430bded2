#pragma once

// Small operations on lists of columns, which the front ends and all the passes share.

#include <optional>
#include <span>
#include <vector>

#include "exec/expr/expr.h"
#include "storage/key/key.h"

namespace tenon::plan {

inline constexpr uint32_t kNoColumn = UINT32_MAX;

// A bare reference to each column of `schema`, or to each of `columns`.
Exprs ColumnsOf(const Schema& schema);
Exprs ColumnsOf(const Schema& schema, std::span<const uint32_t> columns);

Schema FieldsAt(const Schema& schema, std::span<const uint32_t> columns);
Schema FieldsOf(const Exprs& exprs);
Schema Concatenated(Schema left, const Schema& right);

// The column that each of `exprs` is a bare reference to, or kNoColumn.
std::vector<uint32_t> BareColumns(const Exprs& exprs);

// The column of each part of `key`.
std::vector<uint32_t> KeyColumns(const KeySpec& key);

// The column of `schema` that `expr` is, but for its name.
std::optional<uint32_t> SameColumn(const Expr& expr, const Schema& schema);

// The column that prints as `expr` does: `expr` is that column, or a cast of it that changes none of its
// bytes.
std::optional<uint32_t> PrintedColumn(const Expr& expr);

}  // namespace tenon::plan
