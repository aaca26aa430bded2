// Writes random tables in random dialects, as their producers would, and reads them back.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "exec/scan/file_table.h"
#include "storage/fs/output_file.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

using test::Between;

template <typename T>
T OneOf(std::mt19937_64& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

ReadOptions RandomDialect(std::mt19937_64& random) {
  ReadOptions options{.quote = random() % 4 != 0, .header = random() % 4 != 0, .key = {"c0"}};
  Syntax& syntax = options.syntax;
  const auto delimiter =
      OneOf<std::string>(random, {",", "\t", "|", "||", "::", "~|~", "¦", "|||", "<=>", " "});
  syntax.aligned = delimiter == " ";
  syntax.long_delimiter = delimiter.size() > 1 ? delimiter : "";
  options.delimiter = syntax.aligned ? '\t' : delimiter.size() > 1 ? ',' : delimiter[0];
  syntax.quote = OneOf(random, {'"', '"', '\''});
  syntax.escape = !*options.quote || random() % 2 == 0 ? '\\' : '\0';
  syntax.comment = OneOf<std::string>(random, {"", "", "#", "//"});
  syntax.keep_cr = random() % 8 == 0;
  options.skip_footer = OneOf<uint64_t>(random, {0, 0, 1, 3});
  return options;
}

class Writer {
 public:
  Writer(std::mt19937_64& random, const ReadOptions& options)
      : random_(random),
        options_(options),
        syntax_(options.syntax),
        delimiter_(syntax_.long_delimiter.empty() ? std::string(1, *options.delimiter)
                                                  : syntax_.long_delimiter),
        line_end_(OneOf<std::string>(random, {"\n", "\r\n"})) {}

  std::string Write(const test::Rows& rows, size_t columns) {
    test::Row header;
    for (size_t i = 0; i < columns; ++i) header.push_back("c" + std::to_string(i));
    const auto write_header = [&] {
      for (size_t i = 0; i < columns; ++i) text_ += (i == 0 ? "" : delimiter_) + *header[i];
      text_ += line_end_;
    };
    if (options_.header) write_header();
    if (options_.header && random_() % 8 == 0) text_ += "---" + delimiter_ + "--" + line_end_;
    for (const test::Row& row : rows) {
      if (!syntax_.comment.empty() && random_() % 12 == 0)
        text_ += syntax_.comment + OneOf<std::string>(random_, {"", " \"a'", "a,|\t\\"}) + line_end_;
      if (options_.header && random_() % 20 == 0) write_header();
      if (random_() % 20 == 0) text_ += line_end_;
      WriteRow(row);
    }
    for (uint64_t line = 0; line < options_.skip_footer; ++line) text_ += "(\"total" + line_end_;
    if (random_() % 4 == 0) text_.resize(text_.size() - line_end_.size());
    return text_ + OneOf<std::string>(random_, {"", "", "\x1a", std::string(5000, '\0')});
  }

 private:
  std::string Blanks(size_t least) {
    return syntax_.aligned ? std::string(Between(random_, least, 3), OneOf(random_, {' ', '\t'})) : "";
  }

  void WriteRow(const test::Row& row) {
    text_ += Blanks(0);
    for (size_t i = 0; i < row.size(); ++i) {
      if (i > 0) text_ += syntax_.aligned ? Blanks(1) : delimiter_;
      WriteField(row[i].value_or(""));
    }
    text_ += Blanks(0) + line_end_;
  }

  bool IsSpecial(char c) const {
    const bool separates = delimiter_.find(c) != std::string::npos && static_cast<uint8_t>(c) < 0x80;
    return separates || c == syntax_.quote || c == '\n' || c == '\r' || (syntax_.aligned && c == ' ');
  }

  void WriteField(const std::string& value) {
    const bool escapes = syntax_.escape != 0;
    const bool needs_care = std::ranges::any_of(value, [&](char c) { return IsSpecial(c); }) ||
                            (syntax_.aligned && value.empty());
    const bool quoted = *options_.quote && ((needs_care && !escapes) || random_() % 4 == 0);
    if (value.empty() && !quoted && escapes && (needs_care || random_() % 2 == 0)) text_ += "\\N";
    if (quoted) text_ += syntax_.quote;
    for (const char c : value) {
      if (escapes && (c == '\r' || (c == '\n' && random_() % 2 == 0))) {
        text_ += c == '\r' ? "\\r" : "\\n";
        continue;
      }
      if (quoted && c == syntax_.quote) {
        text_ += escapes && random_() % 2 == 0 ? '\\' : c;
      } else if (escapes && (c == '\\' || (!quoted && IsSpecial(c)))) {
        text_ += '\\';
      }
      text_ += c;
    }
    if (quoted) text_ += syntax_.quote;
  }

  std::mt19937_64& random_;
  const ReadOptions& options_;
  const Syntax& syntax_;
  std::string delimiter_;
  std::string line_end_;
  std::string text_;
};

test::Rows RandomRows(std::mt19937_64& random, size_t columns) {
  const std::string alphabet = ",|:~<=\"'\\\n\r\t #/N" + std::string(Between(random, 0, 2) * 60 + 2, 'x');
  test::Rows rows(Between(random, 1, 40));
  for (test::Row& row : rows) {
    for (size_t column = 0; column < columns; ++column) {
      std::string value = column == 0 ? "k" : "";
      for (size_t size = Between(random, 0, random() % 20 == 0 ? 150 : 5); size > 0; --size)
        value += alphabet[random() % alphabet.size()];
      row.push_back(value.empty() ? std::nullopt : test::Cell(value));
    }
  }
  return rows;
}

// The second and later columns of `row` as pass-through text for commas.
test::Cell AsCsv(const test::Row& row) {
  std::string text;
  for (size_t i = 1; i < row.size(); ++i) {
    const std::string value = row[i].value_or("");
    const std::string quote = value.find_first_of(",\"\r\n") == std::string::npos ? "" : "\"";
    text += (i == 1 ? "" : ",") + quote;
    for (const char c : value) text.append(c == '"' ? 2 : 1, c);
    text += quote;
  }
  return text;
}

test::Rows Read(const FileTableSpec& file, ScanSpec spec, size_t block_bytes, uint32_t splits) {
  Settings settings = test::RoomySettings();
  settings.text_block_bytes = block_bytes;
  Context context(settings);
  const TablePtr table = OpenFileTable(context, file);
  test::Rows rows;
  for (spec.split.count = splits; spec.split.index < splits; ++spec.split.index) {
    for (test::Row& row : test::Collect(*table->Scan(context, spec))) rows.push_back(std::move(row));
  }
  return rows;
}

TEST(Dialects, RandomTablesReadBackAtEveryBlockSize) {
  const test::ScratchFolder folder;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937_64 random(seed);
    FileTableSpec file{.name = "t", .options = RandomDialect(random)};
    if (!file.options.header) file.options.key = {};
    const auto columns = static_cast<uint32_t>(Between(random, 2, 5));
    const test::Rows rows = RandomRows(random, columns);
    const std::string text = Writer(random, file.options).Write(rows, columns);
    file.locations = {folder.path() + (seed % 4 == 0 ? "/t.gz" : "/t")};
    OutputFile output(file.locations[0]);
    output.Write(text);
    output.Commit();

    const ScanSpec all = WholeScan(columns);
    for (const size_t block_bytes : {Between(random, 3, 20), Between(random, 60, 300), kMiB})
      ASSERT_EQ(Read(file, all, block_bytes, block_bytes == kMiB ? 7 : 1), rows) << text;

    const test::Rows passed =
        Read(file, {.columns = {{1, columns - 1}}}, OneOf<size_t>(random, {130, kMiB}), 1);
    ASSERT_EQ(passed.size(), rows.size());
    for (size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(passed[i][0].value_or(""), AsCsv(rows[i])) << text;
  }
}

}  // namespace
}  // namespace tenon
