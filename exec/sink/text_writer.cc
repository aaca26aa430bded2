#include "exec/sink/text_writer.h"

#include <algorithm>
#include <mutex>

namespace tenon {
namespace {

// The stream that all workers write to, and its lock.
struct SharedStream {
  SegmentedStream& stream;
  bool ordered;
  size_t max_buffer_bytes;
  std::mutex mutex = {};
};

// One worker's text. It is written once there is enough of it and the stream is free; until then the worker
// computes on, and waits only when its buffer is full.
class WorkerText final : public TextBuffer {
 public:
  explicit WorkerText(SharedStream& shared) : shared_(shared), lock_(shared.mutex, std::defer_lock) {}

  void Print(Worker& worker, const Batch& batch, const RowFormat& format) {
    constexpr size_t kWriteBytes = 128 * kKiB;
    if (std::exchange(worker_, &worker) == nullptr) encoder_ = shared_.stream.NewEncoder();
    if (shared_.ordered && std::exchange(morsel_, worker.morsel()) != worker.morsel()) {
      worker.AtMorselEnd([this] {
        CompressIfWorthwhile();
        worker_->AwaitTurn();
        WriteRest();
      });
    }
    rows_ += batch.rows;
    try {
      format.Print(batch, *this);
      if (lock_.owns_lock() || text().size() >= kWriteBytes) {
        CompressIfWorthwhile();
        if (TryLock()) Write();
      }
    } catch (...) {
      Release();
      throw;
    }
    Release();
  }

  void WriteRest() {
    const std::lock_guard lock(shared_.mutex);
    Write();
  }

  uint64_t rows() const { return rows_; }

 private:
  // Less text would compress badly by itself, and is left to the stream.
  void CompressIfWorthwhile() {
    if (!encoder_ || text().size() < Segment::kTextBytes / 4) return;
    encoder_->Encode(text(), segment_);
    Clear();
  }

  // This may come in the middle of a line, so the stream then stays locked to the end of the batch.
  void MakeRoom(size_t size) override {
    if (encoder_ ? Compress() : Enlarge(size)) return;
    if (!lock_.owns_lock()) {
      if (shared_.ordered) worker_->AwaitTurn();
      lock_.lock();
    }
    Write();
  }

  // These two return whether they have made room without a write.
  bool Compress() {
    static_assert(Segment::kTextBytes >= 2 * kMaxReserve);
    if (capacity() == 0) Grow(Segment::kTextBytes);
    CompressIfWorthwhile();
    return segment_.size == 0 || segment_.size + Segment::kTextBytes <= shared_.max_buffer_bytes;
  }

  bool Enlarge(size_t size) {
    constexpr size_t kFirstBytes = 4 * kMaxReserve;
    const size_t larger = std::max(kFirstBytes, std::min(2 * capacity(), shared_.max_buffer_bytes));
    if (size >= larger - text().size() || (capacity() > 0 && TryLock())) return false;
    Grow(larger);
    return true;
  }

  bool TryLock() {
    return lock_.owns_lock() || ((!shared_.ordered || worker_->HasTurn()) && lock_.try_lock());
  }

  void Write() {
    if (segment_.size > 0) shared_.stream.WriteSegment(segment_);
    segment_.Clear();
    if (!text().empty()) shared_.stream.Write(text());
    Clear();
  }

  void Release() {
    if (lock_.owns_lock()) lock_.unlock();
  }

  SharedStream& shared_;
  std::unique_lock<std::mutex> lock_;
  std::unique_ptr<SegmentEncoder> encoder_;
  Segment segment_;  // It comes before the text.
  Worker* worker_ = nullptr;
  uint64_t morsel_ = UINT64_MAX;
  uint64_t rows_ = 0;
};

}  // namespace

struct TextWriter::State {
  State(Context& context, std::unique_ptr<RowFormat> row_format, SegmentedStream& out, bool ordered,
        bool one_of_many)
      : format(std::move(row_format)),
        shared{out, ordered, ordered && !one_of_many ? context.settings().reorder_bytes : kUnorderedBytes},
        texts(context.executor(), shared) {}

  std::unique_ptr<RowFormat> format;
  SharedStream shared;
  PerWorker<WorkerText> texts;
};

TextWriter::TextWriter(Context& context, std::unique_ptr<RowFormat> format, SegmentedStream& out,
                       bool ordered, bool one_of_many)
    : state_(std::make_unique<State>(context, std::move(format), out, ordered, one_of_many)) {}

TextWriter::~TextWriter() = default;

void TextWriter::Write(Worker& worker, const Batch& batch) {
  state_->texts[worker].Print(worker, batch, *state_->format);
}

uint64_t TextWriter::Finish() {
  uint64_t rows = 0;
  for (size_t i = 0; i < state_->texts.size(); ++i) {
    state_->texts[i].WriteRest();
    rows += state_->texts[i].rows();
  }
  return rows;
}

}  // namespace tenon
