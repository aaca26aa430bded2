#include "exec/files/file_target.h"

#include <algorithm>

#include "exec/files/aligned_table.h"
#include "exec/files/headed_stream.h"
#include "exec/runtime/make_source.h"
#include "exec/table/write_text.h"
#include "storage/io/output_file.h"
#include "storage/text/ascii.h"
#include "storage/text/declared_type.h"
#include "storage/text/delimited_format.h"
#include "storage/text/json_format.h"

namespace tenon {
namespace {

// Whether a spreadsheet could run `text`. A signed number is only a number.
bool IsFormula(std::string_view text) {
  if (text.empty() || std::string_view("=+-@\t\r").find(text[0]) == std::string_view::npos) return false;
  const auto numeric = [](char c) { return IsAsciiDigit(c) || c == '.' || c == ','; };
  return (text[0] != '+' && text[0] != '-') || !std::ranges::all_of(text.substr(1), numeric);
}

Value EscapeFormula(Value value, Arena& arena) {
  if (!IsString(value.type()) || !IsFormula(value.bytes())) return value;
  char* const escaped = arena.Allocate(value.bytes().size() + 1);
  return Value::OfBytes(value.type(), {escaped, CopyWide(Store(escaped, '\''), value.bytes())});
}

// Puts an apostrophe before each formula in `rows`.
SourcePtr EscapeFormulas(Context& context, SourcePtr rows) {
  return MakeSource([&context, input = std::move(rows)](Sink out) {
    PerWorker<BatchBuffer> cells(context.executor());
    PerWorker<Arena> arenas(context.executor());
    return input->Produce([&](Worker& worker, const Batch& batch) {
      cells[worker].Reserve(batch.columns.size(), batch.rows);
      arenas[worker].Reset();
      for (size_t column = 0; column < batch.columns.size(); ++column) {
        std::ranges::transform(batch.column(column), cells[worker].column(column),
                               [&](Value value) { return EscapeFormula(value, arenas[worker]); });
      }
      return out(worker, cells[worker].First(batch.rows));
    });
  });
}

class FileTarget final : public Target {
 public:
  explicit FileTarget(FileOutput output) : output_(std::move(output)), file_(output_.path) {}

  std::string name() const override { return file_.name(); }

  std::optional<Dialect> ready_dialect() const override {
    if (output_.format != OutputFormat::kDelimited || output_.escape_formulas) return std::nullopt;
    return output_.dialect;
  }

  void Write(Context& context, const Delivery& delivery, SourcePtr rows) override {
    const Schema schema = WithNames(delivery.schema);
    switch (output_.format) {
      case OutputFormat::kDelimited:
        if (output_.escape_formulas) rows = EscapeFormulas(context, std::move(rows));
        rows_written_ = WriteDelimited(context, *rows, schema, delivery.ordered);
        break;
      case OutputFormat::kJsonLines:
        rows_written_ = WriteText(context, *rows, JsonFormat(schema, PrintDeclared), file_, delivery.ordered);
        break;
      case OutputFormat::kTable:
        rows_written_ = WriteAlignedTable(*rows, output_, file_, delivery.ordered);
        break;
    }
    file_.Finish();
  }

  void Commit() override { file_.Commit(); }
  uint64_t rows_written() const override { return rows_written_; }

 private:
  Schema WithNames(Schema schema) const {
    size_t next = 0;
    for (Field& field : schema) {
      field.name = output_.names.at(next);
      next += std::max<size_t>(field.fused, 1);
    }
    return schema;
  }

  uint64_t WriteDelimited(Context& context, Source& rows, const Schema& schema, bool ordered) {
    std::vector<std::string> names = output_.names;
    for (std::string& name : names) {
      if (output_.escape_formulas && IsFormula(name)) name.insert(0, 1, '\'');
    }
    HeadedStream out(output_.header ? HeaderLine(names, output_.dialect) : "", file_);
    const uint64_t count = WriteText(context, rows, DelimitedFormat(output_.dialect, schema), out, ordered);
    out.Flush();
    return count;
  }

  FileOutput output_;
  OutputFile file_;
  uint64_t rows_written_ = 0;
};

}  // namespace

TargetPtr MakeFileTarget(FileOutput output) { return std::make_shared<FileTarget>(std::move(output)); }

}  // namespace tenon
