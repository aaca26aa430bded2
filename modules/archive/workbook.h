#pragma once

// The parts of a workbook that stand beside its sheets. A workbook is a zip archive of XML files, which name
// each other through relationships:
//
//   _rels/.rels  ->  xl/workbook.xml  ->  xl/worksheets/sheet1.xml, xl/styles.xml, xl/sharedStrings.xml

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "modules/archive/cell_text.h"
#include "modules/archive/xml.h"
#include "storage/data/buffer.h"

namespace tenon {

struct Workbook {
  struct Sheet {
    std::string name;
    bool hidden = false;
    ZipMember part;
  };

  // Reads the list of sheets and the styles. Throws Error, with the cause, for any other kind of archive.
  explicit Workbook(ZipFile zip);

  ZipFile file;
  std::vector<Sheet> sheets;  // in the order of their tabs, and without the charts
  std::vector<NumberStyle> styles;
  std::optional<ZipMember> shared_strings;
  bool counts_from_1904 = false;
};

// Gathers the text of a string from the elements within it: all of its runs, but no phonetic guide.
class StringReader {
 public:
  // `most_bytes` bounds the text.
  StringReader(const ZipFile& workbook, size_t most_bytes) : workbook_(workbook), most_bytes_(most_bytes) {}

  void Start(std::string_view name);
  void End(std::string_view name);
  void Text(std::string_view piece) {
    if (in_text_) Append(piece);
  }

  void Append(std::string_view piece);

  std::string text;

 private:
  const ZipFile& workbook_;
  size_t most_bytes_;
  size_t run_start_ = 0;
  bool in_text_ = false;
  bool in_guide_ = false;
};

// The strings that cells refer to by number. They are all held, since any row may refer to any.
class SharedStrings {
 public:
  // Throws Error if the memory limit of `request` has no room for them.
  SharedStrings(const Workbook& workbook, const ReadRequest& request);

  size_t size() const { return strings_.size(); }
  std::string_view operator[](size_t index) const { return strings_[index]; }

 private:
  class Loader;

  Arena arena_;
  std::deque<std::string_view> strings_;
};

}  // namespace tenon
