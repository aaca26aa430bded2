#include "exec/exchange/exchange_sink.h"

#include <algorithm>
#include <optional>

#include "exec/exchange/task_sink.h"
#include "storage/base/hash.h"

namespace tenon {
namespace {

// With the seed of a join or of a scan's partitions, one task would fill only some of those partitions.
constexpr uint64_t kExchangeSeed = UINT64_MAX - 1;

class ExchangeSink final : public TaskSink {
 public:
  ExchangeSink(ExchangeSpec spec, const Sender& sender, uint32_t channel, int32_t first_destination)
      : spec_(std::move(spec)),
        sender_(sender),
        channel_(channel),
        first_destination_(first_destination),
        encoder_(spec_.key),
        hot_keys_(spec_.hot_keys.empty() ? 0 : spec_.partitions) {
    for (const ExchangeSpec::HotKey& hot : spec_.hot_keys)
      hot_keys_[PartitionOf(HashKey(hot.key, kExchangeSeed), spec_.partitions)].push_back({&hot});
  }

  void Open(Context& context, const SinkInput& /*input*/) override {
    writer_.emplace(context, sender_, channel_, first_destination_, spec_.all_partitions());
  }

  void Consume(Worker& /*worker*/, const Batch& batch) override {
    const bool by_task = spec_.kind == ExchangeSpec::Kind::kByTask;
    places_.assign(batch.rows, by_task ? sender_.task : 0);
    if (!by_task && spec_.partitions > 1) {
      const std::span<const std::string_view> keys = encoder_.Encode(batch);
      spec_.kind == ExchangeSpec::Kind::kRange ? PlaceByRange(keys) : PlaceByHash(batch, keys);
    }
    writer_->Add(batch, places_);
    rows_ += batch.rows;
  }

  void Finish() override { writer_->Finish(); }

 private:
  struct Dealer {
    const ExchangeSpec::HotKey* hot;
    uint64_t rows = 0;
  };

  void PlaceByRange(std::span<const std::string_view> keys) {
    const auto before = [](std::string_view a, std::string_view b) { return CompareBytes(a, b) < 0; };
    for (size_t row = 0; row < keys.size(); ++row) {
      places_[row] = static_cast<uint32_t>(std::ranges::upper_bound(spec_.bounds, keys[row], before) -
                                           spec_.bounds.begin());
    }
  }

  void PlaceByHash(const Batch& batch, std::span<const std::string_view> keys) {
    hashes_.resize(keys.size());
    HashKeys(keys, kExchangeSeed, hashes_.data());
    for (size_t row = 0; row < keys.size(); ++row) places_[row] = PartitionOf(hashes_[row], spec_.partitions);
    for (size_t row = 0; !hot_keys_.empty() && row < keys.size(); ++row) {
      for (Dealer& dealer : hot_keys_[places_[row]]) {
        if (!SameBytes(dealer.hot->key, keys[row])) continue;
        spec_.copies_hot_keys ? Copy(batch, row, *dealer.hot) : Deal(row, dealer);
      }
    }
    if (!spec_.scatters_null_keys) return;
    for (const KeyPart& part : spec_.key) {
      for (size_t row = 0; row < batch.rows; ++row) {
        if (batch.columns[part.column][row].is_null()) places_[row] = sender_.task % spec_.partitions;
      }
    }
  }

  // The usual partition gets the first two rows. So its task knows whether the key has any rows, and whether
  // it has several, and can count the partners for all.
  void Deal(size_t row, Dealer& dealer) {
    const auto turn = static_cast<uint32_t>(dealer.rows++ / 2 % (dealer.hot->partitions + 1));
    if (turn > 0) places_[row] = dealer.hot->first_partition + turn - 1;
  }

  void Copy(const Batch& batch, size_t row, const ExchangeSpec::HotKey& hot) {
    const Batch one = Slice(batch, row, 1, slice_);
    for (uint32_t place = hot.first_partition; place < hot.first_partition + hot.partitions; ++place)
      writer_->Add(one, {&place, 1});
  }

  ExchangeSpec spec_;
  const Sender& sender_;
  uint32_t channel_;
  int32_t first_destination_;
  KeyEncoder encoder_;
  std::vector<std::vector<Dealer>> hot_keys_;  // by their usual partitions
  std::optional<BlockWriter> writer_;
  std::vector<uint64_t> hashes_;
  std::vector<uint32_t> places_;
  std::vector<const Value*> slice_;
};

}  // namespace

SinkPtr MakeExchangeSink(ExchangeSpec spec, const Sender& sender, uint32_t channel) {
  return std::make_shared<ExchangeSink>(std::move(spec), sender, channel, 0);
}

SinkPtr MakeCollectingSink(const Sender& sender, uint32_t channel) {
  return std::make_shared<ExchangeSink>(ExchangeSpec(), sender, channel, kToCoordinator);
}

}  // namespace tenon
