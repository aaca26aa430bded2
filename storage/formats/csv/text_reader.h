#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "storage/formats/csv/partition_scan.h"
#include "storage/formats/csv/text_decoder.h"
#include "storage/formats/reader.h"

namespace tenon {

// Reads delimited text. It chooses the pass that fits the input and the scan.
class TextReader final : public FormatReader {
 public:
  TextReader(TextInput input, size_t max_row_bytes)
      : input_(std::move(input)), max_row_bytes_(max_row_bytes) {}

  const Schema& schema() const override { return input_.schema; }
  std::optional<Estimate> estimate() const override;
  size_t BufferBytes(size_t workers) const override;
  std::optional<char> delimiter() const override;
  bool CanPassThrough(uint32_t column, Dialect dialect) const override;
  bool sliceable() const override;

  std::unique_ptr<FormatScan> Scan(const ScanSpec& spec, const ScanResources& resources) const override {
    return ScanText(spec, resources);
  }
  std::unique_ptr<FormatScan> Sample(const ScanSpec& spec, const ScanResources& resources) const override {
    return SampleText(spec, resources);
  }
  std::unique_ptr<FormatScan> ScanPartition(const ScanSpec& spec,
                                            const ScanResources& resources) const override;

  // Scan and Sample, for a format that is built on lines of text.
  std::unique_ptr<TextPass> ScanText(const ScanSpec& spec, const ScanResources& resources) const;
  std::unique_ptr<TextPass> SampleText(const ScanSpec& spec, const ScanResources& resources) const;

 private:
  // What the start of the first file shows.
  struct Head {
    double row_bytes;
    bool seekable = false;
    bool remote = false;
  };

  const Head& head() const;
  TextPassSpec PassOf(const ScanSpec& spec, const ScanResources& resources) const;

  TextInput input_;
  size_t max_row_bytes_;
  mutable std::optional<Head> head_;
  mutable PartitionScans partitions_;
};

}  // namespace tenon
