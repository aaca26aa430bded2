#include "modules/columnar/parquet/page_reader.h"

#include <arrow/util/crc32.h>

#include <algorithm>
#include <cstring>

namespace tenon::columnar {

std::span<char> PageReader::Room::AtLeast(size_t size) {
  const auto with_slack = static_cast<int64_t>(size + kCopySlack);
  if (with_slack > buffer_->size()) Check(buffer_->Resize(with_slack));
  return {data(), size};
}

PageReader::PageReader(const RandomAccessFile& file, const ChunkPlace& chunk, size_t read_bytes, Pool& pool)
    : file_(file),
      chunk_(chunk),
      read_bytes_(read_bytes),
      pool_(pool),
      codec_(parquet::GetCodec(chunk.compression)),
      input_room_(pool),
      input_end_(chunk.range.offset),
      output_room_(pool) {}

// Gives at least `size` bytes, unless the file ends. Old writers understated a chunk's size, so that bounds
// only how far it reads ahead.
std::string_view PageReader::PeekInput(size_t size) {
  if (input_.size() >= size) return input_;
  const auto left_before = [&](uint64_t end) { return end - std::min(end, input_end_); };
  const size_t ahead = std::min<uint64_t>(read_bytes_, left_before(chunk_.range.offset + chunk_.range.bytes));
  const size_t more = std::min<uint64_t>(std::max(size - input_.size(), ahead), left_before(file_.size()));
  const size_t kept = input_.size();
  if (kept > 0) std::memmove(input_room_.data(), input_.data(), kept);
  const std::span<char> room = input_room_.AtLeast(kept + more);
  const size_t read = more == 0 ? 0 : file_.ReadAt(input_end_, room.subspan(kept));
  input_end_ += read;
  return input_ = {room.data(), kept + read};
}

std::string_view PageReader::TakeStored(size_t size) {
  Require(size <= input_.size() + (file_.size() - input_end_), "a page lies past its end");
  const std::string_view bytes = PeekInput(size).substr(0, size);
  Require(bytes.size() == size, "a page lies past its end");
  input_.remove_prefix(size);
  stored_left_ -= size;
  if (header_.checksum) checksum_ = arrow::internal::crc32(checksum_, bytes.data(), size);
  return bytes;
}

const PageHeader& PageReader::Next() {
  constexpr size_t kLongestHeader = 16 * kMiB;  // Some writers put whole values in its statistics.
  FinishPage();
  while (stored_left_ > 0) TakeStored(std::min(stored_left_, read_bytes_));
  for (size_t size = 1;; size = 4 * input_.size() + 64) {
    WireReader bytes(PeekInput(size));
    try {
      header_ = PageHeader::Take(bytes);
      input_ = bytes.rest();
      break;
    } catch (const Malformed&) {
      if (input_.size() < size || size > kLongestHeader) throw Malformed("a page's header is malformed");
    }
  }
  stored_left_ = header_.stored_bytes;
  raw_left_ = header_.raw_bytes;
  checksum_ = 0;
  ready_ = {};
  return header_;
}

void PageReader::TakeLevels() {
  const bool apart = header_.type == PageHeader::Type::kDataV2;
  levels_ = TakeStored(apart ? header_.repetition_bytes + header_.definition_bytes : 0);
  raw_left_ -= levels_.size();
}

void PageReader::CheckChecksum() const {
  Require(header_.checksum.value_or(checksum_) == checksum_, "a page does not match its checksum");
}

arrow::util::Codec* PageReader::CodecOfPage() const {
  return header_.compressed || chunk_.always_compressed ? codec_.get() : nullptr;
}

void PageReader::OpenWhole() {
  TakeLevels();
  ready_ = TakeStored(stored_left_);
  CheckChecksum();
  arrow::util::Codec* const codec = CodecOfPage();
  if (codec == nullptr) return;
  const std::span<char> raw = output_room_.AtLeast(raw_left_);
  Require(raw.empty() || Checked(codec->Decompress(std::ssize(ready_), Unsigned(ready_.data()),
                                                   std::ssize(raw), Unsigned(raw.data()))) == std::ssize(raw),
          "a page does not have the size that its header gives");
  ready_ = {raw.data(), raw.size()};
}

void PageReader::OpenStream() {
  TakeLevels();
  inflater_ = Inflater::For(CodecOfPage());
  ready_ = {output_room_.data(), output_room_.data()};
}

void PageReader::FinishPage() {
  if (std::exchange(inflater_, nullptr) == nullptr) return;
  while (stored_left_ > 0) TakeStored(std::min(stored_left_, read_bytes_));
  CheckChecksum();
}

std::unique_ptr<arrow::Buffer> PageReader::TakeDictionary() {
  constexpr size_t kStepBytes = 64 * kKiB;
  const size_t size = header_.raw_bytes;
  std::unique_ptr<arrow::Buffer> bytes = Checked(arrow::AllocateBuffer(static_cast<int64_t>(size), &pool_));
  for (size_t done = 0; done < size; done += kStepBytes)
    Take(std::min(kStepBytes, size - done)).copy(bytes->mutable_data_as<char>() + done, kStepBytes);
  FinishPage();
  output_room_.Shrink(0);
  std::memmove(input_room_.data(), input_.data(), input_.size());
  input_room_.Shrink(input_.size());
  input_ = {input_room_.data(), input_.size()};
  return bytes;
}

// What is ready moves to the front, with the history that the inflater needs, and more is added after it.
void PageReader::Refill(size_t size) {
  constexpr size_t kPieceBytes = 64 * kKiB;
  Require(streamed() && size - ready_.size() <= raw_left_, "a page ends before its values do");
  const auto end = static_cast<size_t>(ready_.end() - output_room_.data());
  const size_t kept = std::min(end, std::max(ready_.size(), Inflater::kHistoryBytes));
  std::memmove(output_room_.data(), output_room_.data() + end - kept, kept);
  const size_t start = kept - ready_.size();
  const std::span<char> room =
      output_room_.AtLeast(kept + std::min(std::max(size - ready_.size(), kPieceBytes), raw_left_));

  size_t used = kept;
  while (used < room.size()) {
    const std::string_view offered =
        PeekInput(std::min(Inflater::kLeastInputBytes, stored_left_)).substr(0, stored_left_);
    std::string_view input = offered;
    const size_t before = std::exchange(used, inflater_->Inflate(input, room, used));
    Require(used > before || input.size() < offered.size(), "a page does not decompress");
    TakeStored(offered.size() - input.size());
  }
  Require(used - kept <= raw_left_, "a page does not have the size that its header gives");
  raw_left_ -= used - kept;
  ready_ = {room.data() + start, used - start};
}

}  // namespace tenon::columnar
