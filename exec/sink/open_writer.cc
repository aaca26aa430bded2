#include "exec/sink/open_writer.h"

#include <utility>

namespace tenon {

// Holds a header back until the first rows, so that a job that fails early prints nothing like a result.
class OpenWriter::HeadedStream final : public SegmentedStream {
 public:
  HeadedStream(std::string header, SegmentedStream& out) : header_(std::move(header)), out_(out) {}

  void Write(std::string_view bytes) override {
    WriteHeader();
    out_.Write(bytes);
  }

  std::unique_ptr<SegmentEncoder> NewEncoder() const override { return out_.NewEncoder(); }

  void WriteSegment(const Segment& segment) override {
    WriteHeader();
    out_.WriteSegment(segment);
  }

  void WriteHeader() { out_.Write(std::exchange(header_, {})); }

 private:
  std::string header_;
  SegmentedStream& out_;
};

OpenWriter::OpenWriter(Context& context, FormatWriter format, SegmentedStream& out, bool ordered,
                       bool one_of_many)
    : warnings_(context.warnings()),
      format_(std::move(format)),
      out_(std::make_unique<HeadedStream>(std::move(format_.header), out)),
      ordered_(ordered) {
  if (format_.rows) text_.emplace(context, std::move(format_.rows), *out_, ordered, one_of_many);
  if (format_.groups) groups_.emplace(context, *std::move(format_.groups), *out_, ordered);
}

OpenWriter::~OpenWriter() = default;

void OpenWriter::Write(Worker& worker, const Batch& batch) {
  if (text_) return text_->Write(worker, batch);
  if (groups_) return groups_->Write(worker, batch);
  if (ordered_) worker.AwaitTurn();
  const std::scoped_lock lock(mutex_);
  format_.serial->Write(batch, *out_);
  rows_ += batch.rows;
}

uint64_t OpenWriter::Finish(const std::string& name) {
  if (text_) {
    rows_ = text_->Finish();
  } else if (groups_) {
    rows_ = groups_->Finish();
  } else {
    format_.serial->Finish(*out_);
  }
  if (format_.header_without_rows) out_->WriteHeader();
  if (format_.report) {
    format_.report([&](std::string_view event, uint64_t count, std::string_view example) {
      warnings_.Add(name, event, count, example);
    });
  }
  return rows_;
}

}  // namespace tenon
