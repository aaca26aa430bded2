// If any order will do, each worker fills a group of its own, and appends it to the file when it is full.
//
// An ordered group has the rows of many morsels, and so of all workers. Each batch is therefore packed and
// set aside under its morsel's number. A worker whose turn it is knows that nothing can come before its own
// rows and the earlier ones, and cuts those into numbered groups. Any worker that comes by then takes a group
// and encodes it. Only appending the groups, in the order of their numbers, is serial.

#include "exec/sink/group_driver.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <map>
#include <mutex>

#include "exec/sink/decimal_sizing.h"
#include "storage/data/packed.h"

namespace tenon {
namespace {

size_t GroupBytes(size_t wanted_bytes, const Settings& settings) {
  return std::min(wanted_bytes, settings.reorder_bytes);
}

// The packed rows of one batch.
struct PackedBatch {
  Buffer bytes;
  std::vector<uint32_t> sizes;

  explicit PackedBatch(const Batch& batch) {
    PackedRowSizes(batch, sizes);
    size_t total = 0;
    for (const uint32_t size : sizes) total += size;
    bytes = Buffer(total);
    char* to = bytes.data();
    for (size_t row = 0; row < batch.rows; ++row) to = PackRow(to, batch, row);
  }

  size_t held_bytes() const {
    constexpr size_t kOverheadBytes = 256;
    return bytes.size() + sizes.size() * sizeof(uint32_t) + kOverheadBytes;
  }
};

using PackedGroup = std::vector<PackedBatch>;

}  // namespace

class GroupDriver::State {
 public:
  State(Context& context, GroupFormat format, OutputStream& out, bool ordered)
      : width_(format.schema.size()),
        group_bytes_(GroupBytes(format.group_bytes, context.settings())),
        ordered_(ordered),
        out_(out),
        writer_(OpenWithSizedDecimals(std::move(format), group_bytes_, context.spill())),
        locals_(context.executor()) {}

  void Write(Worker& worker, const Batch& batch) {
    Local& local = locals_[worker];
    local.rows += batch.rows;
    if (ordered_) return WriteInOrder(worker, batch);
    EncoderOf(local).Add(batch);
    local.has_rows = true;
    if (local.encoder->held_bytes() >= group_bytes_) AppendOwnGroup(local);
  }

  uint64_t Finish() {
    Release(UINT64_MAX);
    if (!open_.empty()) ready_.push_back(std::move(open_));
    for (PackedGroup& group : ready_) EncodeInTurn(locals_[size_t{0}], std::move(group), taken_++);
    uint64_t rows = 0;
    for (size_t i = 0; i < locals_.size(); ++i) {
      if (locals_[i].has_rows) AppendOwnGroup(locals_[i]);
      locals_[i].encoder.reset();
      rows += locals_[i].rows;
    }
    writer_->Finish(out_);
    return rows;
  }

 private:
  struct Local {
    std::unique_ptr<GroupEncoder> encoder;
    bool has_rows = false;
    uint64_t rows = 0;
  };

  GroupEncoder& EncoderOf(Local& local) {
    if (!local.encoder) local.encoder = writer_->NewEncoder();
    return *local.encoder;
  }

  void AppendOwnGroup(Local& local) {
    local.encoder->Seal();
    local.has_rows = false;
    const std::scoped_lock lock(appending_);
    local.encoder->Append(out_);
  }

  void WriteInOrder(Worker& worker, const Batch& batch) {
    PackedBatch packed(batch);
    bool has_turn = worker.HasTurn();
    std::unique_lock lock(queueing_);
    queued_bytes_ += packed.held_bytes();
    waiting_.emplace(worker.morsel(), std::move(packed));
    while (true) {
      if (has_turn) Release(worker.morsel());
      const bool crowded = queued_bytes_ > locals_.size() * group_bytes_;
      if (!ready_.empty()) {
        PackedGroup group = std::move(ready_.front());
        ready_.pop_front();
        for (const PackedBatch& each : group) queued_bytes_ -= each.held_bytes();
        const uint64_t number = taken_++;
        lock.unlock();
        return EncodeInTurn(locals_[worker], std::move(group), number);
      }
      if (has_turn || !crowded) return;
      lock.unlock();
      worker.AwaitTurn();
      has_turn = true;
      lock.lock();
    }
  }

  // Moves the rows of the morsels up to `morsel` into groups.
  void Release(uint64_t morsel) {
    for (auto first = waiting_.begin(); first != waiting_.end() && first->first <= morsel;
         first = waiting_.erase(first)) {
      open_bytes_ += open_.emplace_back(std::move(first->second)).held_bytes();
      if (open_bytes_ < group_bytes_) continue;
      ready_.push_back(std::exchange(open_, {}));
      open_bytes_ = 0;
    }
  }

  // Other workers have taken all the earlier groups, so the wait for them ends.
  void EncodeInTurn(Local& local, PackedGroup group, uint64_t number) {
    std::unique_lock lock(appending_, std::defer_lock);
    try {
      GroupEncoder& encoder = EncoderOf(local);
      AddAll(std::move(group), encoder);
      encoder.Seal();
      lock.lock();
      appended_one_.wait(lock, [&] { return appended_ == number || failure_; });
      if (failure_) std::rethrow_exception(failure_);
      encoder.Append(out_);
      ++appended_;
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      failure_ = std::current_exception();
      appended_one_.notify_all();
      throw;
    }
    appended_one_.notify_all();
  }

  void AddAll(PackedGroup group, GroupEncoder& encoder) const {
    BatchBuffer cells;
    std::vector<const char*> rows;
    for (PackedBatch& packed : group) {
      rows.clear();
      for (const char* row = packed.bytes.data(); const uint32_t size : packed.sizes)
        rows.push_back(std::exchange(row, row + size));
      cells.Reserve(width_, rows.size());
      UnpackRows(rows, cells.columns());
      encoder.Add(cells.First(rows.size()));
      packed.bytes = Buffer();
    }
  }

  size_t width_;
  size_t group_bytes_;
  bool ordered_;
  OutputStream& out_;
  std::unique_ptr<GroupWriter> writer_;
  PerWorker<Local> locals_;

  std::mutex queueing_;
  std::multimap<uint64_t, PackedBatch> waiting_;  // by morsel, and then as they came
  PackedGroup open_;
  size_t open_bytes_ = 0;
  std::deque<PackedGroup> ready_;
  size_t queued_bytes_ = 0;  // of the three above
  uint64_t taken_ = 0;

  std::mutex appending_;
  std::condition_variable appended_one_;
  uint64_t appended_ = 0;
  std::exception_ptr failure_;
};

// An encoder has room to spare in its buffers. The rows that wait for their turn are counted with any ordered
// output.
size_t GroupDriver::BufferBytes(size_t group_bytes, const Settings& settings) {
  return settings.threads * GroupBytes(group_bytes, settings) * 3 / 2;
}

GroupDriver::GroupDriver(Context& context, GroupFormat format, OutputStream& out, bool ordered)
    : state_(std::make_unique<State>(context, std::move(format), out, ordered)) {}

GroupDriver::~GroupDriver() = default;

void GroupDriver::Write(Worker& worker, const Batch& batch) {
  if (batch.rows > 0) state_->Write(worker, batch);
}

uint64_t GroupDriver::Finish() { return state_->Finish(); }

}  // namespace tenon
