#include "storage/formats/csv/sample_scan.h"

#include <algorithm>
#include <vector>

#include "storage/fs/file_system.h"

namespace tenon {
namespace {

constexpr size_t kWindows = 128;
constexpr size_t kWindowBytes = 16 * kKiB;
constexpr size_t kWindowsPerRequest = 4;  // A remote file has fewer and wider windows.

// A morsel is the windows of one file.
class SampleDecoder final : public TextDecoder {
 public:
  using TextDecoder::TextDecoder;

  bool Claim() override { return ++claims_ <= files_; }
  size_t file() const override { return (claims_ - 1) * pass_.input.files->size() / files_; }

  bool Decode(BatchCallback emit) override {
    UsePart(std::make_shared<TextPart>(pass_.input.open(file())));
    const std::optional<InputStream::Extent> rest = part_->body->Rest();
    if (!rest) return true;
    const RowRules& rules = part_->rules;
    const size_t merged = rest->file->remote() ? kWindowsPerRequest : 1;
    const uint64_t step =
        std::max<uint64_t>((rest->end - rest->begin) / (kWindows / files_), kWindowBytes) * merged;
    std::vector<ByteRange> windows;
    for (uint64_t offset = rest->begin; offset < rest->end; offset += step)
      windows.push_back({offset, std::min<uint64_t>(merged * kWindowBytes, rest->end - offset)});
    rest->file->WillRead(windows);
    const Buffer room(merged * kWindowBytes);
    TextIndex index;
    for (const auto [offset, bytes] : windows) {
      const std::span window = room.span().first(bytes);
      const std::string_view text(room.data(), rest->file->ReadAt(offset, window));
      index.Build(text, offset == rest->begin ? ScanState() : GuessState(text, rules), rules);
      if (index.FirstRowEnd() == std::string_view::npos) continue;
      const size_t begin = offset == rest->begin ? 0 : NextRowStart(text, index.FirstRowEnd());
      try {
        if (!Parse({text, &index, begin, NextRowStart(text, index.LastRowEnd())}, emit)) return false;
      } catch (const Error&) {
        continue;  // The scan will report the error, with its true line.
      }
    }
    return true;
  }

 private:
  size_t files_ = std::min(pass_.input.files->size(), kWindows / 4);
  size_t claims_ = 0;
};

class SampleScan final : public TextPass {
 public:
  using TextPass::TextPass;

  std::unique_ptr<TextDecoder> NewTextDecoder(ScanObserver& observer) override {
    return std::make_unique<SampleDecoder>(pass_, observer);
  }
};

}  // namespace

std::unique_ptr<TextPass> SampleWindows(TextPassSpec pass) {
  return std::make_unique<SampleScan>(std::move(pass));
}

}  // namespace tenon
