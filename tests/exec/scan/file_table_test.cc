#include "exec/scan/file_table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "exec/sink/text_writer.h"
#include "storage/base/error.h"
#include "storage/data/packed.h"
#include "storage/formats/csv/csv_writer.h"
#include "storage/formats/csv/text_split.h"
#include "storage/fs/output_file.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

using test::Between;

struct StringStream final : SegmentedStream {
  void Write(std::string_view bytes) override { text += bytes; }
  std::string text;
};

std::string Compressed(const test::ScratchFolder& folder, const std::string& name, std::string_view text) {
  const std::string path = folder.path() + "/" + name + ".gz";
  OutputFile file(path);
  file.Write(text);
  file.Commit();
  return path;
}

std::string Header(uint32_t fields) {
  std::string header = "\"c0\"";
  for (uint32_t field = 1; field < fields; ++field) header += ",c" + std::to_string(field);
  return header + "\n";
}

FileTableSpec SpecOf(std::vector<std::string> paths) {
  return {.name = "t", .locations = std::move(paths), .options = {.delimiter = ',', .skip_lines = 0}};
}

// A table that sets bad rows aside, and notes their lines.
TablePtr OpenRejecting(Context& context, std::vector<std::string> paths, std::vector<uint64_t>& lines) {
  FileTableSpec spec = SpecOf(std::move(paths));
  spec.rejects_path = "";
  return OpenFileTable(context, spec, [&lines](const RejectedRow& row) { lines.push_back(row.line); });
}

// Rows, and one of the ways in which a user might have saved them.
struct Document {
  test::Rows rows;
  std::string text;
  std::vector<uint64_t> ragged_lines;
};

Document RandomDocument(std::mt19937_64& random, size_t fields, bool ragged) {
  const std::string alphabet = ",;\"\n\r " + std::string(Between(random, 0, 2) * 30 + 2, 'x');
  const std::string_view needs_quotes = random() % 2 == 0 ? ",\r\n\"" : ",\r\n";
  const size_t quoted_eighths = std::array<size_t, 3>{0, 1, 8}[random() % 3];
  Document document{.text = Header(static_cast<uint32_t>(fields))};
  uint64_t line = 2;
  const auto end_line = [&] {
    const size_t kind = Between(random, document.text.ends_with('\r') ? 1 : 0, 2);
    document.text += kind == 0 ? "\n" : kind == 1 ? "\r\n" : "\r";
    ++line;
  };
  for (size_t n = Between(random, 0, 60); n > 0; --n) {
    if (random() % 15 == 0) end_line();
    if (ragged && random() % 10 == 0) {
      document.ragged_lines.push_back(line);
      document.text += "bad" + std::string(fields, ',') + "x";
      end_line();
    }
    test::Row& row = document.rows.emplace_back();
    for (size_t field = 0; field < fields; ++field) {
      std::string value = field == 0 ? "k" : "";
      for (size_t size = Between(random, 0, random() % 20 == 0 ? 200 : 6); size > 0; --size)
        value += alphabet[random() % alphabet.size()];
      row.push_back(value.empty() ? std::nullopt : test::Cell(value));
      for (size_t i = 0; i < value.size(); ++i)
        line += value[i] == '\r' || (value[i] == '\n' && (i == 0 || value[i - 1] != '\r')) ? 1 : 0;
      const bool quote = value.find_first_of(needs_quotes) != std::string::npos || value.starts_with('"') ||
                         random() % 8 < quoted_eighths;
      document.text += field == 0 ? "" : ",";
      document.text += quote ? "\"" : "";
      for (const char c : value) document.text.append(quote && c == '"' ? 2 : 1, c);
      document.text += quote ? "\"" : "";
    }
    if (n > 1 || random() % 2 == 0) end_line();
  }
  return document;
}

std::string Printed(const test::Rows& rows, char delimiter) {
  std::string text;
  for (const test::Row& row : rows) {
    for (const test::Cell& cell : row) {
      const std::string value = cell.value_or("");
      const bool quote = value.find_first_of(std::string{delimiter, '"', '\r', '\n'}) != std::string::npos;
      text += quote ? "\"" : "";
      for (const char c : value) text.append(c == '"' ? 2 : 1, c);
      text += quote ? std::string{'"', delimiter} : std::string{delimiter};
    }
    text.back() = '\n';
  }
  return text;
}

uint64_t WriteText(Context& context, Source& rows, std::unique_ptr<RowFormat> format, SegmentedStream& out,
                   bool ordered) {
  TextWriter writer(context, std::move(format), out, ordered);
  rows.Produce([&](Worker& worker, const Batch& batch) {
    writer.Write(worker, batch);
    return Demand::kMore;
  });
  return writer.Finish();
}

TEST(FileTable, ReadsTheSameRowsWhereverBlocksAreCut) {
  const test::ScratchFolder folder;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    std::mt19937_64 random(seed);
    Context context(test::RandomSettings(random));
    const auto fields = static_cast<uint32_t>(Between(random, 1, 5));
    const Document document = RandomDocument(random, fields, true);
    const std::string path =
        seed % 3 == 0 ? Compressed(folder, "t", document.text) : folder.Write("t", document.text);
    std::vector<uint64_t> rejected_lines;
    ScanSpec spec;
    for (size_t n = Between(random, 0, 4); n > 0; --n)
      spec.columns.push_back({static_cast<uint32_t>(random() % fields)});
    test::Rows expected;
    for (const test::Row& row : document.rows) {
      expected.emplace_back();
      for (const ScanColumn column : spec.columns) expected.back().push_back(row[column.first]);
    }
    const TablePtr table = OpenRejecting(context, {path}, rejected_lines);
    ASSERT_TRUE(test::Collect(*table->Scan(context, spec)) == expected) << "seed " << seed;
    ASSERT_EQ(rejected_lines, document.ragged_lines) << "seed " << seed;
  }
}

TEST(FileTable, PartitionsDivideTheRowsByKeyAndKeepTheirOrder) {
  const test::ScratchFolder folder;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Context context(test::RandomSettings(random));
    const auto fields = static_cast<uint32_t>(Between(random, 1, 5));
    const Document document = RandomDocument(random, fields, true);
    std::vector<uint64_t> rejected_lines;
    const TablePtr plain = OpenRejecting(context, {folder.Write("t", document.text)}, rejected_lines);
    std::vector<uint64_t> ignored;
    const TablePtr compressed = OpenRejecting(context, {Compressed(folder, "t", document.text)}, ignored);
    ASSERT_TRUE(plain->sliceable());
    ASSERT_FALSE(compressed->sliceable());

    const auto key = static_cast<uint32_t>(random() % fields);
    std::vector<uint32_t> order = FirstColumns(Between(random, 1, 6));
    if (seed % 2 == 0) std::ranges::shuffle(order, random);
    std::map<test::Cell, test::Rows> expected;
    for (const test::Row& row : document.rows) expected[row[key]].push_back(row);
    for (const uint32_t index : order) {
      ScanSpec spec = WholeScan(fields);
      spec.partition = HashPartition{{{key}}, index, static_cast<uint32_t>(order.size())};
      const test::Rows rows = test::Collect(*plain->Scan(context, spec));
      ASSERT_TRUE(rows == test::Collect(*compressed->Scan(context, spec)));
      std::map<test::Cell, test::Rows> found;
      for (const test::Row& row : rows) found[row[key]].push_back(row);
      for (const auto& [cell, its_rows] : found) {
        ASSERT_TRUE(its_rows == expected[cell]);
        expected.erase(cell);
      }
    }
    ASSERT_TRUE(expected.empty());
    ASSERT_EQ(rejected_lines, document.ragged_lines);
  }
}

std::string Numbers(int count) {
  std::string text = "n\n";
  for (int row = 0; row < count; ++row) text += std::to_string(row) + "\n";
  return text;
}

ScanSpec Half(uint32_t index) { return {.columns = {{0}}, .partition = HashPartition{{{0}}, index, 2}}; }

TEST(FileTable, APartitionIsWholeAfterAnotherWasCutShort) {
  const test::ScratchFolder folder;
  Settings settings = test::RoomySettings();
  settings.text_block_bytes = 64;
  Context context(settings);
  const TablePtr table = OpenFileTable(context, SpecOf({folder.Write("t", Numbers(1000))}));
  const test::Rows expected = test::Collect(*table->Scan(context, Half(1)));
  table->Scan(context, Half(0))->Produce([](Worker& /*worker*/, const Batch& /*batch*/) {
    return Demand::kEnough;
  });
  EXPECT_TRUE(test::Collect(*table->Scan(context, Half(1))) == expected);
}

TEST(FileTable, BetweenScansAFileMayGrowButNotChange) {
  const test::ScratchFolder folder;
  const std::string text = Numbers(100);
  for (const bool partitioned : {false, true}) {
    const auto rows_read = [&](const std::string& later, bool renamed) {
      Context context(test::RoomySettings());
      const std::string path = folder.Write("t", text);
      const TablePtr table = OpenFileTable(context, SpecOf({path}));
      const size_t first = partitioned ? test::Collect(*table->Scan(context, Half(0))).size() : 0;
      std::filesystem::rename(folder.Write(renamed ? "new" : "t", later), path);
      return first + test::Collect(*table->Scan(context, partitioned ? Half(1) : WholeScan(1))).size();
    };
    EXPECT_EQ(rows_read(text + "100\n", false), 100);
    EXPECT_THROW(rows_read("n\nx" + text.substr(3), false), Error);
    EXPECT_THROW(rows_read(text.substr(0, 50), false), Error);
    if (partitioned) {
      EXPECT_EQ(rows_read(Numbers(200), true), 100);  // The first pass keeps the old file open.
    } else {
      EXPECT_THROW(rows_read(Numbers(200), true), Error);
    }
  }
}

// Each split is read from a table of its own, as another process would read it.
test::Rows ReadBySplits(uint32_t count, FunctionRef<test::Rows(Split)> read) {
  test::Rows rows;
  for (uint32_t index = 0; index < count; ++index)
    std::ranges::move(read({index, count}), std::back_inserter(rows));
  return rows;
}

TEST(FileTable, SplitsGiveEachRowOnceAndInOrder) {
  const test::ScratchFolder folder;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Context context(test::RandomSettings(random));
    const auto fields = static_cast<uint32_t>(Between(random, 1, 5));
    Document all;
    std::vector<std::string> paths;
    for (size_t n = Between(random, 1, 3); n > 0; --n) {
      const Document document = RandomDocument(random, fields, true);
      const std::string name = std::to_string(n);
      paths.push_back(random() % 4 == 0 ? Compressed(folder, name, document.text)
                                        : folder.Write(name, document.text));
      std::ranges::copy(document.rows, std::back_inserter(all.rows));
      std::ranges::copy(document.ragged_lines, std::back_inserter(all.ragged_lines));
    }
    std::vector<uint64_t> rejected_lines;
    const test::Rows rows = ReadBySplits(static_cast<uint32_t>(Between(random, 2, 12)), [&](Split split) {
      ScanSpec spec = WholeScan(fields);
      spec.split = split;
      return test::Collect(*OpenRejecting(context, paths, rejected_lines)->Scan(context, spec));
    });
    ASSERT_TRUE(rows == all.rows);
    ASSERT_EQ(rejected_lines, all.ragged_lines);
  }
}

// A slow model of Pig's loaders, for text whose quotes are anywhere.
std::vector<std::vector<std::string>> RawFields(std::string_view text, const ReadOptions& options) {
  const bool excel =
      options.splitting == Splitting::kExcel || options.splitting == Splitting::kExcelMultiline;
  const bool multiline = options.splitting == Splitting::kExcelMultiline && options.record_delimiter.empty();
  std::vector<std::vector<std::string>> rows;
  bool quoted = false;
  for (bool in_row = false; !text.empty();) {
    if (!std::exchange(in_row, true)) rows.push_back({""});
    size_t end = text.starts_with("\r\n") ? 2 : text[0] == '\r' || text[0] == '\n' ? 1 : 0;
    if (!options.record_delimiter.empty())
      end = text.starts_with(options.record_delimiter) ? options.record_delimiter.size() : 0;
    if (end > 0 && !(quoted && multiline)) {
      in_row = quoted = false;
    } else if (text[0] == ',' && !quoted && options.splitting != Splitting::kWholeLine) {
      rows.back().emplace_back();
    } else {
      quoted ^= excel && text[0] == '"';
      rows.back().back() += end > 0 ? '\n' : text[0];
    }
    text.remove_prefix(std::max<size_t>(end, 1));
  }
  return rows;
}

std::string WithoutQuotes(std::string text) {
  std::erase(text, '"');
  return text;
}

TEST(FileTable, PigsLoadersCutAnyTextAlikeInBlocksSplitsAndTuples) {
  const test::ScratchFolder folder;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Context context(test::RandomSettings(random));
    const std::string alphabet = ",,\"\n\r;;" + std::string(Between(random, 0, 3) * 8, 'x');
    std::string text(Between(random, 0, 700), ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    FileTableSpec spec{.locations = {folder.Write("t", text), folder.Write("empty", "")},
                       .format = "csv",
                       .options = {.delimiter = ',',
                                   .header = false,
                                   .pig_columns = test::UntypedSchema(3),
                                   .splitting = static_cast<Splitting>(seed % 4)}};
    if (seed % 5 == 0) spec.options.record_delimiter = std::string(Between(random, 1, 2), ';');
    const test::Rows whole = test::Collect(*OpenFileTable(context, spec)->Scan(context, WholeScan(3)));

    const auto model = RawFields(text, spec.options);
    ASSERT_EQ(whole.size(), model.size());
    for (size_t i = 0; i < 3 * model.size(); ++i) {
      const std::vector<std::string>& fields = model[i / 3];
      const test::Cell& cell = whole[i / 3][i % 3];
      const bool is_null = i % 3 >= fields.size() || (fields[i % 3].empty() && seed % 4 == 0);
      ASSERT_EQ(!cell, is_null) << i;
      if (is_null) continue;
      ASSERT_EQ(WithoutQuotes(*cell), WithoutQuotes(fields[i % 3])) << i;
    }

    ASSERT_TRUE(whole == ReadBySplits(static_cast<uint32_t>(Between(random, 2, 6)), [&](Split split) {
                  ScanSpec scan = WholeScan(3);
                  scan.split = split;
                  return test::Collect(*OpenFileTable(context, spec)->Scan(context, scan));
                }));

    spec.options.whole_tuples = true;
    spec.options.pig_columns = Schema{{"", Type::kTuple}};
    test::Rows tuples;
    OpenFileTable(context, spec)
        ->Scan(context, WholeScan(1))
        ->Produce([&](Worker& worker, const Batch& batch) {
          worker.AwaitTurn();
          for (const Value tuple : batch.column(0)) {
            test::Row& row = tuples.emplace_back();
            for (const Value field : PackedValues(tuple.bytes()))
              row.push_back(field.is_null() ? test::Cell() : test::Cell(field.bytes()));
            row.resize(3);
          }
          return Demand::kMore;
        });
    ASSERT_TRUE(tuples == whole);
  }
}

TEST(FileTable, ASplitFailsRatherThanEndInVeryLongQuotedText) {
  const test::ScratchFolder folder;
  constexpr size_t kLines = 2 * kQuoteLookBackBytes / kMiB + 2;
  std::string lines;
  for (size_t line = 0; line < kLines; ++line) lines += std::string(kMiB, 'x') + "\n";
  Settings settings = test::RoomySettings();
  settings.max_row_bytes = 64 * kMiB;
  Context context(settings);
  const auto count_rows = [&](const std::string& text) {
    const TablePtr table = OpenFileTable(context, SpecOf({folder.Write("t", text)}));
    return ReadBySplits(2,
                        [&](Split split) { return test::Collect(*table->Scan(context, {.split = split})); })
        .size();
  };
  EXPECT_EQ(count_rows("n\n" + lines), kLines);
  EXPECT_THROW(count_rows("n\na\n\"" + lines + "\"\n"), Error);
}

TEST(FileTable, PassThroughTextIsWhatTheWriterWouldPrint) {
  const test::ScratchFolder folder;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    std::mt19937_64 random(seed);
    Context context(test::RandomSettings(random));
    const auto fields = static_cast<uint32_t>(Between(random, 1, 6));
    const Document document = RandomDocument(random, fields, false);
    ScanSpec spec{{}, {seed % 4 == 0 ? ';' : ','}};
    Schema schema;
    for (uint32_t first = 0; first < fields; first += std::max(schema.back().pass_through, 1U)) {
      spec.columns.push_back({first, static_cast<uint32_t>(Between(random, 0, fields - first))});
      schema.push_back({.pass_through = spec.columns.back().pass_through});
    }
    const TablePtr table = OpenFileTable(context, SpecOf({folder.Write("t", document.text)}));
    StringStream out;
    WriteText(context, *table->Scan(context, spec),
              MakeCsvWriter({.dialect = spec.pass_through_dialect}, schema).rows, out,
              /*ordered=*/true);
    ASSERT_EQ(out.text, Printed(document.rows, spec.pass_through_dialect.delimiter)) << "seed " << seed;
  }
}

TEST(FileTable, ReportsTheFirstBadRowWithItsLine) {
  const test::ScratchFolder folder;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    Context context(test::RandomSettings(random));
    const Document document = RandomDocument(random, 3, true);
    if (document.ragged_lines.empty()) continue;
    const TablePtr table = OpenFileTable(context, SpecOf({folder.Write("t", document.text)}));
    try {
      test::Collect(*table->Scan(context, {}));
      FAIL() << "seed " << seed;
    } catch (const Error& error) {
      ASSERT_EQ(error.where(), folder.path() + "/t:" + std::to_string(document.ragged_lines[0]))
          << "seed " << seed;
      ASSERT_STREQ(error.what(), "this row has 4 fields where 3 are expected");
    }
  }
}

TEST(WriteText, KeepsLinesWholeThatAreLargerThanItsBuffers) {
  Settings settings = test::RoomySettings();
  settings.threads = 4;
  settings.batch_rows = 1;
  Context context(settings);
  test::Rows rows;
  for (char c = 'a'; c <= 'p'; ++c) rows.push_back({std::string(1500 * kKiB, c), "\"", std::nullopt});
  StringStream out;
  auto format = MakeCsvWriter({}, test::UntypedSchema(3)).rows;
  EXPECT_EQ(WriteText(context, *test::SourceOf(context, rows), std::move(format), out, /*ordered=*/false),
            rows.size());
  const size_t line_bytes = out.text.size() / rows.size();
  for (size_t at = 0; at < out.text.size(); at += line_bytes) {
    ASSERT_TRUE(out.text.substr(at, line_bytes) == std::string(1500 * kKiB, out.text[at]) + ",\"\"\"\",\n");
  }
}

}  // namespace
}  // namespace tenon
