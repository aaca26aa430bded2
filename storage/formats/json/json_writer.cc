#include "storage/formats/json/json_writer.h"

#include "storage/text/declared_type.h"
#include "storage/text/json_text.h"
#include "storage/text/pig_text.h"

namespace tenon {

FormatWriter MakeJsonWriter(const WriteOptions& options, const Schema& schema) {
  if (!options.pig_schema)
    return {std::make_unique<JsonFormat>(schema, PrintDeclared, JsonFormat::Style::kAsRead)};
  return {std::make_unique<JsonFormat>(*options.pig_schema, PrintPigValue, JsonFormat::Style::kJsonStorage)};
}

}  // namespace tenon
