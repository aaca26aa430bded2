#include "storage/fs/compression.h"

#include <gtest/gtest.h>
#include <malloc.h>

#include <random>
#include <string>

#include "storage/base/error.h"
#include "storage/formats/file_list.h"
#include "storage/fs/compressor.h"
#include "storage/fs/input_file.h"
#include "storage/fs/output_file.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

size_t AllocatedBytes() {
  const auto heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(Compression, HoldsNoMoreThanItDeclares) {
  constexpr size_t kBookkeepingBytes = 16 * kKiB;
  const test::ScratchFolder folder;
  std::mt19937 random(1);
  std::string text;
  while (text.size() < kMiB) text += std::to_string(random() % 1000) + "\n";
  std::string back(text.size() / 2, '\0');
  for (const std::string extension : {".gz", ".zst", ".bz2", ".bz", ".xz", ".deflate"}) {
    const std::string path = folder.path() + "/a" + extension;
    size_t before = AllocatedBytes();
    OutputFile out(path);
    EXPECT_LE(AllocatedBytes(), before + kBookkeepingBytes) << extension;
    out.Write(text);
    EXPECT_LE(AllocatedBytes(), before + OutputFile::BufferBytes(path)) << extension;
    out.Commit();

    Listing listing;
    listing.AddMatches(path, GlobRule::kShell);
    SpillArea spill(folder.path());
    FileList files(std::move(listing), kMiB, spill);
    files.MeasureDecompressors();
    const size_t declared = files.decompressor_bytes();
    before = AllocatedBytes();
    const auto in = files.Open(0);
    for (size_t got = 0; got < back.size();) got += in->Read(std::span(back).subspan(got));
    EXPECT_LE(AllocatedBytes(), before + declared + kBookkeepingBytes) << extension;
    EXPECT_TRUE(text.starts_with(back)) << extension;
  }
}

// Gives an archive a few bytes at a time.
class Trickle final : public InputStream {
 public:
  Trickle(std::string bytes, size_t step) : bytes_(std::move(bytes)), step_(step) {}

  size_t Read(std::span<char> into) override {
    const size_t size = bytes_.copy(into.data(), std::min(step_, into.size()), read_);
    read_ += size;
    return size;
  }
  uint64_t source_bytes() const override { return read_; }

 private:
  std::string bytes_;
  size_t step_;
  size_t read_ = 0;
};

std::string Unpacked(const std::string& archive, std::string_view extension, size_t step) {
  const auto stream =
      Decompress(std::make_unique<Trickle>(archive, step), *CompressionOfName(extension), "a", kGiB);
  std::string text;
  std::string block(step, '\0');
  while (const size_t size = stream->Read(block)) text.append(block, 0, size);
  return text;
}

struct StringOutput final : OutputStream {
  void Write(std::string_view more) override { bytes += more; }
  std::string bytes;
};

// Python's zlib made the deflate data and both checksums.
TEST(Gzip, ReadsEveryPartOfAHeaderWhereverTheInputIsCut) {
  using namespace std::string_literals;
  const std::string member =
      "\x1f\x8b\x08\x1e\x00\x00\x00\x00\x00\x03\x04\x00\x42\x43\x00\x00\x61\x2e\x63\x73\x76\x00\x6e\x6f\x74\x65\x00\x29\xc4\xcb\x4c\xe1\x32\xe4\x02\x00\x0f\xe9\x5b\xcd\x05\x00\x00\x00"s;
  for (size_t step = 1; step <= 2 * member.size(); ++step)
    EXPECT_EQ(Unpacked(member + member, ".gz", step), "id\n1\nid\n1\n") << step;
  for (size_t size = 1; size < member.size(); ++size)
    EXPECT_THROW(Unpacked(member.substr(0, size), ".gz", 64), Error) << size;
  std::string damaged = member;
  ++damaged[damaged.size() - 6];
  EXPECT_THROW(Unpacked(damaged, ".gz", 64), Error);
}

TEST(Compressor, JoinsSegmentsAndPlainWritesInOrder) {
  std::mt19937 random(2);
  for (size_t round = 0; round < 24; ++round) {
    const std::string_view extension = round % 2 == 0 ? ".gz" : ".zst";
    StringOutput archive;
    const auto compressor = MakeCompressor(*CompressionOfName(extension), archive);
    const auto encoder = compressor->NewEncoder();
    std::string all;
    for (size_t piece = 0; piece < round / 4; ++piece) {
      const size_t alphabet = random() % 2 == 0 ? 256 : 4;
      std::string text(Segment::kTextBytes >> random() % 3 * 8, '\0');
      for (char& c : text) c = static_cast<char>(random() % alphabet);
      all += text + text;
      Segment segment;
      encoder->Encode(text, segment);
      random() % 2 == 0 ? encoder->Encode(text, segment) : compressor->Write(text);
      compressor->WriteSegment(segment);
    }
    compressor->Finish();
    EXPECT_FALSE(archive.bytes.empty());
    EXPECT_TRUE(Unpacked(archive.bytes, extension, 1 + random() % 5000) == all) << round;
  }
}

}  // namespace
}  // namespace tenon
