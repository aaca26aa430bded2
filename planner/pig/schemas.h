#pragma once

// Pig's rules for the names in a schema.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "planner/pig/script.h"
#include "storage/data/type.h"

namespace tenon::pig {

// Whether `name` is `suffix`, or ends in `::suffix`.
bool AnswersTo(std::string_view name, std::string_view suffix);

// The field of exactly that name, else the one that answers to it. Throws if several do.
std::optional<uint32_t> FindField(const Schema& schema, const Word& name);

// A name for each field that has one: without its prefixes, where that is unambiguous.
std::vector<std::string> FieldNames(const Schema& schema);

// Appends `fields` as `prefix::name`.
void AppendPrefixed(Schema& to, const Schema& fields, std::string_view prefix);

// What `actual` becomes under AS: a name or a type that `declared` leaves out is kept, at every level.
Field Declare(const Field& actual, const Field& declared);

// The number of fields, inner ones included. Throws if the schema is past the limits on width and depth.
size_t CheckSize(const Schema& schema, const Location& at);

// As DESCRIBE prints it: {k: int,b: {(n: long)}}.
std::string DescribeSchema(const Schema& schema);

}  // namespace tenon::pig
