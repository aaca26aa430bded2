#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/data/type.h"
#include "storage/text/text_buffer.h"

namespace tenon {

// Rows as JSON lines: an object for each row, keyed by the schema's names. It takes no pass-through columns.
//
// Text is a string, whatever it looks like; numbers and booleans of a declared type are bare. A bag is an
// array, of any size, and a map an object. A tuple is an object if its Field has children with names, else an
// array. A bag that stands for a typed file's list or map is the array or the object that it was there.
class JsonFormat final : public RowFormat {
 public:
  enum class Style : uint8_t {
    kPlain,
    kAsRead,       // A cell with the JSON mark is written as it was read.
    kJsonStorage,  // The values of a map are strings.
  };

  // `printer` spells numbers and dates, and for kJsonStorage any value of a map.
  JsonFormat(const Schema& schema, ValuePrinter printer, Style style = Style::kPlain);

  void Print(const Batch& batch, TextBuffer& out) const override;

  // Prints one value of a column by itself.
  void PrintCell(Value value, size_t column, TextBuffer& out) const {
    PrintValue(value, row_.children[column], out);
  }

 private:
  struct Shape {
    std::string key;  // This is the quoted name and its colon.
    Type type = Type::kBytes;
    ExactType::Kind kind = ExactType::Kind::kNone;
    std::vector<Shape> children;
    bool named_children = false;

    const Shape& child(size_t index) const;
  };

  static Shape ShapeOf(const Field& field);
  void PrintValue(Value value, const Shape& shape, TextBuffer& out) const;
  void PrintBag(Value bag, const Shape& shape, TextBuffer& out) const;
  void PrintKey(Value key, const Shape& shape, TextBuffer& out) const;
  void PrintMap(Value map, const Shape& shape, TextBuffer& out) const;
  void PrintTuple(Value tuple, const Shape& shape, TextBuffer& out) const;

  Shape row_;
  ValuePrinter printer_;
  Style style_;
};

// `text` in quotes and with JSON's escapes. A byte that is not UTF-8, as only Pig's loaders let in, becomes
// U+FFFD.
void PrintJsonString(std::string_view text, TextBuffer& out);

}  // namespace tenon
