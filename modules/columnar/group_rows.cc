#include "modules/columnar/group_rows.h"

#include <algorithm>

#include "modules/columnar/cells.h"
#include "modules/columnar/table_schema.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/row_errors.h"
#include "storage/text/json_text.h"

namespace tenon::columnar {
namespace {

// Nothing is known of the size of rows before the first have been decoded.
constexpr size_t kFirstBatchRows = 8;

}  // namespace

FilePlan::FilePlan(const ScanPlan& scan, size_t file_index, std::unique_ptr<ColumnarFile> open_file,
                   bool takes_rejects)
    : index(file_index),
      path(scan.request.files->path(index)),
      file(std::move(open_file)),
      slots(scan.table.size()) {
  const Schema& fields = file->schema();
  const std::vector<std::optional<uint32_t>> places = PlacesIn(fields, scan.table);
  const auto is_converted = [&](uint32_t column) {
    if (!places[column]) return false;
    const Field& field = fields[*places[column]];
    return field.type != scan.table[column].type && field.exact.kind != Kind::kNull;
  };
  const std::vector<uint32_t> all = FirstColumns(scan.table.size());
  const bool may_reject =
      takes_rejects && !scan.spec.columns.empty() && std::ranges::any_of(all, is_converted);

  enum class Use : uint8_t { kNone, kPrinted, kValue };
  std::vector<Use> uses(all.size(), may_reject ? Use::kValue : Use::kNone);
  for (const auto [first, pass_through] : scan.spec.columns) {
    for (uint32_t column = first; column < first + std::max(pass_through, 1U); ++column)
      uses[column] =
          std::max(uses[column], pass_through == 0 || is_converted(column) ? Use::kValue : Use::kPrinted);
  }

  std::vector<uint32_t> used;
  std::ranges::copy_if(all, std::back_inserter(used),
                       [&](uint32_t column) { return uses[column] != Use::kNone && places[column]; });
  std::ranges::sort(used, {}, [&](uint32_t column) { return places[column]; });
  for (const uint32_t column : used) {
    const auto slot = static_cast<uint32_t>(selected.size());
    const uint32_t place = places[column].value_or(0);
    slots[column] = slot;
    selection.columns.push_back({place, uses[column] == Use::kPrinted});
    selected.push_back(fields[place]);
    if (is_converted(column)) conversions.push_back({slot, column});
  }
  selection.dialect = scan.spec.pass_through_dialect;
  for (const ColumnBounds& bounds : scan.spec.bounds) {
    const std::optional<uint32_t> place = places[bounds.column];
    if (place && !may_reject && !is_converted(bounds.column))
      selection.bounds.push_back({*place, bounds.ranges});
  }
}

GroupRows::GroupRows(const ScanPlan& scan, ScanObserver& observer)
    : scan_(scan),
      observer_(observer),
      batch_rows_(kFirstBatchRows),
      runs_(static_cast<size_t>(std::ranges::count_if(scan.spec.columns, &ScanColumn::pass_through))) {}

bool GroupRows::Emit(const FilePlan& file, RowGroup& group, uint64_t most_rows, BatchCallback emit) {
  constexpr size_t kMostCells = 8192;  // They stay in the processor's cache until they have been printed.
  const size_t width = file.selected.size();
  const size_t capacity =
      std::min(scan_.resources.batch_rows, std::max<size_t>(kMostCells / std::max<size_t>(width, 1), 32));
  cells_.Reserve(width, capacity);
  converted_.Reserve(file.conversions.size(), capacity);
  nulls_.resize(capacity);
  decoded_.resize(width);
  place_ = file.path + group.place;
  for (uint64_t done = 0; done < most_rows;) {
    arena_.Reset();
    for (size_t slot = 0; slot < width; ++slot) decoded_[slot] = {cells_.column(slot)};
    const size_t wanted = std::min<uint64_t>({batch_rows_, capacity, most_rows - done});
    const size_t rows =
        Reading(scan_.format.name, file.path, [&] { return group.Decode(wanted, decoded_, arena_); });
    if (rows == 0) break;
    const uint64_t first_row = group.first_row + std::exchange(done, done + rows);
    const size_t kept = file.conversions.empty() ? rows : Convert(file, first_row, rows);
    if (kept > 0 && !EmitInSlices(file, first_row, kept, emit)) return false;
  }
  return true;
}

// A value is converted by way of its text, so the rules are those of --types. Returns how many rows are left.
size_t GroupRows::Convert(const FilePlan& file, uint64_t first_row, size_t rows) {
  const ReadOptions& options = scan_.request.options;
  const JsonFormat json(file.selected, PrintDeclared);
  const Spelling printed{.decimal_mark = Spelling::DecimalMark::kPoint};
  TextBuffer scratch;
  const auto convert = [&](FilePlan::Conversion conversion, size_t row, Value& to) -> std::string {
    const Value cell = to = cells_.column(conversion.slot)[row];
    const Field& field = scan_.table[conversion.column];
    if (cell.is_null()) return {};
    const bool was_text = IsString(cell.type());
    scratch.Clear();
    if (!was_text)
      IsNested(cell.type()) ? json.PrintCell(cell, conversion.slot, scratch) : PrintDeclared(cell, scratch);
    const std::string_view text = was_text ? cell.bytes() : arena_.Copy(scratch.text());
    to = Value::OfBytes(field.type, text);
    if (IsString(field.type)) return {};
    const char* const cause =
        ParseDeclared(field.type, text, was_text ? options.spelling : printed, arena_, to);
    return cause == nullptr ? "" : BadValueReason(text, field, cause);
  };

  size_t kept = 0;
  for (size_t row = 0; row < rows; ++row) {
    std::string reason;
    for (size_t i = 0; i < file.conversions.size() && reason.empty(); ++i)
      reason = convert(file.conversions[i], row, converted_.column(i)[kept]);
    if (!reason.empty()) {
      Reject(file, row, first_row + row + 1, reason);
      continue;
    }
    for (Value* const cells : cells_.columns()) cells[kept] = cells[row];
    ++kept;
  }
  for (size_t i = 0; i < file.conversions.size(); ++i)
    decoded_[file.conversions[i].slot].cells = converted_.column(i);
  return kept;
}

// A rejected row is shown as a line of JSON.
void GroupRows::Reject(const FilePlan& file, size_t row, uint64_t number, const std::string& reason) {
  if (!observer_.takes_rejects())
    throw Error("{}", reason).At(fmt::format("{}, row {}", place_, number)).Help("{}", kBadValueHelp);
  TextBuffer line;
  JsonFormat(file.selected, PrintDeclared).Print(Slice(cells_.First(row + 1), row, 1, columns_), line);
  observer_.Reject({file.path, number, line.text().substr(0, line.text().size() - 1), reason});
}

bool GroupRows::EmitInSlices(const FilePlan& file, uint64_t first_row, size_t rows, BatchCallback emit) {
  with_bytes_.clear();
  for (size_t column = 0; column < file.slots.size(); ++column) {
    if (file.slots[column] && HoldsBytes(scan_.table[column].type))
      with_bytes_.push_back(decoded_[*file.slots[column]].cells);
  }
  const size_t block_bytes = scan_.resources.block_bytes;
  const size_t bytes = BytesOf(0, rows);
  batch_rows_ = std::clamp<size_t>(block_bytes / (bytes / rows + 1), 1,
                                   std::min(4 * batch_rows_, scan_.resources.batch_rows));
  if (bytes <= std::min(block_bytes, scan_.request.max_row_bytes)) return emit(Rows(file, 0, rows));

  for (size_t first = 0, end = 0; first < rows; first = end) {
    for (size_t held = 0; end < rows && held < block_bytes; ++end) {
      const size_t row_bytes = BytesOf(end, 1);
      if (row_bytes > scan_.request.max_row_bytes) {
        throw Error("this row takes {}, and the limit is {}", FormatBytes(row_bytes),
                    FormatBytes(scan_.request.max_row_bytes))
            .At(fmt::format("{}, row {}", place_, first_row + end + 1))
            .Help("raise --memory: a row may take a sixteenth of it");
      }
      if (row_bytes > 2 * block_bytes) observer_.AwaitRoom(row_bytes);
      held += row_bytes;
    }
    if (!emit(Rows(file, first, end - first))) return false;
  }
  return true;
}

size_t GroupRows::BytesOf(size_t first, size_t rows) const {
  size_t bytes = 0;
  for (const Value* cells : with_bytes_) {
    for (const Value cell : std::span(cells + first, rows)) bytes += cell.bytes().size();
  }
  return bytes;
}

Batch GroupRows::Rows(const FilePlan& file, size_t first, size_t rows) {
  const auto column_of = [&](uint32_t column) -> RunColumn {
    const std::optional<uint32_t> slot = file.slots[column];
    if (!slot) return {nulls_.data(), Type::kBytes};
    return {decoded_[*slot].cells + first, scan_.table[column].type, decoded_[*slot].printed};
  };
  columns_.clear();
  auto run = runs_.begin();
  for (const auto [column, pass_through] : scan_.spec.columns) {
    run_columns_.clear();
    for (uint32_t i = 0; i < pass_through; ++i) run_columns_.push_back(column_of(column + i));
    columns_.push_back(pass_through == 0 ? column_of(column).cells
                                         : run++->Build(run_columns_, rows, scan_.spec.pass_through_dialect));
  }
  return {rows, columns_};
}

}  // namespace tenon::columnar
