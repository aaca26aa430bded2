#include "modules/archive/workbook.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "modules/archive/zip.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"

namespace tenon {
namespace {

// Passes on the start tags of a part.
void ForEachTag(const ZipFile& workbook, const ZipMember& part, FunctionRef<void(const XmlTag&)> visit) {
  struct Visitor final : XmlHandler {
    explicit Visitor(FunctionRef<void(const XmlTag&)> function) : visit(function) {}
    void Start(const XmlTag& tag) override { visit(tag); }
    FunctionRef<void(const XmlTag&)> visit;
  } visitor(visit);
  ParseXml(workbook, part, visitor);
}

// The members of a workbook, by names in which case does not count.
class Package {
 public:
  struct Relationship {
    std::string kind;    // the last word of its type, such as "worksheet"
    std::string target;  // a member's name
  };

  explicit Package(const ZipFile& zip) : zip_(zip) {
    for (ZipMember& member : ListZip(zip)) members_[Normal(member.name)] = std::move(member);
  }

  bool Has(std::string_view name) const { return members_.contains(Normal(name)); }

  const ZipMember& Part(std::string_view name) const {
    if (!Has(name)) throw DamagedWorkbook(zip_, fmt::format("it lacks its part {}", Printable(name)));
    return members_.at(Normal(name));
  }

  // Those of the part `source`, or of the whole package if that is empty, by their ids.
  std::map<std::string, Relationship, std::less<>> RelationshipsOf(
      const std::filesystem::path& source) const {
    std::map<std::string, Relationship, std::less<>> relationships;
    const std::filesystem::path folder = source.parent_path();
    ForEachTag(zip_, Part((folder / "_rels" / source.filename()).native() + ".rels"), [&](const XmlTag& tag) {
      if (tag.name != "Relationship") return;
      relationships[std::string(tag["Id"])] = {std::string(BaseName(tag["Type"])),
                                               Normal((folder / tag["Target"]).native())};
    });
    return relationships;
  }

 private:
  static std::string Normal(std::string_view name) {
    return std::filesystem::path(AsciiLower(name)).lexically_normal().relative_path();
  }

  const ZipFile& zip_;
  std::map<std::string, ZipMember> members_;
};

std::string MainPartOf(const Package& package, const ZipFile& zip) {
  if (package.Has("mimetype")) {
    throw Error("this is an OpenDocument file, such as .ods, which tenon cannot read")
        .At(zip.name)
        .Help("save it as .xlsx or .csv");
  }
  if (!package.Has("_rels/.rels")) {
    if (package.Has(kUsualMainPart)) return std::string(kUsualMainPart);
    throw Error("this is a zip archive, but not a workbook")
        .At(zip.name)
        .Help("give it as an input of its own");
  }
  for (const auto& [id, relationship] : package.RelationshipsOf("")) {
    if (relationship.kind != "officeDocument") continue;
    if (!relationship.target.ends_with(".bin")) return relationship.target;
    throw Error("this is a binary workbook (.xlsb), which tenon cannot read")
        .At(zip.name)
        .Help("save it as .xlsx or .csv");
  }
  throw DamagedWorkbook(zip, "it names no main part");
}

// A cell's style is a position in <cellXfs>. Other lists have elements of the same names.
class StylesReader final : public XmlHandler {
 public:
  void Start(const XmlTag& tag) override {
    if (tag.name == "numFmts" || tag.name == "cellXfs") list_ = tag.name;
    const uint32_t id = ParseIndex(tag["numFmtId"]).value_or(0);
    if (list_ == "numFmts" && tag.name == "numFmt") custom_[id] = NumberStyle::OfCode(tag["formatCode"]);
    if (list_ == "cellXfs" && tag.name == "xf") format_ids_.push_back(id);
  }

  void End(std::string_view name) override {
    if (name == list_) list_.clear();
  }

  std::vector<NumberStyle> Styles() const {
    std::vector<NumberStyle> styles;
    styles.reserve(format_ids_.size());
    for (const uint32_t id : format_ids_)
      styles.push_back(custom_.contains(id) ? custom_.at(id) : NumberStyle::OfBuiltIn(id));
    return styles;
  }

 private:
  std::string list_;
  std::map<uint32_t, NumberStyle> custom_;
  std::vector<uint32_t> format_ids_;
};

}  // namespace

Workbook::Workbook(ZipFile zip) : file(std::move(zip)) {
  const Package package(file);
  const std::string main_part = MainPartOf(package, file);
  const auto relationships = package.RelationshipsOf(main_part);
  ForEachTag(file, package.Part(main_part), [&](const XmlTag& tag) {
    if (tag.name == "workbookPr") counts_from_1904 |= tag["date1904"] == "1" || tag["date1904"] == "true";
    if (tag.name != "sheet") return;
    const auto found = relationships.find(tag["id"]);
    if (found == relationships.end() && tag["id"].empty()) return;  // Old modules of macros are listed so.
    if (found == relationships.end()) throw Error("the sheet '{}' has no part", Printable(tag["name"]));
    if (found->second.kind != "worksheet") return;
    std::string name(tag["name"]);
    UnescapeCellText(name, 0);
    sheets.push_back({std::move(name), tag["state"] == "hidden" || tag["state"] == "veryHidden",
                      package.Part(found->second.target)});
  });
  if (sheets.empty()) throw Error("this is a document of Office, but it has no sheet of cells").At(file.name);
  // Some writers leave out the relationship to one of these parts, and some name a part that they leave out.
  const auto part_of_kind = [&](std::string_view kind) -> std::optional<ZipMember> {
    std::string name = JoinPath(FolderOf(main_part), kind) + ".xml";
    for (const auto& [id, relationship] : relationships) {
      if (relationship.kind == kind) name = relationship.target;
    }
    return package.Has(name) ? std::optional(package.Part(name)) : std::nullopt;
  };
  shared_strings = part_of_kind("sharedStrings");
  if (const std::optional<ZipMember> part = part_of_kind("styles")) {
    StylesReader reader;
    ParseXml(file, *part, reader);
    styles = reader.Styles();
  }
}

void StringReader::Start(std::string_view name) {
  in_guide_ |= name == "rPh";
  in_text_ = name == "t" && !in_guide_;
  run_start_ = text.size();
}

void StringReader::End(std::string_view name) {
  if (std::exchange(in_text_, false)) UnescapeCellText(text, run_start_);
  in_guide_ &= name != "rPh";
}

void StringReader::Append(std::string_view piece) {
  if (text.size() + piece.size() > most_bytes_) {
    throw Error("a cell is larger than the row limit of {}", FormatBytes(most_bytes_))
        .At(workbook_.name)
        .Help("raise --memory: a row may take a sixteenth of it");
  }
  text += piece;
}

class SharedStrings::Loader final : public XmlHandler {
 public:
  Loader(SharedStrings& table, const Workbook& workbook, const ReadRequest& request)
      : table_(table),
        workbook_(workbook),
        memory_bytes_(request.memory_bytes),
        string_(workbook.file, request.max_row_bytes) {}

  void Start(const XmlTag& tag) override { string_.Start(tag.name); }
  void Text(std::string_view piece) override { string_.Text(piece); }

  // No operator holds memory while an input is opened, so the strings may take all but the program's own.
  void End(std::string_view name) override {
    constexpr size_t kProgramBytes = 40 * kMiB;
    string_.End(name);
    if (name != "si") return;
    table_.strings_.push_back(table_.arena_.Copy(string_.text));
    string_.text.clear();
    if (kProgramBytes + table_.arena_.held_bytes() + table_.size() * sizeof(std::string_view) <=
        memory_bytes_)
      return;
    // A string takes little more memory than its XML.
    const uint64_t needed_bytes = kProgramBytes + workbook_.shared_strings->bytes * 9 / 8;
    throw Error("the workbook's strings do not fit in the memory limit of {}", FormatBytes(memory_bytes_))
        .At(workbook_.file.name)
        .Help("raise --memory to {}M, or save the sheet as CSV", needed_bytes / kMiB + 2);
  }

 private:
  SharedStrings& table_;
  const Workbook& workbook_;
  size_t memory_bytes_;
  StringReader string_;
};

SharedStrings::SharedStrings(const Workbook& workbook, const ReadRequest& request) {
  if (!workbook.shared_strings) return;
  Loader loader(*this, workbook, request);
  ParseXml(workbook.file, *workbook.shared_strings, loader);
}

}  // namespace tenon
