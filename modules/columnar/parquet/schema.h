#pragma once

// Parquet's schemas as fields with exact types, and back.
//
// Parquet keeps a nested value in its leaves, each of which is a column of entries. An entry's definition
// level says how far down its path the value is present, and its repetition level at which list on that path
// it starts a new element; 0 starts a row.

#include <arrow/util/key_value_metadata.h>
#include <parquet/schema.h>

#include <memory>
#include <vector>

#include "storage/data/type.h"

namespace tenon::columnar {

// The entry of a file's metadata in which Arrow keeps its own schema.
inline constexpr std::string_view kArrowSchemaKey = "ARROW:schema";

// Where the values of a field lie among the leaves and the levels.
struct Levels {
  // An entry with at least this definition level belongs to a value that is not null. In a list or a map, one
  // with more belongs to an element.
  int16_t defined = 0;

  // The repetition level of every element but the first, in a list or a map.
  int16_t repeated = 0;

  int first_leaf = 0;
  int end_leaf = 0;

  // A struct has one for each field, a list one for its element, and a map one each for its key and its
  // value.
  std::vector<Levels> children = {};
};

struct ParquetColumns {
  Schema fields;
  std::vector<Levels> levels;  // of each field
};

// Takes the layouts of lists and maps that older writers used too. `metadata` may be null; if it has Arrow's
// schema, the fields get what only that can say, such as the name of a time zone.
ParquetColumns ColumnsOf(const parquet::SchemaDescriptor& schema,
                         const std::shared_ptr<const arrow::KeyValueMetadata>& metadata);

// Changes settled types that Parquet lacks to ones that hold the same values.
void FitToParquet(Field& field);

// These two take fields that FitToParquet has seen.
parquet::schema::NodePtr ParquetSchemaOf(const Schema& fields);
std::shared_ptr<arrow::KeyValueMetadata> ArrowMetadataOf(const Schema& fields);

// The field of each leaf, in order. They point into `fields`.
std::vector<const Field*> LeavesOf(const Schema& fields);

}  // namespace tenon::columnar
