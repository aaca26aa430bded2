#include "storage/fs/range_cache.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <list>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "storage/base/bytes.h"
#include "storage/base/stop.h"
#include "storage/data/buffer.h"
#include "storage/io/io_pool.h"

namespace tenon {
namespace {

constexpr size_t kMostFetches = 16;

// A request for this much takes hardly longer than one for a byte.
constexpr uint64_t kSmallExtentBytes = 256 * kKiB;

// Every extent counts as at least this much, which bounds their number.
constexpr uint64_t kLeastExtentBytes = 64 * kKiB;

struct RemoteObject {
  std::string key;
  uint64_t size;
  RangeFetcher fetch;
};

// A range that will be read in order.
struct Announcement {
  std::shared_ptr<const RemoteObject> object;
  const RandomAccessFile* reader = nullptr;
  uint64_t next = 0;  // The bytes before this have been requested.
  uint64_t end = 0;
  uint64_t gap_bytes = 0;    // These lie between small ranges that were merged, and will not be read.
  uint64_t ahead_bytes = 0;  // This is the size of its extents that are still to be read.
};

struct CachedExtent {
  uint64_t end() const { return offset + bytes; }
  uint64_t charge() const { return std::max(bytes, kLeastExtentBytes); }

  uint64_t offset = 0;
  uint64_t bytes = 0;
  Buffer data;
  bool done = false;
  std::exception_ptr failure;
  size_t pins = 0;  // Its fetch and each read of it hold one.
  uint64_t last_use = 0;
  std::shared_ptr<Announcement> announcement;  // This is set while `unread_bytes` is above 0.
  uint64_t unread_bytes = 0;
};

}  // namespace

class RangeCache::State : public std::enable_shared_from_this<State> {
 public:
  using Object = std::shared_ptr<const RemoteObject>;

  explicit State(size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  uint64_t extent_bytes() const { return std::min<uint64_t>(capacity_bytes_ / 8, 8 * kMiB); }

  // A failure is kept for all the workers of the scan that met it, but a later scan tries again.
  void ForgetFailures(const RemoteObject& object) {
    const std::scoped_lock lock(mutex_);
    for (auto at = extents_.lower_bound({object.key, 0}); IsOf(at, object);)
      at = at->second.failure && at->second.pins == 0 ? Erase(at) : std::next(at);
  }

  void Announce(const RandomAccessFile& reader, const Object& object, std::vector<ByteRange> ranges) {
    std::ranges::sort(ranges, {}, &ByteRange::offset);
    const std::scoped_lock lock(mutex_);
    Announcement* last = nullptr;
    for (const ByteRange& range : ranges) {
      if (range.offset >= object->size || range.bytes == 0) continue;
      const uint64_t end = range.offset + std::min(range.bytes, object->size - range.offset);
      if (last != nullptr && range.offset <= last->end + kLeastExtentBytes &&
          end - last->next <= extent_bytes()) {
        last->gap_bytes += range.offset - std::min(range.offset, last->end);
        last->end = std::max(last->end, end);
      } else {
        last = &Add({object, &reader, range.offset, end});
      }
    }
    FetchAhead();
  }

  // Announces [begin, end), as the rest of the reader's range that ends at `begin` if there is one.
  void Extend(const RandomAccessFile& reader, const Object& object, uint64_t begin, uint64_t end) {
    const std::scoped_lock lock(mutex_);
    const auto earlier = std::ranges::find_if(
        waiting_, [&](const auto& range) { return range->reader == &reader && range->end == begin; });
    if (earlier != waiting_.end()) {
      (*earlier)->end = end;
    } else {
      Add({object, &reader, begin, end});
    }
    FetchAhead();
  }

  // Drops the reader's announcements. The requests that are under way go on, since the file is often opened
  // again.
  void Withdraw(const RandomAccessFile& reader, const RemoteObject& object) {
    const std::scoped_lock lock(mutex_);
    waiting_.remove_if([&](const auto& range) { return range->reader == &reader; });
    for (auto at = extents_.lower_bound({object.key, 0}); IsOf(at, object); ++at) {
      if (at->second.announcement && at->second.announcement->reader == &reader) Release(at->second);
    }
  }

  // Copies at least one byte, and returns how many.
  size_t ReadSome(const Object& object, uint64_t offset, std::span<char> into) {
    std::unique_lock lock(mutex_);
    CachedExtent* extent = nullptr;
    WaitUnlessStopped(changed_, lock, [&] { return (extent = Demand(object, offset, into.size())); });
    const Pin pin(*this, *extent);
    FetchAhead();
    WaitUnlessStopped(changed_, lock, [&] { return extent->done; });
    if (extent->failure) std::rethrow_exception(extent->failure);
    const size_t bytes = std::min<uint64_t>(into.size(), extent->end() - offset);
    lock.unlock();
    std::memcpy(into.data(), extent->data.data() + (offset - extent->offset), bytes);
    lock.lock();
    extent->last_use = ++clock_;
    extent->unread_bytes -= std::min(extent->unread_bytes, bytes);
    if (extent->unread_bytes == 0) Release(*extent);
    FetchAhead();
    return bytes;
  }

 private:
  using Extents = std::map<std::pair<std::string, uint64_t>, CachedExtent>;

  // It is made and destroyed under the mutex.
  class Pin {
   public:
    Pin(State& state, CachedExtent& extent) : state_(state), extent_(extent) { ++extent_.pins; }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() {
      if (--extent_.pins == 0) state_.changed_.notify_all();
    }

   private:
    State& state_;
    CachedExtent& extent_;
  };

  Announcement& Add(Announcement range) {
    return *waiting_.emplace_back(std::make_shared<Announcement>(std::move(range)));
  }

  bool IsOf(Extents::const_iterator at, const RemoteObject& object) const {
    return at != extents_.end() && at->first.first == object.key;
  }

  // The extent that holds `offset`; or else null, and the widest range round `offset` that no extent holds.
  struct Place {
    CachedExtent* extent = nullptr;
    uint64_t free_begin = 0;
    uint64_t free_end = 0;
  };

  Place Find(const RemoteObject& object, uint64_t offset) {
    const auto after = extents_.upper_bound({object.key, offset});
    Place place{.free_end = IsOf(after, object) ? after->second.offset : object.size};
    if (after != extents_.begin() && IsOf(std::prev(after), object)) {
      CachedExtent& before = std::prev(after)->second;
      if (before.end() > offset) return {&before};
      place.free_begin = before.end();
    }
    return place;
  }

  // The extent that holds `offset`, which this requests if there is none. Null if there is no room yet.
  CachedExtent* Demand(const Object& object, uint64_t offset, uint64_t bytes) {
    for (;;) {
      const Place place = Find(*object, offset);
      if (place.extent != nullptr) return place.extent;
      const auto range = std::ranges::find_if(waiting_, [&](const auto& one) {
        return one->object->key == object->key && offset - one->next < 2 * extent_bytes() &&
               offset < one->end;
      });
      if (range != waiting_.end()) {
        if (!Advance(range, /*demanded=*/true)) return nullptr;
        continue;
      }
      // A small file is fetched whole. Near the end of a file, the bytes before come too, as a footer needs.
      const uint64_t size = object->size <= 2 * kSmallExtentBytes ? object->size : kSmallExtentBytes;
      const uint64_t begin = std::max(place.free_begin, std::min(offset, object->size - size));
      const uint64_t end = std::max(begin + size, offset + std::min(bytes, extent_bytes()));
      return Request(object, begin, std::min(end, place.free_end) - begin, /*demanded=*/true);
    }
  }

  // The ranges take turns, since a reader of columns reads several side by side.
  void FetchAhead() {
    while (fetches_ < kMostFetches && !waiting_.empty()) {
      const auto range = std::ranges::min_element(waiting_, {}, &Announcement::ahead_bytes);
      if (!Advance(range, /*demanded=*/false)) return;
    }
  }

  // Requests the next extent of a range, or passes over one that is cached. Returns false for want of room.
  bool Advance(std::list<std::shared_ptr<Announcement>>::iterator at, bool demanded) {
    Announcement& range = **at;
    const Place place = Find(*range.object, range.next);
    if (place.extent != nullptr) {
      place.extent->last_use = ++clock_;
      range.next = place.extent->end();
    } else {
      const uint64_t share = std::max(capacity_bytes_ / 2 / waiting_.size(), kLeastExtentBytes);
      const uint64_t most = range.gap_bytes > 0 ? extent_bytes() : std::min(share, extent_bytes());
      const uint64_t bytes = std::min(most, std::min(range.end, place.free_end) - range.next);
      if (!demanded && ahead_bytes_ + bytes > capacity_bytes_ / 4 * 3) return false;
      CachedExtent* const extent = Request(range.object, range.next, bytes, demanded);
      if (extent == nullptr) return false;
      extent->announcement = *at;
      extent->unread_bytes = bytes - std::min(range.gap_bytes, bytes - 1);
      range.ahead_bytes += extent->charge();
      ahead_bytes_ += extent->charge();
      range.next += bytes;
    }
    if (range.next >= range.end) waiting_.erase(at);
    return true;
  }

  // Evicts what has been used least lately. Only a read that is waiting may evict what is still to be read.
  CachedExtent* Request(const Object& object, uint64_t offset, uint64_t bytes, bool demanded) {
    CachedExtent fresh{.offset = offset, .bytes = bytes, .pins = 1, .last_use = ++clock_};
    const auto worth = [](const Extents::value_type& entry) {
      const CachedExtent& extent = entry.second;
      return std::tuple(extent.pins > 0, extent.announcement != nullptr, extent.last_use);
    };
    while (held_bytes_ + fresh.charge() > capacity_bytes_) {
      const auto victim = std::ranges::min_element(extents_, {}, worth);
      if (victim->second.pins > 0 || (victim->second.announcement && !demanded)) return nullptr;
      if (victim->second.data.size() == bytes) fresh.data = std::move(victim->second.data);
      Erase(victim);
    }
    const auto placed = extents_.emplace(std::pair(object->key, offset), std::move(fresh)).first;
    CachedExtent& extent = placed->second;
    try {
      PostIo([state = shared_from_this(), object, &extent] { state->Fetch(*object, extent); });
    } catch (...) {
      extents_.erase(placed);
      throw;
    }
    held_bytes_ += extent.charge();
    ++fetches_;
    return &extent;
  }

  void Fetch(const RemoteObject& object, CachedExtent& extent) {
    std::exception_ptr failure;
    try {
      if (extent.data.size() != extent.bytes) extent.data = Buffer(extent.bytes);
      object.fetch(extent.offset, extent.data.span());
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    extent.failure = std::move(failure);
    extent.done = true;
    --extent.pins;
    --fetches_;
    changed_.notify_all();
    try {
      if (!extent.failure) FetchAhead();
    } catch (...) {
      return;  // The next read tries again, and reports why it cannot.
    }
  }

  void Release(CachedExtent& extent) {
    if (!extent.announcement) return;
    std::exchange(extent.announcement, nullptr)->ahead_bytes -= extent.charge();
    ahead_bytes_ -= extent.charge();
    extent.unread_bytes = 0;
  }

  Extents::iterator Erase(Extents::iterator at) {
    Release(at->second);
    held_bytes_ -= at->second.charge();
    return extents_.erase(at);
  }

  const uint64_t capacity_bytes_;
  std::mutex mutex_;  // It guards the rest, but not the bytes of a pinned extent.
  std::condition_variable_any changed_;
  Extents extents_;
  std::list<std::shared_ptr<Announcement>> waiting_;  // These have bytes that are not yet requested.
  uint64_t held_bytes_ = 0;
  uint64_t ahead_bytes_ = 0;
  size_t fetches_ = 0;
  uint64_t clock_ = 0;
};

class RangeCache::Reader final : public RandomAccessFile {
 public:
  Reader(std::shared_ptr<State> state, RemoteObject object)
      : state_(std::move(state)), object_(std::make_shared<const RemoteObject>(std::move(object))) {
    state_->ForgetFailures(*object_);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() override { state_->Withdraw(*this, *object_); }

  uint64_t size() const override { return object_->size; }
  bool remote() const override { return true; }

  void WillRead(std::span<const ByteRange> ranges) const override {
    const std::scoped_lock lock(mutex_);
    announces_ = true;
    state_->Announce(*this, object_, {ranges.begin(), ranges.end()});
  }

  size_t ReadAt(uint64_t offset, std::span<char> into) const override {
    if (offset >= size()) return 0;
    into = into.first(std::min<uint64_t>(into.size(), size() - offset));
    Anticipate(offset, offset + into.size());
    for (size_t done = 0; done < into.size();)
      done += state_->ReadSome(object_, offset + done, into.subspan(done));
    return into.size();
  }

 private:
  // A reader that announces nothing, such as a decompressor, is taken to go on in order for at least as long
  // as it has so far.
  void Anticipate(uint64_t begin, uint64_t end) const {
    const std::scoped_lock lock(mutex_);
    if (announces_) return;
    if (begin != std::exchange(run_end_, end)) {
      if (expected_end_ > run_begin_) state_->Withdraw(*this, *object_);
      run_begin_ = expected_end_ = begin;
    }
    const uint64_t run_bytes = begin - run_begin_;
    if (end - run_begin_ <= kSmallExtentBytes || expected_end_ >= std::min(end + 2 * run_bytes, size()))
      return;
    const uint64_t from = std::max(begin, expected_end_);
    expected_end_ = std::min(end + 4 * run_bytes, size());
    state_->Extend(*this, object_, from, expected_end_);
  }

  std::shared_ptr<State> state_;
  State::Object object_;
  mutable std::mutex mutex_;  // It guards the rest.
  mutable bool announces_ = false;
  mutable uint64_t run_begin_ = 0;  // The latest reads have followed one another from here to `run_end_`.
  mutable uint64_t run_end_ = 0;
  mutable uint64_t expected_end_ = 0;
};

RangeCache::RangeCache(size_t capacity_bytes) : state_(std::make_shared<State>(capacity_bytes)) {
  TENON_CHECK(capacity_bytes >= 8 * kSmallExtentBytes);
}

std::unique_ptr<RandomAccessFile> RangeCache::Open(std::string key, uint64_t size, RangeFetcher fetch) const {
  return std::make_unique<Reader>(state_, RemoteObject{std::move(key), size, std::move(fetch)});
}

size_t RangeCache::extent_bytes() const { return state_->extent_bytes(); }

}  // namespace tenon
