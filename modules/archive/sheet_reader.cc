// A sheet lists only the cells that have a value or a style. A row or a cell without a reference follows the
// one before it.
//
//   <sheetData>
//     <row r="2">
//       <c r="A2" t="s"><v>0</v></c>                        shared string 0
//       <c r="C2" s="1"><f>TODAY()</f><v>45322</v></c>      a formula's last result, in style 1
//       <c t="inlineStr"><is><t>Oslo</t></is></c>

#include "modules/archive/sheet_reader.h"

#include <algorithm>
#include <utility>

#include "modules/archive/workbook.h"
#include "storage/base/words.h"
#include "storage/formats/csv/header_search.h"
#include "storage/text/column_names.h"

namespace tenon {
namespace {

using Sheet = Workbook::Sheet;

class CellReader final : public XmlHandler {
 public:
  CellReader(const Workbook& workbook, const SharedStrings& strings, size_t max_row_bytes, CellCallback take)
      : workbook_(workbook), strings_(strings), take_(take), value_(workbook.file, max_row_bytes) {}

  void Start(const XmlTag& tag) override {
    if (!in_cell_) {
      if (tag.name == "c" && in_row_) StartCell(tag);
      if (tag.name == "row" && in_data_) StartRow(tag);
      in_data_ |= tag.name == "sheetData";
    } else if (tag.name == "v") {
      // Some writers give an inline string in both ways.
      in_value_ = has_value_ = !has_string_;
    } else if (tag.name == "f") {
      has_formula_ = true;
    } else if (tag.name == "is") {
      has_string_ = true;
      value_.text.clear();
    } else {
      value_.Start(tag.name);
    }
  }

  void Text(std::string_view piece) override { in_value_ ? value_.Append(piece) : value_.Text(piece); }

  void End(std::string_view name) override {
    if (!in_cell_) {
      in_row_ &= name != "row";
      in_data_ &= name != "sheetData";
    } else if (name == "c") {
      in_cell_ = false;
      if (const std::string_view text = CellText(); !text.empty()) take_(row_, column_, text);
    } else if (!std::exchange(in_value_, false)) {
      value_.End(name);
    }
  }

 private:
  enum class CellType : uint8_t { kNumber, kShared, kBoolean, kIsoDate, kText };

  static CellType TypeNamed(std::string_view name) {
    if (name == "s") return CellType::kShared;
    if (name == "n") return CellType::kNumber;
    if (name == "b") return CellType::kBoolean;
    return name == "d" ? CellType::kIsoDate : CellType::kText;
  }

  void StartRow(const XmlTag& tag) {
    const std::string_view reference = tag["r"];
    MoveToRow(reference.empty() ? rows_ + 1 : ParseIndex(reference).value_or(0));
    in_row_ = true;
  }

  // Some writers give one row in several elements, and some number only its cells.
  void MoveToRow(uint32_t number) {
    if (number == 0 || number > kSheetRows)
      throw Error("a row is not one of the {} that a sheet has", FormatCount(kSheetRows));
    if (number < rows_) throw Error("row {} comes after row {}", number, rows_);
    if (std::exchange(rows_, number) != number) columns_ = 0;
    row_ = number - 1;
  }

  void StartCell(const XmlTag& tag) {
    column_ = columns_;
    type_ = CellType::kNumber;
    style_ = {};
    for (const char* const* pair = tag.attributes; *pair != nullptr; pair += 2) {
      const std::string_view name = LocalName(pair[0]);
      if (name == "r") MoveToCell(pair[1]);
      if (name == "t") type_ = TypeNamed(pair[1]);
      if (name != "s") continue;
      if (const uint32_t style = ParseIndex(pair[1]).value_or(0); style < workbook_.styles.size())
        style_ = workbook_.styles[style];
    }
    if (column_ >= kSheetColumns)
      throw Error("row {} has more than {} cells", rows_, FormatCount(kSheetColumns));
    if (column_ < columns_) throw Error("cell {} is out of order", CellName(row_, column_));
    columns_ = column_ + 1;
    in_cell_ = true;
    has_value_ = has_string_ = has_formula_ = in_value_ = false;
    value_.text.clear();
  }

  void MoveToCell(const char* reference) {
    uint32_t number = 0;
    const char* at = reference;
    for (; *at >= 'A' && *at <= 'Z' && number <= kSheetColumns; ++at)
      number = 26 * number + static_cast<uint32_t>(*at - 'A' + 1);
    const std::optional<uint32_t> row = ParseIndex(at);
    if (number == 0 || !row) throw Error("'{}' is not the name of a cell", Printable(reference));
    MoveToRow(*row);
    column_ = number - 1;
  }

  std::string_view CellText() {
    std::string& text = value_.text;
    if (has_string_) return text;
    if (has_formula_ && text.empty() && !(has_value_ && type_ == CellType::kText)) {
      throw Error("the formula in cell {} has never been computed, so the workbook holds no value for it",
                  CellName(row_, column_))
          .At(fmt::format("{}:{}", workbook_.file.name, rows_))
          .Help("open the workbook in a spreadsheet and save it, which stores the results");
    }
    if (text.empty()) return text;
    switch (type_) {
      case CellType::kNumber:
        SpellNumberCell(text, style_, workbook_.counts_from_1904);
        break;
      case CellType::kShared:
        if (const std::optional<uint32_t> index = ParseIndex(text); index && *index < strings_.size())
          return strings_[*index];
        throw Error("cell {} refers to a string that is not there", CellName(row_, column_));
      case CellType::kBoolean:
        return text == "0" || text == "false" ? "false" : "true";
      case CellType::kIsoDate:
        SpellIsoDateCell(text, style_);
        break;
      case CellType::kText:
        UnescapeCellText(text, 0);
        break;
    }
    return text;
  }

  const Workbook& workbook_;
  const SharedStrings& strings_;
  CellCallback take_;
  bool in_data_ = false;
  bool in_row_ = false;
  bool in_cell_ = false;
  bool in_value_ = false;
  uint32_t rows_ = 0;     // up to and including the present one
  uint32_t columns_ = 0;  // of the present row, likewise

  // The present cell.
  uint32_t row_ = 0;
  uint32_t column_ = 0;
  CellType type_ = CellType::kNumber;
  NumberStyle style_;
  bool has_value_ = false;
  bool has_string_ = false;
  bool has_formula_ = false;
  StringReader value_;
};

bool HasValues(const Workbook& workbook, const Sheet& sheet) {
  struct Finder final : XmlHandler {
    void Start(const XmlTag& tag) override {
      has_enough = tag.name == "v" || tag.name == "is" || tag.name == "f";
    }
    void End(std::string_view name) override { has_enough = is_empty = name == "sheetData"; }
    bool is_empty = false;
  } finder;
  ParseXml(workbook.file, sheet.part, finder);
  return finder.has_enough && !finder.is_empty;
}

Error WithSheets(Error error, const Workbook& workbook) {
  Schema names;
  for (const Sheet& sheet : workbook.sheets)
    names.push_back({sheet.name + (sheet.hidden ? " (hidden)" : "")});
  return std::move(error).At(workbook.file.name).Note("the sheets are: {}", ListColumns(names));
}

const Sheet& SheetNamed(const Workbook& workbook, const std::string& name) {
  const std::vector<Sheet>& sheets = workbook.sheets;
  auto found = std::ranges::find(sheets, name, &Sheet::name);
  if (found == sheets.end())
    found =
        std::ranges::find(sheets, LooseName(name), [](const Sheet& sheet) { return LooseName(sheet.name); });
  if (found != sheets.end()) return *found;
  if (const uint32_t position = ParseIndex(name).value_or(0); position > 0 && position <= sheets.size())
    return sheets[position - 1];
  throw WithSheets(Error("there is no sheet '{}'", Printable(name)), workbook);
}

// The sheets that are not hidden and have values.
std::vector<const Sheet*> ShownSheets(const Workbook& workbook, const ReadOptions& options) {
  std::vector<const Sheet*> shown;
  bool hides_values = false;
  for (const Sheet& sheet : workbook.sheets) {
    if (!HasValues(workbook, sheet)) continue;
    hides_values |= sheet.hidden;
    if (!sheet.hidden) shown.push_back(&sheet);
  }
  if (!shown.empty() || !hides_values) return shown;
  throw WithSheets(Error("only hidden sheets have values"), workbook)
      .Help("choose one with {}sheet", options.flag_prefix);
}

// Whether one of the rows in which a header is looked for holds all the key's names.
bool HoldsKey(const Workbook& workbook, const Sheet& sheet, const SharedStrings& strings,
              const ReadRequest& request) {
  std::vector<std::string> names;
  for (const std::string& column : request.options.key) {
    if (request.options.header && !IsPosition(column)) names.push_back(LooseName(column));
  }
  std::vector<std::string> missing = names;
  std::optional<uint32_t> last_row;
  size_t rows = 0;
  std::optional<CellReader> cells;
  const auto look = [&](uint32_t row, uint32_t /*column*/, std::string_view text) {
    if (row < request.options.skip_lines.value_or(0)) return;
    if (std::exchange(last_row, row) != row) {
      missing = names;
      ++rows;
    }
    std::erase(missing, LooseName(text));
    cells->has_enough = missing.empty() || rows > kHeaderSearchRows;
  };
  if (!names.empty())
    ParseXml(workbook.file, sheet.part, cells.emplace(workbook, strings, request.max_row_bytes, look));
  return missing.empty();
}

}  // namespace

SheetChoice ReadSheet(const ZipFile& file, const ReadRequest& request, CellCallback take) {
  const Workbook workbook(file);
  const std::string& name = request.options.sheet;
  std::vector<const Sheet*> sheets =
      name.empty() ? ShownSheets(workbook, request.options) : std::vector{&SheetNamed(workbook, name)};
  if (sheets.empty()) return {};
  const SharedStrings strings(workbook, request);
  const auto holds_key = [&](const Sheet* sheet) {
    return sheets.size() == 1 || HoldsKey(workbook, *sheet, strings, request);
  };
  const auto found = std::ranges::find_if(sheets, holds_key);
  const Sheet& chosen = found != sheets.end() ? **found : *sheets[0];
  CellReader cells(workbook, strings, request.max_row_bytes, take);
  ParseXml(file, chosen.part, cells);
  SheetChoice choice{chosen.name};
  for (const Sheet* sheet : sheets) {
    if (sheet != &chosen) choice.others.push_back(sheet->name);
  }
  return choice;
}

}  // namespace tenon
