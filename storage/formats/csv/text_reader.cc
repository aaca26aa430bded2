#include "storage/formats/csv/text_reader.h"

#include <algorithm>
#include <cmath>

#include "storage/formats/csv/block_scan.h"
#include "storage/formats/csv/field_syntax.h"
#include "storage/formats/csv/record_scan.h"
#include "storage/formats/csv/sample_scan.h"
#include "storage/fs/stream_blocks.h"

namespace tenon {

std::optional<Estimate> TextReader::estimate() const {
  if (!input_.text_bytes) return std::nullopt;
  const auto bytes = static_cast<double>(*input_.text_bytes);
  return Estimate{static_cast<uint64_t>(std::round(bytes / head().row_bytes)), *input_.text_bytes};
}

size_t TextReader::BufferBytes(size_t /*workers*/) const {
  constexpr size_t kBlockBytes = 544 * kKiB;  // This is a block of the usual size, with its buffer's slack.
  const FileList& files = *input_.files;
  const bool streams = input_.stream_bytes > 0 || files.decompressor_bytes() > 0 || !files.total_bytes();
  return input_.stream_bytes + (streams ? StreamBlocks::kAheadBlocks * kBlockBytes : 0);
}

std::optional<char> TextReader::delimiter() const {
  return input_.rules.whole_lines ? std::nullopt : std::optional(input_.rules.dialect.delimiter);
}

// Pass-through text must be possible for every row, even one that a join will drop. If the output has no
// quoting, that is certain only if the input cannot hold the output's delimiter or a line break either.
bool TextReader::CanPassThrough(uint32_t column, Dialect dialect) const {
  const RowRules& rules = input_.rules;
  if (rules.whole_lines || rules.whole_tuples || rules.keep_empty || !rules.record_delimiter.empty())
    return false;
  const bool verbatim = !IsForeign(rules.syntax) && rules.syntax.escape == 0 &&
                        rules.dialect.quoting != Quoting::kRfc4180 &&
                        rules.dialect.delimiter == dialect.delimiter;
  if (rules.lenient) return verbatim && dialect.quoting == Quoting::kRaw;
  const Type type = input_.schema[column].type;
  return (type == Type::kBytes || PrintsPlainly(type, dialect.delimiter)) &&
         (verbatim || dialect.quoting == Quoting::kRfc4180);
}

// A remote file would be fetched again for each partition.
// Under QuoteRule::kAnywhere the last row may gain a closing quote, and so cannot be read again as it lies.
// Nor can a row that ends in a carriage return that is text, since the line feed after it would make a CRLF.
bool TextReader::sliceable() const {
  return input_.files->size() == 1 && input_.rules.quote_rule != QuoteRule::kAnywhere &&
         !input_.rules.syntax.keep_cr && input_.rules.syntax.escape == 0 && head().seekable && !head().remote;
}

std::unique_ptr<FormatScan> TextReader::ScanPartition(const ScanSpec& spec,
                                                      const ScanResources& resources) const {
  return sliceable() ? partitions_.Scan(PassOf(spec, resources), *resources.spill) : nullptr;
}

std::unique_ptr<TextPass> TextReader::ScanText(const ScanSpec& spec, const ScanResources& resources) const {
  return input_.rules.record_delimiter.empty() ? ScanBlocks(PassOf(spec, resources))
                                               : ScanRecords(PassOf(spec, resources));
}

std::unique_ptr<TextPass> TextReader::SampleText(const ScanSpec& spec, const ScanResources& resources) const {
  // Each window of a remote file is a request, and a smaller input is read whole in few more than that.
  constexpr uint64_t kLeastSampledRemoteBytes = 512 * kMiB;
  if (!head().seekable || (head().remote && input_.files->total_bytes() < kLeastSampledRemoteBytes))
    return nullptr;
  return SampleWindows(PassOf(spec, resources));
}

TextPassSpec TextReader::PassOf(const ScanSpec& spec, const ScanResources& resources) const {
  // A small file is cut finer, since a join may make much work of it.
  constexpr size_t kLeastBytes = 64 * kKiB;
  const uint64_t even = input_.text_bytes.value_or(UINT64_MAX) / spec.split.count / (16 * resources.workers);
  const size_t block_bytes = std::min<uint64_t>(resources.block_bytes, std::max<uint64_t>(even, kLeastBytes));
  return {input_, spec, resources.batch_rows, block_bytes, max_row_bytes_, resources.streams};
}

const TextReader::Head& TextReader::head() const {
  constexpr size_t kHeadBytes = 64 * kKiB;
  constexpr double kUsualFieldBytes = 10;
  if (head_) return *head_;
  Head head{kUsualFieldBytes * static_cast<double>(std::max<size_t>(input_.schema.size(), 1))};
  if (input_.files->size() > 0 && input_.files->total_bytes() && input_.rules.record_delimiter.empty()) {
    const TextPart part = input_.open(input_.first_file);
    const std::optional<InputStream::Extent> rest = part.body->Rest();
    const Buffer room(kHeadBytes);
    const size_t size = rest ? rest->file->ReadAt(rest->begin, room.span()) : part.body->Read(room.span());
    const uint64_t lines = std::max<uint64_t>(CountLineEnds({room.data(), size}), 1);
    head = {std::max(1.0, static_cast<double>(size) / static_cast<double>(lines)), rest.has_value(),
            rest && rest->file->remote()};
  }
  return head_.emplace(head);
}

}  // namespace tenon
