#pragma once

// Finds the columns that users name.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/data/type.h"

namespace tenon {

// Splits "a,b" at its commas. A name that holds a comma goes in double quotes, or has a \ before it.
std::vector<std::string> SplitColumnList(std::string_view list);

// `name` without the differences that users do not see or mean: letter case, Unicode form, spaces round it.
std::string LooseName(std::string_view name);

// Whether `column` is all digits, and so may be a position.
bool IsPosition(std::string_view column);

// Whether `column` could mean any column of `schema`.
bool HasColumn(const Schema& schema, std::string_view column);

// The column that `column` means: the one of that name, else of that position from 1, else the only one with
// the same LooseName. Throws an Error at `input` if there is none or more than one, or if a position is also
// another column's name.
uint32_t ResolveColumn(const Schema& schema, std::string_view column, std::string_view input);

// The same for each of `columns`, none of which may come twice.
std::vector<uint32_t> ResolveColumns(const Schema& schema, std::span<const std::string> columns,
                                     std::string_view input);

// For each column of `from`, the column of `to` with its name, or else the only one left with its LooseName.
std::vector<std::optional<uint32_t>> PairColumns(const Schema& from, const Schema& to);

// "id, name, city", safe for a terminal and cut short if there are many.
std::string ListColumns(const Schema& schema);

}  // namespace tenon
