#include "storage/text/json_text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>

#include "storage/data/packed.h"
#include "storage/spill/bag.h"
#include "storage/text/declared_type.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

// Prints the character at the start of `text`, which is not plain ASCII, and returns its length.
size_t PrintSpecial(std::string_view text, TextBuffer& out) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t";
  int32_t code = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  const auto size = static_cast<size_t>(std::max<ssize_t>(length, 1));
  if (const size_t named = kNamed.find(text[0]); named != std::string_view::npos) {
    out.Append('\\');
    out.Append("\"\\bfnrt"[named]);
  } else if (length < 0 || code < 0xa0) {  // the controls past ASCII too, which a terminal would obey
    out.Advance(fmt::format_to(out.Reserve(6), "\\u{:04x}", length < 0 ? 0xfffd : code));
  } else {
    out.Append(text.substr(0, size));
  }
  return size;
}

// Copies the bytes that are `plain`, and gives the other characters to PrintSpecial.
template <typename Plain>
void PrintEscaped(std::string_view text, Plain plain, TextBuffer& out) {
  while (!text.empty()) {
    const std::string_view run(text.begin(), std::ranges::find_if_not(text, plain));
    out.Append(run);
    text.remove_prefix(run.size());
    if (!text.empty()) text.remove_prefix(PrintSpecial(text, out));
  }
}

void PrintEscaped(std::string_view text, TextBuffer& out) {
  const auto plain = [](char c) {
    return static_cast<uint8_t>(c - ' ') < 0x7f - ' ' && c != '"' && c != '\\';
  };
  PrintEscaped(text, plain, out);
}

// `json` is valid and is from one line. Its controls from DEL up can only be in strings, and are escaped as
// those of any other string are.
void PrintBare(std::string_view json, TextBuffer& out) {
  PrintEscaped(json, [](char c) { return static_cast<uint8_t>(c) < 0x7f; }, out);
}

// What is printed into it becomes one string of `out`, however large it is.
class StringContents final : public TextBuffer {
 public:
  explicit StringContents(TextBuffer& out) : out_(out) { out.Append('"'); }

  void Close() {
    PrintEscaped(text(), out_);
    out_.Append('"');
  }

 private:
  void MakeRoom(size_t size) override {
    if (!text().empty() && static_cast<uint8_t>(text().back()) < 0x80) {  // no character is cut in two
      PrintEscaped(text(), out_);
      Clear();
    }
    if (text().size() + size >= capacity()) TextBuffer::MakeRoom(size);
  }

  TextBuffer& out_;
};

}  // namespace

void PrintJsonString(std::string_view text, TextBuffer& out) {
  out.Append('"');
  PrintEscaped(text, out);
  out.Append('"');
}

JsonFormat::JsonFormat(const Schema& schema, ValuePrinter printer, Style style)
    : row_(ShapeOf({.children = schema})), printer_(printer), style_(style) {}

JsonFormat::Shape JsonFormat::ShapeOf(const Field& field) {
  TextBuffer key;
  PrintJsonString(field.name, key);
  key.Append(':');
  Shape shape{.key = std::string(key.text()), .type = field.type, .kind = field.exact.kind};
  for (const Field& child : field.children) {
    shape.children.push_back(ShapeOf(child));
    shape.named_children |= !child.name.empty();
  }
  return shape;
}

void JsonFormat::Print(const Batch& batch, TextBuffer& out) const {
  for (size_t row = 0; row < batch.rows; ++row) {
    out.Append('{');
    for (size_t column = 0; column < batch.columns.size(); ++column) {
      if (column > 0) out.Append(',');
      out.Append(row_.children[column].key);
      PrintValue(batch.columns[column][row], row_.children[column], out);
    }
    out.Append("}\n");
  }
}

void JsonFormat::PrintValue(Value value, const Shape& shape, TextBuffer& out) const {
  // A null keeps its mark through a cast, but is then no longer the empty string that was read.
  if (value.has_json_mark() && style_ == Style::kAsRead && shape.type == Type::kBytes)
    return value.is_null() ? out.Append("\"\"") : PrintBare(value.bytes(), out);
  const Type type = value.type();
  if (IsString(type)) return PrintJsonString(value.bytes(), out);
  if (type == Type::kNull) return out.Append("null");
  if (type == Type::kTuple) return PrintTuple(value, shape, out);
  if (type == Type::kBag) return PrintBag(value, shape, out);
  if (type == Type::kMap) return PrintMap(value, shape, out);
  // JSON has no dates, and no NaN or infinity.
  const bool quoted = IsTime(type) || (HoldsReal(type) && !std::isfinite(value.real()));
  if (quoted) out.Append('"');
  printer_(value, out);
  if (quoted) out.Append('"');
}

void JsonFormat::PrintBag(Value bag, const Shape& shape, TextBuffer& out) const {
  using enum ExactType::Kind;
  out.Append(shape.kind == kMap ? '{' : '[');
  BagReader reader(bag);
  Value tuple;
  for (bool first = true; reader.Next(tuple); first = false) {
    if (!first) out.Append(',');
    const PackedValues fields(tuple.bytes());
    if (shape.kind == kList) {
      PrintValue(fields.At(0), shape.child(0), out);
    } else if (shape.kind == kMap) {
      PrintKey(fields.At(0), shape.child(0), out);
      PrintValue(fields.At(1), shape.child(1), out);
    } else {
      PrintValue(shape.kind == kStructList && tuple.bytes().empty() ? Value() : tuple, shape, out);
    }
  }
  out.Append(shape.kind == kMap ? '}' : ']');
}

void JsonFormat::PrintKey(Value key, const Shape& shape, TextBuffer& out) const {
  if (IsString(key.type())) {
    PrintJsonString(key.bytes(), out);
  } else {
    StringContents contents(out);
    key.is_null() || IsNested(key.type()) ? PrintValue(key, shape, contents) : printer_(key, contents);
    contents.Close();
  }
  out.Append(':');
}

void JsonFormat::PrintMap(Value map, const Shape& shape, TextBuffer& out) const {
  out.Append('{');
  for (size_t i = 0; const Value part : PackedValues(map.bytes())) {
    if (i > 0) out.Append(i % 2 == 1 ? ':' : ',');
    ++i;
    if (style_ != Style::kJsonStorage || part.is_null() || IsString(part.type())) {
      PrintValue(part, shape.child(0), out);
    } else {
      StringContents contents(out);
      printer_(part, contents);
      contents.Close();
    }
  }
  out.Append('}');
}

void JsonFormat::PrintTuple(Value tuple, const Shape& shape, TextBuffer& out) const {
  out.Append(shape.named_children ? '{' : '[');
  for (size_t i = 0; const Value field : PackedValues(tuple.bytes())) {
    if (i > 0) out.Append(',');
    if (shape.named_children) out.Append(shape.child(i).key);
    PrintValue(field, shape.child(i), out);
    ++i;
  }
  out.Append(shape.named_children ? '}' : ']');
}

const JsonFormat::Shape& JsonFormat::Shape::child(size_t index) const {
  static const Shape kUnknown = ShapeOf({});
  return index < children.size() ? children[index] : kUnknown;
}

}  // namespace tenon
