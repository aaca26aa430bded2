// Piggybank's Over and Stitch, which are SQL's window functions on an ordered bag. Over reads its bag through
// cursors that only move forward, so the bag may be larger than memory.

#include <fmt/format.h>

#include <optional>

#include "exec/expr/order.h"
#include "exec/functions/functions.h"
#include "exec/functions/piggybank_functions.h"
#include "exec/functions/sliding_aggregate.h"
#include "exec/runtime/context.h"
#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"

namespace tenon {
namespace {

using enum Type;

enum class Window : uint8_t {
  kCount,
  kSum,
  kAvg,
  kMin,
  kMax,  // the aggregates
  kFirstValue,
  kLastValue,
  kLead,
  kLag,  // those that give a value of the bag
  kRowNumber,
  kRank,
  kDenseRank,
  kNtile,
  kPercentRank,
  kCumeDist,
};

constexpr auto kWindowNames = std::to_array<std::string_view>(
    {"count", "sum", "avg", "min", "max", "first_value", "last_value", "lead", "lag", "row_number", "rank",
     "dense_rank", "ntile", "percent_rank", "cume_dist"});

constexpr int64_t kUnbounded = -1;

bool IsRanking(Window window) {
  return window == Window::kRank || window == Window::kDenseRank || window == Window::kPercentRank;
}

Aggregate AggregateOf(Window window, const Field& input) {
  using Kind = Aggregate::Kind;
  constexpr std::array kKinds = {Kind::kCount, Kind::kSum, Kind::kAvg, Kind::kMin, Kind::kMax};
  return {kKinds[static_cast<size_t>(window)], input};
}

class BagCursor {
 public:
  explicit BagCursor(Value bag) : reader_(bag) {}

  // `index` is in the bag, and no less than the last one. The tuple lasts until the cursor moves.
  PackedValues TupleAt(int64_t index) {
    for (; read_ <= index; ++read_) reader_.Next(tuple_);
    return PackedValues(tuple_.bytes());
  }

  Value FirstFieldAt(int64_t index) { return TupleAt(index).At(0); }

 private:
  BagReader reader_;
  Value tuple_;
  int64_t read_ = 0;
};

// arguments: the bag, and the default of lead and lag. numbers: the Window, the rows before and after, and
// then the function's own. fields: what an aggregate reads.
class OverKernel final : public Kernel {
 public:
  OverKernel(const Expr& call, Context& context)
      : work_(call.spec(), context),
        window_(static_cast<Window>(call.spec().numbers[0])),
        before_(call.spec().numbers[1]),
        after_(call.spec().numbers[2]),
        own_(std::span(call.spec().numbers).subspan(3)) {
    if (window_ <= Window::kMax)
      aggregate_.emplace(AggregateOf(window_, call.spec().fields[0]), before_ != kUnbounded, context);
  }

  void Run(const Batch& arguments, Value* out, Arena& arena) override {
    work_.Begin(arena);
    for (size_t row = 0; row < arguments.rows; ++row) {
      const Value bag = arguments.columns[0][row];
      if (bag.is_null()) {
        out[row] = {};
        continue;
      }
      size_ = static_cast<int64_t>(BagSize(bag));
      if (aggregate_) {
        AddAggregates(bag, *aggregate_);
      } else if (IsRanking(window_)) {
        AddRanks(bag);
      } else if (window_ <= Window::kLag) {
        AddValues(bag, arguments.columns[1][row]);
      } else {
        AddPlaces();
      }
      out[row] = work_.TakeBag();
    }
    work_.End();
  }

 private:
  // The window of a row. Its first may lie before the bag.
  int64_t First(int64_t row) const { return before_ == kUnbounded ? 0 : row - before_; }
  int64_t Last(int64_t row) const {
    return after_ == kUnbounded ? size_ - 1 : std::min(row + after_, size_ - 1);
  }

  void AddAggregates(Value bag, SlidingAggregate& aggregate) {
    BagCursor cursor(bag);
    for (int64_t row = 0, next = 0; row < size_; ++row) {
      if (First(row) > 0) aggregate.Pop();
      for (; next <= Last(row); ++next) aggregate.Push(cursor.FirstFieldAt(next));
      work_.AddToBag(aggregate.Result());
    }
    aggregate.Clear();
  }

  void AddValues(Value bag, Value otherwise) {
    BagCursor cursor(bag);
    for (int64_t row = 0; row < size_; ++row) {
      const int64_t index = window_ == Window::kFirstValue  ? First(row)
                            : window_ == Window::kLastValue ? Last(row)
                            : window_ == Window::kLead      ? row + own_[0]
                                                            : row - own_[0];
      work_.AddToBag(index >= 0 && index < size_ ? cursor.FirstFieldAt(index) : otherwise);
    }
  }

  void AddRanks(Value bag) {
    BagCursor previous(bag);
    BagCursor current(bag);
    int64_t rank = 1;
    for (int64_t row = 0; row < size_; ++row) {
      const auto differs = [&](int64_t field) {
        const auto position = static_cast<size_t>(field);
        return CompareValues(previous.TupleAt(row - 1).At(position), current.TupleAt(row).At(position)) != 0;
      };
      if (row > 0 && std::ranges::any_of(own_, differs))
        rank = 1 + (window_ == Window::kDenseRank ? rank : row);
      work_.AddToBag(window_ == Window::kPercentRank ? Ratio(rank - 1, size_ - 1)
                                                     : Value::Int(static_cast<int32_t>(rank)));
    }
  }

  // As in Pig, cume_dist ignores ties.
  void AddPlaces() {
    const int64_t buckets = window_ == Window::kNtile ? std::min(own_[0], size_) : size_;
    for (int64_t row = 0; row < size_; ++row) {
      work_.AddToBag(window_ == Window::kCumeDist
                         ? Ratio(row + 1, size_)
                         : Value::Int(static_cast<int32_t>(row * buckets / size_ + 1)));
    }
  }

  static Value Ratio(int64_t part, int64_t whole) {
    return Value::Double(whole == 0 ? NAN : static_cast<double>(part) / static_cast<double>(whole));
  }

  Workspace work_;
  Window window_;
  int64_t before_;
  int64_t after_;
  std::span<const int64_t> own_;
  std::optional<SlidingAggregate> aggregate_;
  int64_t size_ = 0;  // of the present bag
};

const Function kOver("Over", New<OverKernel>);

// The arguments of a call of Over: the bag, the function, the window, and the function's own.
class OverCall {
 public:
  explicit OverCall(const Exprs& arguments) : arguments_(arguments) {
    const std::string written = AsciiLower(arguments[1]->constant().value_or(Value()).bytes());
    const size_t open = std::min(written.find('('), written.size());
    const auto* const name = std::ranges::find(kWindowNames, written.substr(0, open));
    if (name == kWindowNames.end()) {
      throw Error("Over has no function {}", Printable(arguments[1]->Describe()))
          .Help("name one in quotes: {}", fmt::join(kWindowNames, ", "));
    }
    window_ = static_cast<Window>(name - kWindowNames.begin());
    for (const TypeTraits& traits : kTypeTraits) {
      if (written.substr(open) == fmt::format("({})", traits.name)) named_type_ = traits.type;
    }
  }

  ExprPtr Build(std::string name) const {
    ExprPtr bag = arguments_[0];
    Field input = bag->field().children.empty() ? Field() : bag->field().children[0];
    if (window_ <= Window::kMax && input.type == kBytes && named_type_ != kBytes) {
      input = {.type = named_type_};
      bag = Cast(Project(bag, {0}), BagOf(input));
    }
    const bool has_default = (window_ == Window::kLead || window_ == Window::kLag) && arguments_.size() > 5;
    const ExprPtr otherwise = !has_default           ? Expr::Constant({})
                              : input.type == kBytes ? arguments_[5]
                                                     : Cast(arguments_[5], input);
    Field result = ResultOf(input);
    result.name = std::move(name);
    const std::string label = fmt::format("{}({{}}, {{}})", kWindowNames[static_cast<size_t>(window_)]);
    return Expr::Call({.function = &kOver, .label = "Over " + label, .numbers = Numbers(), .fields = {input}},
                      {bag, otherwise}, BagOf(std::move(result)));
  }

 private:
  int64_t NumberAt(size_t position, int64_t least, std::optional<int64_t> usual,
                   std::string_view meaning) const {
    if (position >= arguments_.size() && usual) return *usual;
    const Value number =
        position < arguments_.size() ? arguments_[position]->constant().value_or(Value()) : Value();
    if (number.type() == kInt && number.integer() >= least) return number.integer();
    throw Error("argument {} of Over must be {}, as a constant int", position + 1, meaning)
        .Note("it is Over(bag, 'function', rows before, rows after, the function's own arguments)");
  }

  std::vector<int64_t> Numbers() const {
    constexpr std::string_view kRows = "a number of rows, or -1 for all";
    std::vector<int64_t> numbers = {static_cast<int64_t>(window_), NumberAt(2, kUnbounded, kUnbounded, kRows),
                                    NumberAt(3, kUnbounded, 0, kRows)};
    if (window_ == Window::kLead || window_ == Window::kLag)
      numbers.push_back(NumberAt(4, 0, 1, "a number of rows"));
    if (window_ == Window::kNtile) numbers.push_back(NumberAt(4, 1, {}, "the number of buckets"));
    for (size_t i = 4; IsRanking(window_) && i < std::max<size_t>(arguments_.size(), 5); ++i) {
      numbers.push_back(NumberAt(i, 0, {}, "the position of a field that orders the bag"));
      const size_t width = arguments_[0]->field().children.size();
      if (width > 0 && std::cmp_greater_equal(numbers.back(), width))
        throw Error("Over is to rank by ${}, and the bag has only {}", numbers.back(),
                    FormatCount(width, "field"));
    }
    return numbers;
  }

  Field ResultOf(const Field& input) const {
    if (window_ <= Window::kMax) {
      std::string aggregate(kWindowNames[static_cast<size_t>(window_)]);
      std::ranges::transform(aggregate, aggregate.begin(),
                             [](char c) { return static_cast<char>(c - 'a' + 'A'); });
      return CallFunction(aggregate, {Expr::Column(0, BagOf(input))})->field();
    }
    if (window_ <= Window::kLag) return input;
    return {.type = window_ >= Window::kPercentRank ? kDouble : kInt};
  }

  const Exprs& arguments_;
  Window window_ = Window::kCount;
  Type named_type_ = kBytes;  // as in 'sum(int)'
};

// The option is 'NAME:TYPE', 'TYPE' or 'true'. Pig does not convert to that type, so the result has its own.
ExprPtr Over(const Exprs& arguments, const Options& options) {
  const size_t colon = options.empty() ? 0 : options[0].find(':');
  return OverCall(arguments).Build(options.empty()              ? ""
                                   : colon == std::string::npos ? "result"
                                                                : options[0].substr(0, colon));
}

// numbers: the width of each bag, or 0 if it is not known. The first bag decides the number of tuples. As in
// Pig, one that has run out adds no fields, but nulls keep the fields of later bags in their places.
Value StitchBags(Arguments in) {
  std::vector<BagReader> readers;
  for (size_t i = 0; i < in.size(); ++i) readers.emplace_back(in[i]);
  std::string stitched;
  for (Value tuple; readers[0].Next(tuple);) {
    stitched = tuple.bytes();
    int64_t missing = 0;
    for (size_t i = 1; i < readers.size(); ++i) {
      if (!readers[i].Next(tuple)) {
        missing += in.work.spec().numbers[i];
        continue;
      }
      for (; missing > 0; --missing) AppendPacked(stitched, {});
      stitched += tuple.bytes();
    }
    in.work.CheckSize(stitched.size());
    in.work.bag.Add(stitched);
  }
  return in.work.TakeBag();
}

const Function kStitch("Stitch", Running<Strict<StitchBags>>);

// The fields are known only if those of every bag are.
ExprPtr Stitch(const Exprs& bags, const Options& /*options*/) {
  Field result{"stitched", kBag};
  for (const ExprPtr& bag : bags) {
    const Schema& fields = bag->field().children;
    result.children.insert(result.children.end(), fields.begin(), fields.end());
  }
  if (std::ranges::any_of(bags, [](const ExprPtr& bag) { return bag->field().children.empty(); }))
    result.children.clear();
  CallSpec spec{&kStitch};
  for (const ExprPtr& bag : bags) spec.numbers.push_back(std::ssize(bag->field().children));
  return Expr::Call(std::move(spec), bags, std::move(result));
}

constexpr auto kWindowFunctions = std::to_array<Builtin>({
    {"Over", Repeating(AtLeast(2, {kBag, kText, kAny})), Over, 1},
    {"Stitch", Repeating({kBag}), Stitch},
});

}  // namespace

std::span<const Builtin> WindowFunctions() { return kWindowFunctions; }

}  // namespace tenon
