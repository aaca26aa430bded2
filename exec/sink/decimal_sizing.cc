#include "exec/sink/decimal_sizing.h"

#include <algorithm>

#include "storage/data/decimal_text.h"
#include "storage/data/memory_guard.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"
#include "storage/spill/spool.h"

namespace tenon {

DigitCounts::DigitCounts(const Field& field)
    : own_(IsNumber(field.type) && HoldsBytes(field.type) && !field.exact), wanted_(own_) {
  for (const Field& child : field.children) wanted_ |= children_.emplace_back(child).wanted_;
}

void DigitCounts::MeasureRows(const Batch& batch) {
  for (size_t column = 0; column < children_.size(); ++column) {
    if (!children_[column].wanted_) continue;
    for (const Value cell : batch.column(column)) children_[column].Measure(cell);
  }
}

void DigitCounts::Absorb(const DigitCounts& other) {
  whole_ = std::max(whole_, other.whole_);
  scale_ = std::max(scale_, other.scale_);
  for (size_t i = 0; i < children_.size(); ++i) children_[i].Absorb(other.children_[i]);
}

void DigitCounts::Declare(Field& field) const {
  constexpr int32_t kMostDigits = 38;  // Many programs read a longer decimal as a double.
  if (own_ && whole_ + scale_ <= kMostDigits) {
    field.exact = {ExactType::Kind::kDecimal, kMostDigits, static_cast<int32_t>(scale_)};
  } else if (own_) {
    field = {field.name, Type::kText};
  }
  for (size_t i = 0; i < children_.size(); ++i) children_[i].Declare(field.children[i]);
}

void DigitCounts::Measure(Value value) {
  if (!wanted_ || !HoldsBytes(value.type())) return;
  if (own_) {
    const DecimalText text = DecimalText::Lex(value.bytes()).value_or(DecimalText());
    whole_ = std::max(whole_, Decimal::Of(text).magnitude);
    scale_ = std::max(scale_, std::ssize(text.fraction) - text.exponent.value_or(0));
  } else if (value.type() == Type::kBag) {
    BagReader reader(value);
    for (Value tuple; reader.Next(tuple);) Measure(tuple);
  } else if (IsNested(value.type())) {
    const bool map = value.type() == Type::kMap;
    for (size_t i = 0; const Value part : PackedValues(value.bytes())) {
      if (map ? i % 2 == 1 : i < children_.size()) children_[map ? 0 : i].Measure(part);
      ++i;
    }
  }
}

namespace {

class SizingWriter final : public GroupWriter {
 public:
  SizingWriter(GroupFormat format, size_t group_bytes, SpillArea& spill)
      : format_(std::move(format)), group_bytes_(group_bytes), spill_(spill) {}

  std::unique_ptr<GroupEncoder> NewEncoder() override { return std::make_unique<Encoder>(*this); }

  void Finish(OutputStream& out) override {
    constexpr size_t kBatchRows = 256;
    digits_.Declare(row_);
    const std::unique_ptr<GroupWriter> writer = format_.open(row_.children);
    const std::unique_ptr<GroupEncoder> encoder = writer->NewEncoder();
    SpoolReader reader(row_.children.size(), kBatchRows);
    reader.Open(rows_);
    for (Batch batch = reader.Next(); batch.rows > 0;) {
      PollMemory();
      encoder->Add(batch);
      batch = reader.Next();
      if (batch.rows > 0 && encoder->held_bytes() < group_bytes_) continue;
      encoder->Seal();
      encoder->Append(out);
    }
    writer->Finish(out);
  }

 private:
  class Encoder final : public GroupEncoder {
   public:
    explicit Encoder(SizingWriter& writer)
        : writer_(writer), digits_(writer.row_), rows_(writer.spill_, SIZE_MAX) {}

    void Add(const Batch& batch) override {
      digits_.MeasureRows(batch);
      rows_.Add(batch);
    }

    size_t held_bytes() const override { return rows_.held_bytes(); }
    void Seal() override {}

    void Append(OutputStream& /*out*/) override {
      writer_.digits_.Absorb(digits_);
      Buffer scratch;
      for (size_t i = 0; i < rows_.blocks(); ++i) {
        for (std::string_view block = rows_.ReadBlock(i, scratch); !block.empty();)
          writer_.rows_.AddPacked(TakeRow(block));
      }
      rows_.Clear();
    }

   private:
    SizingWriter& writer_;
    DigitCounts digits_;
    Spool rows_;
  };

  GroupFormat format_;
  size_t group_bytes_;
  SpillArea& spill_;
  Field row_{.children = format_.schema};
  DigitCounts digits_{row_};
  Spool rows_{spill_, kMiB};
};

}  // namespace

std::unique_ptr<GroupWriter> OpenWithSizedDecimals(GroupFormat format, size_t group_bytes, SpillArea& spill) {
  if (!DigitCounts({.children = format.schema}).wanted()) return format.open(format.schema);
  return std::make_unique<SizingWriter>(std::move(format), group_bytes, spill);
}

}  // namespace tenon
