#include "storage/formats/csv/block_reader.h"

#include <algorithm>

#include "storage/base/words.h"
#include "storage/formats/csv/row_advice.h"
#include "storage/formats/csv/text_split.h"

namespace tenon {

void PartialRow::Append(std::string_view text) {
  if (size_ + text.size() > buffer_.size()) buffer_.Resize((size_ + text.size()) * 9 / 8);
  size_ = static_cast<size_t>(CopyWide(buffer_.data() + size_, text) - buffer_.data());
}

void PartialRow::Clear() {
  if (std::exchange(size_, 0) > kLargeRowBytes) buffer_ = Buffer();
}

void TextBlock::DropJoinedRow() {
  if (joined_.text().size() > kLargeRowBytes) joined_index_ = {};
  joined_.Clear();
}

void TextBlock::EvictEarlierText() const {
  constexpr uint64_t kRangeBytes = 16 * kMiB;
  const uint64_t range = offset_ / kRangeBytes;
  if (file_ != nullptr && (offset_ + size_) / kRangeBytes != range)
    file_->Evict(range * kRangeBytes, kRangeBytes);
}

BlockReader::BlockReader(const TextInput& input, FileShare share, size_t block_bytes, size_t max_row_bytes)
    : input_(input), share_(share), block_bytes_(block_bytes), max_row_bytes_(max_row_bytes) {
  for (size_t file = share.first_file; file < share.end_file; ++file)
    unopened_bytes_ += input.files->bytes(file).value_or(0);
}

std::unique_ptr<BlockReader> BlockReader::ClaimFile(size_t threads, uint64_t most_bytes) {
  if (threads == 1 || part_ != nullptr || next_part_ + 1 >= share_.end_file || share_.Begin(next_part_) > 0)
    return nullptr;
  const uint64_t bytes = input_.files->bytes(next_part_).value_or(UINT64_MAX);
  if (bytes > std::min(most_bytes, unopened_bytes_ / threads * 3 / 2) || !input_.files->IsPacked(next_part_))
    return nullptr;
  auto file = std::make_unique<BlockReader>(input_, FileShare{next_part_, next_part_ + 1}, block_bytes_,
                                            max_row_bytes_);
  file->runs_ahead_ = false;
  file->OpenNextPart();
  unopened_bytes_ -= bytes;
  ++next_part_;
  return file;
}

bool BlockReader::OpenNextPart() {
  for (; next_part_ < share_.end_file; ++next_part_) {
    unopened_bytes_ -= input_.files->bytes(next_part_).value_or(0);
    const auto part = std::make_shared<TextPart>(input_.open(next_part_));
    const uint64_t begin = share_.Begin(next_part_);
    rest_ = part->body->Rest();
    if (!rest_ && begin > 0) continue;
    if (rest_) {
      rest_ = RowsOfSplit(*part, begin, share_.End(next_part_));
      rest_->file->WillRead({{{rest_->begin, rest_->end - rest_->begin}}});
    } else {
      stream_.emplace(*part->body, block_bytes_, runs_ahead_);
    }
    part->index = next_part_++;
    part_ = part;
    source_bytes_ = begin;
    at_start_ = true;
    return true;
  }
  return false;
}

bool BlockReader::Claim(TextBlock& block) {
  if (part_ == nullptr && !OpenNextPart()) return false;
  block.first_ = std::exchange(at_start_, false);
  block.part = part_;
  if (rest_) {
    block.text_.Ensure(block_bytes_);
    block.file_ = rest_->file;
    block.offset_ = rest_->begin;
    block.size_ = std::min<uint64_t>(block_bytes_, rest_->end - rest_->begin);
    rest_->begin += block.size_;
  } else {
    block.file_ = nullptr;
    block.size_ = stream_->Next(block.text_);
  }
  const uint64_t source_bytes = rest_ ? rest_->begin : stream_->source_bytes();
  block.source_bytes = source_bytes - std::exchange(source_bytes_, source_bytes);
  block.number_ = next_number_++;
  if (block.size_ == 0) {
    stream_.reset();
    part_ = nullptr;
  }
  return true;
}

void BlockReader::Read(TextBlock& block, FunctionRef<void(size_t)> await_room) {
  try {
    const std::span<char> room(block.text_.data(), block.size_);
    if (block.file_ != nullptr) block.file_->ReadAt(block.offset_, room);
    const std::string_view text(room.data(), room.size());
    const ScanState guess = block.first_ ? ScanState() : GuessState(text, block.part->rules);
    block.index_.Build(text, guess, block.part->rules);
    {
      std::unique_lock lock(mutex_);
      passed_[block.number_ % passed_.size()].wait(
          lock, [&] { return turn_ == block.number_ || failed_ < block.number_; });
      if (failed_ < block.number_) throw Cancelled();
    }
    Join(block, guess, await_room);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failed_ = std::min(failed_, block.number_);
    for (std::condition_variable& passed : passed_) passed.notify_all();
    throw;
  }
  {
    const std::lock_guard lock(mutex_);
    ++turn_;
  }
  passed_[(block.number_ + 1) % passed_.size()].notify_all();
  block.joined_index_.Build(block.joined_.text(), ScanState(), block.part->rules);
}

void BlockReader::Join(TextBlock& block, ScanState guess, FunctionRef<void(size_t)> await_room) {
  const TextPart& part = *block.part;
  const std::string_view text(block.text_.data(), block.size_);
  TextIndex& index = block.index_;
  block.rows = {};
  if (block.first_) {
    state_ = {};
    before_cut_row_.clear();
    line_ = cut_row_line_ = part.first_line;
  }
  if (text.empty()) return EndPart(block, await_room);

  if (!SameIndex(text, guess, state_, part.rules)) index.Build(text, state_, part.rules);
  size_t begin = state_.after_cr && cut_row_.text().empty() && text[0] == '\n' ? 1 : 0;
  if (begin == 1) before_cut_row_ += '\n';
  state_ = index.end;
  line_ += index.line_ends;
  if (const size_t last_end = index.LastRowEnd(); last_end != std::string_view::npos) {
    uint64_t line = cut_row_line_;
    if (!cut_row_.text().empty()) {
      const size_t first_end = index.FirstRowEnd();
      EndCutRow(block, text.substr(0, first_end + 1), await_room);
      line += CountLineEnds(block.joined_.text());
      begin = NextRowStart(text, first_end);
    }
    const size_t end = NextRowStart(text, last_end);
    block.rows[1] = {text, &index, begin, end, line, block.offset_, before_cut_row_};
    constexpr size_t kKeptBytes = 3;
    before_cut_row_ = text.substr(0, end).substr(end - std::min(end, kKeptBytes));
    begin = end;
    cut_row_line_ = line_ - CountLineEnds(text.substr(end));
  }
  if (cut_row_.text().size() > kLargeRowBytes) await_room(cut_row_.text().size());
  cut_row_.Append(text.substr(begin));
  if (cut_row_.text().size() > max_row_bytes_) {
    if (state_.place != ScanState::Place::kQuoted || part.rules.lenient)
      throw RowTooLarge(part, cut_row_line_, cut_row_.text(), max_row_bytes_);
    throw UnclosedQuote(
        part, Error("a quote in this row is still open at the row limit of {}", FormatBytes(max_row_bytes_)))
        .Help("raise --memory, if the row is meant to be that large");
  }
}

Error BlockReader::UnclosedQuote(const TextPart& part, Error error) const {
  const std::string_view text = cut_row_.text().substr(0, kLargeRowBytes);
  return ExplainRow(std::move(error), part,
                    {BadRow::Fault::kUnclosedQuote, text, 0, text.size(), part.LineInFile(cut_row_line_)});
}

// The end of a file ends its last row too.
void BlockReader::EndPart(TextBlock& block, FunctionRef<void(size_t)> await_room) {
  if (cut_row_.text().empty()) return;
  const TextPart& part = *block.part;
  const bool quoted = state_.place == ScanState::Place::kQuoted;
  if (!part.ends_early && !state_.escaped && (!quoted || part.rules.lenient)) {
    // A line feed would join an escaped carriage return.
    const bool after_escaped_cr =
        state_.after_cr && part.rules.syntax.escape != 0 && !part.rules.syntax.keep_cr;
    const bool closes = quoted && part.rules.quote_rule == QuoteRule::kAnywhere;
    return EndCutRow(block, closes ? "\"\n" : after_escaped_cr ? "\r" : "\n", await_room);
  }
  const std::string where = fmt::format("{}:{}", part.name, part.LineInFile(cut_row_line_));
  if (part.ends_early) {
    throw Error("the file cannot be split in this row, whose quoted text runs on for over {}",
                FormatBytes(kQuoteLookBackBytes))
        .At(where, Printable(cut_row_.text()))
        .Help("check that its quote is closed; or compress the file, which is then read in one piece");
  }
  if (quoted) throw UnclosedQuote(part, Error("a quote in this row is never closed"));
  throw Error("the file ends in an escape, with nothing after it")
      .At(where, Printable(cut_row_.text()))
      .Help("check that the file is whole");
}

void BlockReader::EndCutRow(TextBlock& block, std::string_view head, FunctionRef<void(size_t)> await_room) {
  if (cut_row_.text().size() > kLargeRowBytes) await_room(cut_row_.text().size() + head.size());
  cut_row_.Append(head);
  std::swap(cut_row_, block.joined_);
  const std::string_view joined = block.joined_.text();
  block.rows[0] = {joined,         &block.joined_index_, 0,
                   joined.size(),  cut_row_line_,        block.offset_ + head.size() - joined.size(),
                   before_cut_row_};
}

}  // namespace tenon
