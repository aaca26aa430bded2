// Each input has a current batch. For the least key, every input that has it finds the end of its
// rows, and their product is noted as row numbers. The cells are gathered later, a column at a time, when the
// output is full or an input is about to lose its batch. So the usual key copies nothing.
//
// A key whose rows reach the end of a batch may go on for any length. The first such input is streamed. Only
// if a second one has that key at the end of its batch too are its rows spooled, to be read once for each
// batch of the first.

#include "exec/join/merge_join.h"

#include <algorithm>
#include <array>
#include <bit>

#include "exec/join/pair_once_join.h"
#include "exec/runtime/make_source.h"
#include "exec/runtime/push_bounded.h"
#include "storage/base/cpu.h"
#include "storage/key/key_window.h"
#include "storage/spill/spool.h"

namespace tenon {
namespace {

// A bit for each input.
using InputSet = uint64_t;

constexpr InputSet Bit(size_t input) { return InputSet{1} << input; }

constexpr uint32_t kFewRows = 8;
static_assert(kNoRow == UINT32_MAX);

struct Fate {
  InputSet written = 0;  // the result has the product of these inputs' rows
  InputSet matched = 0;
};

// Joins from left to right, given which inputs have a key.
inline Fate FateOf(JoinKind kind, InputSet having, size_t inputs) {
  Fate fate{.written = having & 1};
  for (size_t i = 1; i < inputs; ++i) {
    const bool has = (having & Bit(i)) != 0;
    if (fate.written != 0 && has) {
      fate.matched |= i == 1 ? Bit(0) | Bit(1) : Bit(i);
      fate.written = kind == JoinKind::kAnti ? 0 : kind == JoinKind::kSemi ? 1 : fate.written | Bit(i);
    } else if (!(has ? KeepsRight(kind) : KeepsLeft(kind))) {
      fate.written = 0;
    } else if (has) {
      fate.written = Bit(i);
    }
  }
  return fate;
}

// Lists the `count` rows from `first` on, or a single one again and again. The same stores serve for any
// count up to kFewRows.
[[gnu::always_inline]] inline void PutFewRows(uint32_t* to, uint32_t first, uint32_t count) {
  using Rows [[gnu::vector_size(kFewRows * sizeof(uint32_t))]] = uint32_t;
  const Rows rows = first + (Rows{0, 1, 2, 3, 4, 5, 6, 7} & (0U - static_cast<uint32_t>(count > 1)));
  std::memcpy(to, &rows, sizeof(rows));
}

// Joins one range of keys. Its methods return false once the consumer has had enough.
class KeyRangeJoin {
 public:
  KeyRangeJoin(Context& context, const MergeJoinSpec& spec, JoinMonitor& monitor, Worker& worker,
               Consumer out)
      : context_(context),
        spec_(spec),
        monitor_(monitor),
        is_null_(monitor.is_null()),
        worker_(worker),
        out_(out),
        inputs_(spec.sides.size()) {
    written_inputs_ = std::span(inputs_).first(OnlyFilters(spec.kind) ? 1 : inputs_.size());
    size_t width = 0;
    for (size_t i = 0; i < written_inputs_.size(); ++i) width += spec.sides[i].width;
    for (InputSet having = 0; having < written_of_.size(); ++having)
      written_of_[having] = FateOf(spec.kind, having, 2).written;
    cells_.Reserve(width, context.settings().BatchRows(width));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      inputs_[i].side = spec.sides[i];
      inputs_[i].counter = &monitor.input(i);
      inputs_[i].picks.resize(cells_.capacity() + kFewRows);
    }
  }

  bool Run(std::span<const SortedInputPtr> sorted, const KeyRange& range) {
    for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].cursor = sorted[i]->Open(range);
    while (Flush()) {
      // Seeking inputs go last, so that they know where the others stand.
      for (const bool seeks : {false, true}) {
        for (Input& input : inputs_) {
          if (input.side.seeks == seeks && input.spent()) seeks ? Seek(input) : Refill(input);
        }
      }
      if (std::ranges::all_of(inputs_, &Input::ended)) return true;
      if (!(inputs_.size() == 2 ? JoinBatches<2>() : JoinBatches<std::dynamic_extent>())) break;
    }
    return false;
  }

 private:
  // The rows of one key in a batch.
  struct KeyRun {
    KeyWindow window;
    uint32_t end;
  };

  struct Input {
    MergeJoinSpec::Side side;
    MatchCounter* counter = nullptr;
    std::unique_ptr<SortedCursor> cursor;  // null at the end
    KeyedBatch rows;
    uint32_t at = 0;  // the current key's rows are `at` to `end`
    uint32_t end = 0;
    std::vector<KeyRun> runs;
    const KeyRun* next_run = nullptr;
    uint64_t matched = 0;
    std::vector<uint32_t> unmatched;  // The first `unmatched_count` are rows of the batch.
    size_t unmatched_count = 0;

    // What it gives to the product: `count` rows of `source` from `first` on, or one row of nulls.
    Batch source;
    uint32_t first = 0;
    uint32_t count = 0;
    uint32_t turn = 0;
    std::vector<uint32_t> picks;

    bool ended() const { return cursor == nullptr; }
    bool spent() const { return !ended() && at == rows.batch.rows; }
    std::string_view key() const { return rows.keys[at]; }

    // Finds where each key's rows end, for the whole batch and with no branch: their number is unpredictable.
    void FindRuns() {
      const auto size = static_cast<uint32_t>(rows.batch.rows);
      runs.resize(std::max<size_t>(runs.size(), size));
      unmatched.resize(std::max<size_t>(unmatched.size(), size + kFewRows));
      const std::string_view* const keys = rows.keys;
      KeyRun* run = runs.data();
      KeyWindow last = KeyWindow::Of(keys[0]);
      for (uint32_t row = 1; row < size; ++row) {
        const KeyWindow window = KeyWindow::Of(keys[row]);
        *run = {last, row};
        run += (window.goes_on() ? keys[row] == keys[row - 1] : window == last) ? 0 : 1;
        last = window;
      }
      *run = {last, size};
      next_run = runs.data();
    }
    void TakeNextKey() { end = next_run++->end; }
    void Give(bool written) {
      first = written ? at : kNoRow;
      count = written ? end - at : 1;
    }
    [[gnu::always_inline]] void Pass(bool has_partner) {
      if (has_partner) matched += end - at;
      for (; !has_partner && at < end; ++at) unmatched[unmatched_count++] = at;
      at = end;
    }
  };

  // Joins keys until some input has used up its batch.
  template <size_t kInputs>
  bool JoinBatches() {
    const std::span<Input, kInputs> inputs(inputs_.data(), inputs_.size());
    for (;;) {
      if (kInputs == 2 && !inputs[0].ended() && !inputs[1].ended()) JoinUsualKeys(inputs[0], inputs[1]);
      InputSet having = 0;
      std::string_view key;
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i].ended()) continue;
        const int order = having == 0 ? -1 : CompareBytes(inputs[i].key(), key);
        if (order < 0) key = inputs[i].key();
        if (order <= 0) having = (order < 0 ? 0 : having) | Bit(i);
      }
      if (is_null_(key)) having &= 0 - having;  // each input's null keys stand alone
      const Fate fate = FateOf(spec_.kind, having, inputs.size());

      InputSet open = 0;  // the key may go on in their next batches
      size_t repeating = 0;
      uint32_t most_rows = 0;
      for (size_t i = 0; i < inputs.size(); ++i) {
        Input& input = inputs[i];
        if ((having & Bit(i)) != 0) {
          input.TakeNextKey();
          if (input.end == input.rows.batch.rows) open |= Bit(i);
        }
        input.Give((fate.written & Bit(i)) != 0);
        repeating += input.count > 1 ? 1 : 0;
        most_rows = std::max(most_rows, input.count);
      }
      if (repeating > 1) monitor_.repeated_key().Offer(key);
      if (open != 0) [[unlikely]]
        return JoinLongKey(std::string(key), fate, open);
      if (repeating <= 1 && most_rows <= kFewRows && pending_ + most_rows < cells_.capacity()) [[likely]] {
        for (Input& input : inputs) PutFewRows(input.picks.data() + pending_, input.first, input.count);
        pending_ += fate.written != 0 ? most_rows : 0;
      } else if (fate.written != 0 && !AddProduct(inputs)) {
        return false;
      }
      for (size_t i = 0; i < inputs.size(); ++i) inputs[i].Pass((fate.matched & Bit(i)) != 0);
    }
  }

  // Does the work of JoinBatches for two inputs, up to the first key that is null, ends a batch, or pairs
  // more than one row with a few. No branch depends on which inputs have a key, since that cannot be
  // predicted.
  TENON_TUNED void JoinUsualKeys(Input& left, Input& right) noexcept {
    struct Side {
      explicit Side(Input& input)
          : run(input.next_run), at(input.at), unmatched(input.unmatched.data() + input.unmatched_count) {}

      // These take masks of all ones or none.
      uint32_t RowsIf(uint32_t has) const { return (run->end - at) & has; }
      void Pass(uint32_t rows, uint32_t matches) {
        PutFewRows(unmatched, at, rows);
        unmatched += rows & ~matches;
        at += rows;
        run += rows != 0 ? 1 : 0;
      }
      void SaveTo(Input& input) const {
        const auto unmatched_count = static_cast<size_t>(unmatched - input.unmatched.data());
        input.matched += at - input.at - (unmatched_count - input.unmatched_count);
        input.unmatched_count = unmatched_count;
        input.at = input.end = at;
        input.next_run = run;
      }

      const KeyRun* run;
      uint32_t at;
      uint32_t* unmatched;
    };
    const auto mask = [](bool truth) { return 0U - static_cast<uint32_t>(truth); };
    Side a(left);
    Side b(right);
    const size_t most_pending = cells_.capacity() - std::min<size_t>(cells_.capacity(), kFewRows);
    size_t pending = pending_;
    while (pending < most_pending && a.run->end != left.rows.batch.rows &&
           b.run->end != right.rows.batch.rows) {
      uint32_t in_a = mask(!(b.run->window < a.run->window));
      uint32_t in_b = mask(!(a.run->window < b.run->window));
      if (a.run->window.goes_on()) {
        const int order = left.rows.keys[a.at].compare(right.rows.keys[b.at]);
        in_a = mask(order <= 0);
        in_b = mask(order >= 0);
      }
      const uint32_t a_rows = a.RowsIf(in_a);
      const uint32_t b_rows = b.RowsIf(in_b);
      if ((a_rows | b_rows) >= kFewRows || a_rows * b_rows > std::max(a_rows, b_rows) ||
          is_null_(left.rows.keys[a.at])) [[unlikely]]
        break;
      const InputSet written = written_of_[(in_a & 1) | (in_b & 2)];
      const uint32_t writes_a = mask((written & 1) != 0);
      const uint32_t writes_b = mask((written & 2) != 0);
      PutFewRows(left.picks.data() + pending, a.at | ~writes_a, a_rows & writes_a);
      PutFewRows(right.picks.data() + pending, b.at | ~writes_b, b_rows & writes_b);
      pending += std::max(a_rows & writes_a, b_rows & writes_b);
      a.Pass(a_rows, in_b);
      b.Pass(b_rows, in_a);
    }
    a.SaveTo(left);
    b.SaveTo(right);
    pending_ = pending;
  }

  // Counts through the inputs' rows like an odometer, the last input fastest.
  template <size_t kInputs>
  bool AddProduct(std::span<Input, kInputs> inputs) {
    for (;;) {
      for (Input& input : inputs) input.picks[pending_] = input.first + input.turn;
      if (++pending_ == cells_.capacity() && !WritePending()) return false;
      size_t i = inputs.size();
      for (; i > 0 && ++inputs[i - 1].turn == inputs[i - 1].count; --i) inputs[i - 1].turn = 0;
      if (i == 0) return true;
    }
  }

  struct Spooled {
    Input* input;
    Spool rows;
    SpoolReader reader;
  };

  bool JoinLongKey(const std::string& key, Fate fate, InputSet open) {
    if (!Flush()) return false;
    const InputSet streamed = open & fate.written & (0 - (open & fate.written));
    std::vector<Spooled> spooled;
    size_t repeating = 0;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      Input& input = inputs_[i];
      const bool has_partner = (fate.matched & Bit(i)) != 0;
      if ((open & Bit(i)) == 0) {
        repeating += input.count > 1 ? 1 : 0;
        input.Pass(has_partner);
      } else if ((fate.written & Bit(i)) == 0) {
        TakeKey(input, key, has_partner, [] { return true; });
      } else if (Bit(i) != streamed) {
        Spool& spool = spooled.emplace_back(NewSpool(input)).rows;
        std::vector<const Value*> columns;
        TakeKey(input, key, has_partner, [&] {
          spool.Add(Slice(input.rows.batch, input.at, input.end - input.at, columns));
          return true;
        });
        repeating += spool.rows() > 1 ? 1 : 0;
      }
    }
    if (repeating > 1) monitor_.repeated_key().Offer(key);
    if (streamed == 0) return fate.written == 0 || AddProduct(std::span(inputs_));

    Input& input = inputs_[static_cast<size_t>(std::countr_zero(streamed))];
    uint64_t rows = 0;
    return TakeKey(input, key, (fate.matched & streamed) != 0, [&] {
      input.Give(true);
      if ((rows += input.count) > 1 && repeating > 0) monitor_.repeated_key().Offer(key);
      return AddSpooledProduct(spooled);
    });
  }

  Spooled NewSpool(Input& input) {
    const size_t share = spec_.memory_bytes / (context_.executor().workers() * (inputs_.size() - 1));
    return {&input, Spool(context_.spill(), share),
            SpoolReader(input.side.width, context_.settings().BatchRows(input.side.width))};
  }

  // Calls `use` for each stretch of the key's rows, which are `at` to `end`, through as many batches as it
  // takes.
  bool TakeKey(Input& input, std::string_view key, bool has_partner, FunctionRef<bool()> use) {
    while (input.at < input.end) {
      if (!use()) return false;
      input.Pass(has_partner);
      if (!input.spent()) break;
      Refill(input);
      if (!input.ended() && SameBytes(input.key(), key)) input.TakeNextKey();
    }
    return true;
  }

  // Leaves nothing pending, since the batches that it drew on are about to go.
  bool AddSpooledProduct(std::span<Spooled> spooled) {
    if (spooled.empty()) return AddProduct(std::span(inputs_)) && WritePending();
    Input& input = *spooled[0].input;
    spooled[0].reader.Open(spooled[0].rows);
    while ((input.source = spooled[0].reader.Next()).rows > 0) {
      input.first = 0;
      input.count = static_cast<uint32_t>(input.source.rows);
      if (!AddSpooledProduct(spooled.subspan(1))) return false;
    }
    input.source = input.rows.batch;
    return true;
  }

  void Seek(Input& input) {
    std::optional<std::string_view> least;
    for (const Input& other : inputs_) {
      if (&other == &input || other.ended()) continue;
      if (other.spent()) return Refill(input);
      if (!least || other.key() < *least) least = other.key();
    }
    if (least) input.cursor->SkipTo(*least);
    if (!least) input.cursor = nullptr;
    Refill(input);
  }

  void Refill(Input& input) {
    worker_.CheckCancelled();
    Report(input);
    input.rows = input.ended() ? KeyedBatch() : input.cursor->Next();
    input.source = input.rows.batch;
    input.at = input.end = 0;
    if (input.rows.batch.rows == 0) {
      input.cursor = nullptr;
    } else {
      input.FindRuns();
      input.counter->Read(worker_, {input.rows.keys, input.rows.batch.rows});
    }
  }

  void Report(Input& input) {
    input.counter->Matched(worker_, std::exchange(input.matched, 0));
    input.counter->Unmatched(worker_, input.rows,
                             std::span(input.unmatched).first(std::exchange(input.unmatched_count, 0)));
  }

  bool Flush() {
    for (Input& input : inputs_) Report(input);
    return WritePending();
  }

  bool WritePending() {
    const size_t rows = std::exchange(pending_, 0);
    if (rows == 0) return true;
    worker_.CheckCancelled();
    size_t column = 0;
    for (const Input& input : written_inputs_) {
      for (size_t i = 0; i < input.side.width; ++i) {
        GatherColumn(input.source.rows == 0 ? nullptr : input.source.columns[i], {input.picks.data(), rows},
                     cells_.column(column++));
      }
    }
    return PushBounded(worker_, cells_.First(rows), out_) == Demand::kMore;
  }

  Context& context_;
  const MergeJoinSpec& spec_;
  JoinMonitor& monitor_;
  const NullTest& is_null_;
  Worker& worker_;
  Consumer out_;
  std::vector<Input> inputs_;
  std::span<Input> written_inputs_;
  std::array<InputSet, 4> written_of_ = {};  // by which of two inputs have a key
  BatchBuffer cells_;
  size_t pending_ = 0;
};

}  // namespace

SourcePtr MergeJoin(Context& context, std::vector<SortedInputPtr> inputs, MergeJoinSpec spec,
                    JoinMonitor& monitor) {
  return MakeSource(
      [&context, held = std::move(inputs), spec = std::move(spec), &monitor](Consumer out) mutable {
        const std::vector<SortedInputPtr> sorted = std::move(held);
        for (const SortedInputPtr& input : sorted) input->Prepare();
        const std::vector<KeyRange> ranges = SplitKeys(sorted, context.settings());
        Reservation long_keys(context.budget());
        long_keys.Resize(spec.memory_bytes);
        const Demand demand = context.executor().ForEach(ranges.size(), [&](Worker& worker, size_t i) {
          if (spec.pair_once) return PairOnce(spec, monitor, sorted, ranges[i], worker, out);
          return KeyRangeJoin(context, spec, monitor, worker, out).Run(sorted, ranges[i]) ? Demand::kMore
                                                                                          : Demand::kEnough;
        });
        monitor.Ended(JoinStrategy::kMerge, demand);
        return demand;
      });
}

bool KeepsAlone(JoinKind kind, size_t input, size_t inputs) {
  return FateOf(kind, Bit(input), inputs).written != 0;
}

}  // namespace tenon
