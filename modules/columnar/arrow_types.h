#pragma once

// Arrow's types as fields with exact types, and back.

#include <arrow/type.h>

#include <memory>

#include "storage/data/type.h"

namespace tenon::columnar {

// Values that nest more deeply are refused.
inline constexpr size_t kMaxNesting = 100;

Field IntegerField(std::string name, int32_t bits, bool is_signed);

// Throws an Error for a decimal of more than 76 digits, or with its point further away than that.
Field DecimalField(std::string name, int32_t precision, int32_t scale);

// A list of `element`, and a map of `key` and `value`.
Field ListField(std::string name, Field element);
Field MapField(std::string name, Field key, Field value);

Schema FieldsOf(const arrow::Schema& schema);

// `schema` has settled types. Without `dictionaries`, a column that was one has the type of its values.
std::shared_ptr<arrow::Schema> ArrowSchemaOf(const Schema& schema, bool dictionaries);

}  // namespace tenon::columnar
