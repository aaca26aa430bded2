#include "planner/pig/endpoints.h"

#include <algorithm>
#include <iterator>

#include "exec/expr/operators.h"
#include "exec/functions/piggybank_functions.h"
#include "exec/sink/load_sink.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "planner/pig/binder.h"
#include "planner/pig/load_functions.h"
#include "planner/pig/schemas.h"
#include "planner/pig/store_functions.h"
#include "planner/pig/tenon_storage.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/fs/file_system.h"
#include "storage/fs/listing_scope.h"

namespace tenon::pig {
namespace {

constexpr std::string_view kTenonStorage = "TenonStorage";

Relation AsItIs(const plan::NodePtr& scan) { return {scan, scan->schema()}; }

// A tuple of the groups of each line in which `pattern` is found.
Relation Matched(const plan::NodePtr& lines, const std::string& pattern) {
  const plan::NodePtr groups =
      plan::Project(lines, {GroupsOfLine(Expr::Column(lines->schema(), 0), pattern)});
  return {plan::Filter(groups, Not(IsNull(Expr::Column(groups->schema(), 0)))), std::nullopt};
}

// The columns of `scan` at `positions`, and nulls for kNoColumn.
Relation Picked(const plan::NodePtr& scan, const std::vector<uint32_t>& positions) {
  Exprs columns;
  for (const uint32_t position : positions)
    columns.push_back(position == plan::kNoColumn ? Expr::Constant({}, {})
                                                  : Expr::Column(scan->schema(), position));
  return Computed(scan, columns);
}

// The delimiter of a PigStorage that does nothing but split lines at it.
std::optional<char> PlainDelimiter(const FunctionSpec& function) {
  const std::vector<std::string>& arguments = function.arguments;
  if (function.name.text != "PigStorage" || arguments.size() > 1) return std::nullopt;
  if (arguments.empty()) return '\t';
  return arguments[0].size() == 1 ? std::optional(arguments[0][0]) : std::nullopt;
}

bool IsPipe(const std::string& path) {
  return path == "/dev/stdin" ? FileKindAt(path) != FileInfo::Kind::kFile
                              : FileKindAt(path) == FileInfo::Kind::kPipe;
}

StoreRequest RequestFor(const std::string& path, const FunctionSpec& function, const Relation& relation) {
  return {{function.name.text, function.arguments},
          path,
          relation.schema,
          relation.reduced,
          relation.delimiter.has_value()};
}

}  // namespace

Endpoint::Endpoint(Use use, const Word& path, FunctionSpec function, const Paths& paths, RelationStore& store)
    : path_(path),
      function_(std::move(function)),
      paths_(&paths),
      store_(&store),
      in_store_(function_.name.text == kTenonStorage) {
  if (in_store_) {
    local_ = {path.text.substr(path.text.starts_with('@') ? 1 : 0)};
    places_ = {Paths::Place(store.folder()) + "/@" + local_[0]};
    return;
  }
  if (SameIgnoringAsciiCase(function_.name.text, kTenonStorage)) {
    throw function_.name.at.Fail("there is no function '{}'", function_.name.text)
        .Help("did you mean '{}'?", kTenonStorage);
  }
  const std::string trimmed(TrimBlanks(path.text));
  for (const std::string& one : use == Use::kLoad ? SplitLocations(trimmed) : std::vector{trimmed}) {
    local_.push_back(paths.Local({one, path.at}));
    places_.push_back(local_.back() == "-" ? "/dev/stdin" : Paths::Place(local_.back()));
  }
}

Relation Endpoint::LoadFiles(const std::optional<Schema>& as, const std::string& record_delimiter,
                             const Settings& settings, plan::NodePtr& scan) const {
  BoundLoad load =
      BindLoad({{function_.name.text, function_.arguments}, local_, as, record_delimiter, settings});
  if (std::optional<std::string>& rejects = load.table.rejects_path) {
    rejects = paths_->Local({*rejects, function_.name.at});
    if (Paths::AnyOverlap({Paths::Place(*rejects)}, places_))
      throw Error("--rejects would write '{}', which this LOAD reads", Printable(*rejects))
          .Help("give it a file of its own");
  }
  const std::optional<Schema> schema = load.schema;
  const std::optional<char> delimiter =
      schema || !record_delimiter.empty() ? std::nullopt : PlainDelimiter(function_);
  if (delimiter) load = BindLoad({{"TextLoader", {}}, local_, Schema{{.name = "line"}}, "", settings});
  scan = plan::Scan(plan::NewTable(std::move(load.table)), std::move(load.columns));
  if (load.pattern)
    return schema ? Conformed(Matched(scan, *load.pattern), *schema) : Matched(scan, *load.pattern);
  if (!schema) return {.node = scan, .delimiter = delimiter};
  return Conformed(load.picked.empty() ? AsItIs(scan) : Picked(scan, load.picked), *schema);
}

Relation Endpoint::Load(std::optional<Schema> as, const std::string& record_delimiter,
                        const Settings& settings) const {
  const ListingScope scope;
  if (as && as->empty()) as.reset();
  Origin origin{path_.at, places_};
  Relation relation;
  if (in_store_) {
    const Schema stored = path_.at.Blaming([&] { return store_->Get(local_[0]).schema; });
    origin.scan = plan::Scan(plan::NewTable(plan::StoredTableSpec{local_[0]}), stored);
    relation = Conformed(AsItIs(origin.scan), ScriptFields(stored, as));
  } else {
    relation =
        function_.name.at.Blaming([&] { return LoadFiles(as, record_delimiter, settings, origin.scan); });
  }
  std::ranges::copy_if(places_, std::back_inserter(origin.pipes), IsPipe);
  relation.origins = {std::make_shared<const Origin>(std::move(origin))};
  return relation;
}

plan::Output Endpoint::Store(const Relation& relation) const {
  if (in_store_) return StoreRelation(local_[0], function_, relation);
  return {relation.node, plan::NewSink(function_.name.at.Blaming(
                             [&] { return BindStore(RequestFor(local_[0], function_, relation)); }))};
}

void Endpoint::CheckFree(const plan::Output& output) const {
  // A pipe's reader would take this trial opening for the whole output.
  if (function_.name.text == "TenonFile" && IsPipe(places_[0])) return;
  path_.at.Blaming([&] {
    const auto* load = std::get_if<plan::LoadSinkSpec>(&output.sink->is);
    (load != nullptr ? MakeLoadSink(*store_, load->load)
                     : MakeFileSink(std::get<FileSinkSpec>(output.sink->is)))
        ->Prepare();
  });
}

Relation Endpoint::Prepare(Relation relation) const {
  if (!relation.delimiter || relation.delimiter != PlainDelimiter(function_))
    return Tupled(std::move(relation));
  // Nothing is escaped, so each line may as well be one field.
  relation.schema = Schema(relation.node->schema().size());
  return relation;
}

}  // namespace tenon::pig
