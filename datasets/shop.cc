#include "datasets/shop.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <charconv>
#include <cmath>
#include <ctime>
#include <span>
#include <vector>

#include "storage/base/bytes.h"
#include "storage/data/buffer.h"

namespace tenon {
namespace {

template <size_t N>
using Words = std::array<std::string_view, N>;

constexpr Words<32> kNoteWords = {"acorn",   "barrel",  "canal",   "crate",  "dock",   "elm",      "ferry",
                                  "freight", "granite", "hoist",   "inland", "jute",   "kiln",     "ledger",
                                  "linen",   "moored",  "net",     "oak",    "parcel", "pier",     "quarry",
                                  "receipt", "rope",    "stamped", "tariff", "timber", "unloaded", "vessel",
                                  "wagon",   "wharf",   "wrapped", "zinc"};
constexpr Words<3> kStatuses = {"O", "F", "P"};
constexpr Words<3> kFlags = {"A", "N", "R"};
constexpr Words<5> kPriorities = {"urgent", "high", "medium", "low", "none"};
constexpr Words<5> kModes = {"air", "rail", "ship", "truck", "mail"};

constexpr std::string_view kOrdersHeader =
    "order_id,customer_id,status,total,ordered,priority,clerk,remark\n";
constexpr Words<5> kHeaders = {
    kOrdersHeader, "order_id,part_id,quantity,price,discount,flag,shipped,received,mode,note\n",
    "part_id,name,brand,list_price\n", "order_id,event_id,seen,token,detail\n", kOrdersHeader};

constexpr size_t kMorselRows = 2048;
constexpr size_t kMostRowBytes = 256;

// The finaliser of SplitMix64. It is one-to-one.
uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// One row's random numbers. The standard library's distributions differ between its versions; these do not.
class Dice {
 public:
  Dice(uint64_t seed, ShopTable table, uint64_t row)
      : state_(Mix(Mix(seed) + row * kShopTableNames.size() + static_cast<uint64_t>(table))) {}

  uint64_t Bits() { return Mix(state_ += 0x9e3779b97f4a7c15); }
  uint64_t Below(uint64_t bound) { return (static_cast<__uint128_t>(Bits()) * bound) >> 64; }
  bool Chance(double share) { return static_cast<double>(Bits() >> 11) < share * 0x1p53; }
  std::string_view Pick(std::span<const std::string_view> words) { return words[Below(words.size())]; }

 private:
  uint64_t state_;
};

// Prints the fields of rows, each followed by a comma.
class Pen {
 public:
  explicit Pen(char* to) : to_(to) {}

  char* end() const { return to_; }
  void EndRow() { to_[-1] = '\n'; }

  void Begin(std::string_view text) { to_ = CopyWide<16>(to_, text); }
  void Text(std::string_view text) { to_ = Store(CopyWide<16>(to_, text), ','); }
  void Number(uint64_t number) { to_ = Store(std::to_chars(to_, to_ + 20, number).ptr, ','); }

  template <unsigned kBase>
  void Digits(uint64_t number, size_t width) {
    for (size_t i = width; i-- > 0; number /= kBase) to_[i] = "0123456789abcdef"[number % kBase];
    to_ += width;
  }

  void Money(uint64_t cents) {
    Number(cents / 100);
    to_[-1] = '.';
    Digits<10>(cents % 100, 2);
    Text("");
  }

 private:
  char* to_;
};

enum class Fate : uint8_t { kRemoved, kChanged, kKept };

// Which rows there are and how they refer to one another, and their text. Thread-safe.
class RowMaker {
 public:
  explicit RowMaker(const Shop& shop)
      : shop_(shop), orders_(shop.Rows(ShopTable::kOrders)), parts_(shop.Rows(ShopTable::kParts)) {
    constexpr std::time_t kFirstDay = 17'897;  // 2019-01-01
    for (std::time_t day = kFirstDay; day < kFirstDay + 2500; ++day) {
      const std::time_t second = day * 86'400;
      std::tm date{};
      std::array<char, 16> text{};
      days_.emplace_back(text.data(),
                         std::strftime(text.data(), text.size(), "%F", ::gmtime_r(&second, &date)));
    }
  }

  // Orders are numbered from 0, and those from orders() on do not exist.
  uint64_t orders() const { return orders_; }
  uint64_t OrderOfItem(uint64_t row) const {
    return Dice(~shop_.seed, ShopTable::kItems, row).Below(orders_ + orders_ / 10);
  }

  uint64_t OrderOfEvent(uint64_t row) const {
    Dice dice(~shop_.seed, ShopTable::kEvents, row);
    if (dice.Chance(shop_.skew)) return 0;
    // Each doubling of the order's number gets the same share.
    const uint64_t least = uint64_t{1} << dice.Below(std::bit_width(orders_));
    return (least + dice.Below(least)) % orders_;
  }

  // What revised makes of an order. The rows that it adds are kept.
  Fate FateOf(uint64_t order) const {
    if (order >= orders_) return Fate::kKept;
    return static_cast<Fate>(std::min<uint64_t>(Dice(shop_.seed, ShopTable::kRevised, order).Below(100), 2));
  }

  // Returns whether the table has this row.
  bool Print(ShopTable table, uint64_t row, Pen& pen) const {
    const Fate fate = table == ShopTable::kRevised ? FateOf(row) : Fate::kKept;
    if (fate == Fate::kRemoved) return false;
    Dice dice(shop_.seed, table == ShopTable::kRevised ? ShopTable::kOrders : table, row);
    switch (table) {
      case ShopTable::kOrders:
      case ShopTable::kRevised:
        PrintOrder(row, fate, dice, pen);
        break;
      case ShopTable::kItems:
        PrintItem(row, dice, pen);
        break;
      case ShopTable::kParts:
        PrintPart(row, dice, pen);
        break;
      case ShopTable::kEvents:
        PrintEvent(row, dice, pen);
        break;
    }
    pen.EndRow();
    return true;
  }

 private:
  void PrintOrder(uint64_t row, Fate fate, Dice& dice, Pen& pen) const {
    PrintOrderId(row, pen);
    pen.Number(dice.Below(parts_ * 2));
    pen.Text(dice.Pick(kStatuses));
    pen.Money(dice.Below(50'000'000) + (fate == Fate::kChanged ? 100 : 0));
    PrintDay(dice, pen);
    pen.Text(dice.Pick(kPriorities));
    pen.Begin("clerk-");
    pen.Digits<10>(dice.Below(4000), 6);
    pen.Text("");
    PrintNote(6, dice, pen);
  }

  void PrintItem(uint64_t row, Dice& dice, Pen& pen) const {
    PrintOrderId(OrderOfItem(row), pen);
    pen.Number(dice.Below(parts_));
    pen.Number(1 + dice.Below(50));
    pen.Money(dice.Below(10'000'000));
    pen.Money(dice.Below(11));
    pen.Text(dice.Pick(kFlags));
    PrintDay(dice, pen);
    PrintDay(dice, pen);
    pen.Text(dice.Pick(kModes));
    PrintNote(5, dice, pen);
  }

  void PrintPart(uint64_t row, Dice& dice, Pen& pen) const {
    pen.Number(row);
    PrintNote(5, dice, pen);
    pen.Begin("brand-");
    pen.Number(dice.Below(25));
    pen.Money(dice.Below(200'000));
  }

  void PrintEvent(uint64_t row, Dice& dice, Pen& pen) const {
    PrintOrderId(OrderOfEvent(row), pen);
    pen.Number(row);
    PrintDay(dice, pen);
    pen.Digits<16>(dice.Bits(), 16);
    pen.Digits<16>(dice.Bits(), 16);
    pen.Text("");
    PrintNote(5, dice, pen);
  }

  // Both forms scatter the orders' numbers one-to-one.
  void PrintOrderId(uint64_t order, Pen& pen) const {
    if (shop_.long_keys) {
      const uint64_t bits = Mix(order);
      pen.Begin("https://shop.example/orders/");
      pen.Digits<16>(bits, 16);
      pen.Begin("/");
      pen.Text(kNoteWords[bits % kNoteWords.size()]);
    } else {
      constexpr uint64_t kPrime = 4'294'967'291;
      pen.Number(order - order % kPrime + order % kPrime * 2'654'435'761 % kPrime);
    }
  }

  void PrintDay(Dice& dice, Pen& pen) const { pen.Text(days_[dice.Below(days_.size())]); }

  void PrintNote(size_t words, Dice& dice, Pen& pen) const {
    constexpr Words<8> kAwkwardGaps = {" ", " ", " ", " ", " ", ", ", "\"\" ", "\n"};
    uint64_t bits = dice.Bits();
    if (shop_.quoted) pen.Begin("\"");
    for (size_t i = 0; i < words; ++i, bits >>= 8) {
      if (i > 0) pen.Begin(shop_.quoted ? kAwkwardGaps[bits / kNoteWords.size() % kAwkwardGaps.size()] : " ");
      pen.Begin(kNoteWords[bits % kNoteWords.size()]);
    }
    pen.Text(shop_.quoted ? "\"" : "");
  }

  Shop shop_;
  uint64_t orders_;
  uint64_t parts_;
  std::vector<std::string> days_;
};

// Calls `task` with ranges that cover rows 0 to `rows` - 1, on all workers.
void ForEachRange(Context& context, uint64_t rows, FunctionRef<void(Worker&, uint64_t, uint64_t)> task) {
  context.executor().ForEach((rows + kMorselRows - 1) / kMorselRows, [&](Worker& worker, size_t morsel) {
    worker.CheckCancelled();
    task(worker, morsel * kMorselRows, std::min(rows, (morsel + 1) * kMorselRows));
    return Demand::kMore;
  });
}

template <typename Predicate>
uint64_t CountRows(Context& context, uint64_t rows, Predicate counts) {
  std::atomic<uint64_t> total = 0;
  ForEachRange(context, rows, [&](Worker&, uint64_t begin, uint64_t end) {
    uint64_t count = 0;
    for (uint64_t row = begin; row < end; ++row) count += counts(row) ? 1 : 0;
    total += count;
  });
  return total;
}

// With a bit for each order, and as many passes over the events as the memory requires.
uint64_t CountOrdersWithEvents(Context& context, const RowMaker& maker, uint64_t events) {
  const uint64_t window = std::min<uint64_t>(maker.orders(), context.settings().operator_bytes * 8);
  uint64_t count = 0;
  for (uint64_t first = 0; first < maker.orders(); first += window) {
    std::vector<std::atomic<uint8_t>> seen(window / 8 + 1);
    count += CountRows(context, events, [&](uint64_t event) {
      const uint64_t index = maker.OrderOfEvent(event) - first;
      const uint8_t bit = 1 << index % 8;
      return index < window && (seen[index / 8] & bit) == 0 && (seen[index / 8].fetch_or(bit) & bit) == 0;
    });
  }
  return count;
}

}  // namespace

uint64_t Shop::Rows(ShopTable table) const {
  constexpr std::array kRowsAtScaleOne = {5e6, 12e6, 2e5, 12e6, 5.05e6};
  return std::max<uint64_t>(1, std::llround(scale * kRowsAtScaleOne[static_cast<size_t>(table)]));
}

uint64_t WriteShopTable(Context& context, const Shop& shop, ShopTable table, OutputStream& out) {
  const RowMaker maker(shop);
  PerWorker<Buffer> buffers(context.executor(), kMorselRows * kMostRowBytes);
  uint64_t written = 0;
  out.Write(kHeaders[static_cast<size_t>(table)]);
  ForEachRange(context, shop.Rows(table), [&](Worker& worker, uint64_t begin, uint64_t end) {
    char* const text = buffers[worker].data();
    Pen pen(text);
    uint64_t printed = 0;
    for (uint64_t row = begin; row < end; ++row) printed += maker.Print(table, row, pen) ? 1 : 0;
    worker.AwaitTurn();
    out.Write({text, pen.end()});
    written += printed;
    context.progress().input_done += (end - begin) * kShopRowBytes;
  });
  return written;
}

ShopAnswers CountShopAnswers(Context& context, const Shop& shop) {
  const RowMaker maker(shop);
  const uint64_t items = shop.Rows(ShopTable::kItems);
  const uint64_t events = shop.Rows(ShopTable::kEvents);
  const auto count_fate = [&](Fate fate) {
    return CountRows(context, maker.orders(), [&](uint64_t order) { return maker.FateOf(order) == fate; });
  };
  const auto has_order = [&](uint64_t item) { return maker.OrderOfItem(item) < maker.orders(); };
  const auto has_both = [&](uint64_t item) {
    return has_order(item) && maker.FateOf(maker.OrderOfItem(item)) != Fate::kRemoved;
  };
  return {.items_orders = CountRows(context, items, has_order),
          .items_parts = items,
          .events_orders = events,
          .events_orders_full = events + maker.orders() - CountOrdersWithEvents(context, maker, events),
          .items_orders_revised = CountRows(context, items, has_both),
          .added = shop.Rows(ShopTable::kRevised) - maker.orders(),
          .removed = count_fate(Fate::kRemoved),
          .changed = count_fate(Fate::kChanged)};
}

}  // namespace tenon
