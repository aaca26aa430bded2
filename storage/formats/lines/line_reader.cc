#include "storage/formats/lines/line_reader.h"

#include <algorithm>

#include "storage/data/packed.h"
#include "storage/formats/csv/text_reader.h"

namespace tenon {
namespace {

class LineDecoder final : public MorselDecoder {
 public:
  LineDecoder(std::unique_ptr<TextDecoder> lines, const LineFormat& format, bool whole_tuples,
              const ScanSpec& spec, size_t batch_rows, ScanObserver& observer)
      : lines_(std::move(lines)),
        parse_(format.parse),
        batch_rows_(batch_rows),
        rows_(format.schema, whole_tuples, spec, batch_rows, observer,
              std::bind_front(&TextDecoder::RefuseLine, lines_.get())) {}

  bool Claim() override { return lines_->Claim(); }
  size_t file() const override { return lines_->file(); }

  bool Decode(BatchCallback emit) override {
    return lines_->Decode([&](const Batch& lines) {
      for (size_t first = 0; first < lines.rows; first += batch_rows_) {
        rows_.Start();
        parse_(lines.column(0).subspan(first, std::min(batch_rows_, lines.rows - first)), rows_);
        const Batch rows = rows_.Finish();
        if (rows.rows > 0 && !emit(rows)) return false;
      }
      return true;
    });
  }

 private:
  std::unique_ptr<TextDecoder> lines_;
  LineParser parse_;
  size_t batch_rows_;
  RowCollector rows_;
};

class LineScan final : public FormatScan {
 public:
  LineScan(std::unique_ptr<TextPass> lines, const LineFormat& format, bool whole_tuples, const ScanSpec& spec,
           size_t batch_rows)
      : lines_(std::move(lines)), format_(format), whole_tuples_(whole_tuples), spec_(spec) {
    constexpr size_t kCellsPerBatch = 8192;
    batch_rows_ =
        std::clamp<size_t>(kCellsPerBatch / std::max<size_t>(format.schema.size(), 1), 1, batch_rows);
  }

  std::unique_ptr<MorselDecoder> NewDecoder(ScanObserver& observer) override {
    return std::make_unique<LineDecoder>(lines_->NewTextDecoder(observer), format_, whole_tuples_, spec_,
                                         batch_rows_, observer);
  }

 private:
  std::unique_ptr<TextPass> lines_;
  const LineFormat& format_;
  bool whole_tuples_;
  const ScanSpec& spec_;
  size_t batch_rows_;
};

RowRules WholeLines() {
  return {.dialect = {'\t', Quoting::kRaw}, .fields = 1, .lenient = true, .whole_lines = true};
}

class LineReader final : public FormatReader {
 public:
  LineReader(const ReadRequest& request, LineFormat format)
      : format_(std::move(format)),
        whole_tuples_(request.options.whole_tuples),
        text_(UniformText(request, Schema(1), WholeLines(), format_.prepare), request.max_row_bytes) {}

  const Schema& schema() const override { return format_.schema; }
  std::optional<Estimate> estimate() const override { return text_.estimate(); }
  bool gives_json_marks() const override { return format_.gives_json_marks; }

  bool CanPassThrough(uint32_t column, Dialect dialect) const override {
    return format_.passes_through && RunPrinter::Takes(format_.schema[column].type, dialect);
  }

  std::unique_ptr<FormatScan> Scan(const ScanSpec& spec, const ScanResources& resources) const override {
    return Parsed(text_.ScanText({.columns = {ScanColumn()}, .split = spec.split}, resources), spec,
                  resources);
  }

  std::unique_ptr<FormatScan> Sample(const ScanSpec& spec, const ScanResources& resources) const override {
    return Parsed(text_.SampleText({{ScanColumn()}}, resources), spec, resources);
  }

 private:
  std::unique_ptr<FormatScan> Parsed(std::unique_ptr<TextPass> lines, const ScanSpec& spec,
                                     const ScanResources& resources) const {
    if (!lines) return nullptr;
    return std::make_unique<LineScan>(std::move(lines), format_, whole_tuples_, spec, resources.batch_rows);
  }

  LineFormat format_;
  bool whole_tuples_;
  TextReader text_;
};

}  // namespace

RowCollector::RowCollector(const Schema& schema, bool whole_tuples, const ScanSpec& spec, size_t capacity,
                           ScanObserver& observer, Refusal refuse)
    : schema_(schema),
      whole_tuples_(whole_tuples),
      spec_(spec),
      observer_(observer),
      refuse_(std::move(refuse)),
      runs_(static_cast<size_t>(std::ranges::count_if(spec.columns, &ScanColumn::pass_through))) {
  for (const auto [first, pass_through] : spec.columns) {
    for (uint32_t i = 0; i < std::max(pass_through, 1U); ++i) wanted_.push_back(first + i);
  }
  cells_.Reserve(wanted_.size(), capacity);
}

void RowCollector::Start() {
  rows_ = 0;
  arena_.Reset();
  fields_.clear();
}

void RowCollector::EndRow() {
  AddRow(fields_);
  fields_.clear();
}

void RowCollector::AddRow(std::span<const Value> fields) {
  const size_t row = rows_++;
  const Value tuple = whole_tuples_ ? MakeNested(Type::kTuple, fields, arena_) : Value();
  if (whole_tuples_) fields = {&tuple, 1};
  Value* const* column = cells_.columns().data();
  for (const uint32_t field : wanted_) (*column++)[row] = field < fields.size() ? fields[field] : Value();
}

void RowCollector::RefuseRow(std::string_view line, const std::string& reason, std::string_view help) {
  fields_.clear();
  refuse_(line, reason, help);
}

void RowCollector::Warn(std::string_view event, std::string_view example) {
  const auto known = std::ranges::find(warnings_, event, &Warning::event);
  if (known == warnings_.end()) {
    warnings_.push_back({event, 1, std::string(example)});
  } else {
    ++known->count;
  }
}

Batch RowCollector::Finish() {
  for (const Warning& warning : warnings_) observer_.Warn(warning.event, warning.count, warning.example);
  warnings_.clear();

  columns_.clear();
  size_t next = 0;
  auto run = runs_.begin();
  for (const auto [first, pass_through] : spec_.columns) {
    run_columns_.clear();
    for (uint32_t i = 0; i < pass_through; ++i)
      run_columns_.push_back({cells_.column(next++), schema_[first + i].type});
    columns_.push_back(pass_through == 0 ? cells_.column(next++)
                                         : run++->Build(run_columns_, rows_, spec_.pass_through_dialect));
  }
  return {rows_, columns_};
}

std::unique_ptr<FormatReader> OpenLines(const ReadRequest& request, LineFormat format) {
  return std::make_unique<LineReader>(request, std::move(format));
}

}  // namespace tenon
