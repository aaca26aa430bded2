#include "exec/functions/bloom_functions.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "exec/runtime/context.h"
#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/fs/input_file.h"
#include "storage/fs/listing.h"
#include "storage/text/java_number.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

using enum Type;

// Bob Jenkins's lookup3.
uint32_t JenkinsHash(std::string_view key, uint32_t seed) {
  std::array<uint32_t, 3> state{};
  state.fill(0xdeadbeef + static_cast<uint32_t>(key.size()) + seed);
  while (!key.empty()) {
    std::array<uint32_t, 3> words{};
    key.remove_prefix(key.copy(reinterpret_cast<char*>(words.data()), sizeof(words)));
    for (size_t i = 0; i < state.size(); ++i) state[i] += words[i];
    size_t step = 0;
    if (!key.empty()) {
      for (const int rotation : {4, 6, 8, 16, 19, 4}) {
        uint32_t& last = state[(step + 2) % 3];
        state[step % 3] = (state[step % 3] - last) ^ std::rotl(last, rotation);
        last += state[++step % 3];
      }
      continue;
    }
    for (const int rotation : {14, 11, 25, 16, 4, 14, 24}) {
      const uint32_t other = state[++step % 3];
      uint32_t& word = state[(step + 1) % 3];
      word = (word ^ other) - std::rotl(other, rotation);
    }
  }
  return state[2];
}

// MurmurHash 2, except that Hadoop takes the last bytes in reverse order, and as signed.
uint32_t MurmurHash(std::string_view key, uint32_t seed) {
  constexpr uint32_t kFactor = 0x5bd1e995;
  uint32_t hash = seed ^ static_cast<uint32_t>(key.size());
  for (; key.size() >= sizeof(uint32_t); key.remove_prefix(sizeof(uint32_t))) {
    const uint32_t word = Load<uint32_t>(key.data()) * kFactor;
    hash = (hash * kFactor) ^ ((word ^ word >> 24) * kFactor);
  }
  for (size_t i = 0; i < key.size(); ++i)
    hash ^= static_cast<uint32_t>(static_cast<int8_t>(key[i])) << 8 * (key.size() - 1 - i);
  if (!key.empty()) hash *= kFactor;
  hash = (hash ^ hash >> 13) * kFactor;
  return hash ^ hash >> 15;
}

//   filter := int32(-1) int32(hashes) int8(is_murmur) int32(bits) vector       the integers are big-endian
struct BloomShape {
  static constexpr size_t kHeaderBytes = 13;
  static constexpr int64_t kMostHashes = 1000;

  static BloomShape Of(std::string_view filter) {
    const auto integer_at = [&](size_t at) {
      return static_cast<int32_t>(__builtin_bswap32(Load<uint32_t>(&filter[at])));
    };
    if (filter.size() < kHeaderBytes || integer_at(0) != -1) return {};
    return {integer_at(4), filter[8] != 0, integer_at(9)};
  }

  bool IsValid() const { return hashes > 0 && hashes <= kMostHashes && bits > 0 && bits <= INT32_MAX; }
  size_t bytes() const { return kHeaderBytes + static_cast<size_t>(bits + 7) / 8; }

  void WriteEmpty(char* to) const {
    const auto big_endian = [](int64_t number) { return __builtin_bswap32(static_cast<uint32_t>(number)); };
    std::fill_n(to, bytes(), '\0');
    Store(Store(Store(Store(to, big_endian(-1)), big_endian(hashes)), is_murmur), big_endian(bits));
  }

  // Calls `use` with the offset and the mask of each bit of `key`, until it returns false.
  template <typename Use>
  bool AllBits(std::string_view key, Use use) const {
    uint32_t hash = 0;
    for (int64_t i = 0; i < hashes; ++i) {
      hash = is_murmur ? MurmurHash(key, hash) : JenkinsHash(key, hash);
      const auto bit = static_cast<size_t>(std::abs(static_cast<int32_t>(hash) % bits));
      if (!use(kHeaderBytes + bit / 8, static_cast<char>(1 << bit % 8))) return false;
    }
    return true;
  }

  int64_t hashes = 0;
  bool is_murmur = false;
  int64_t bits = 0;
};

// A key is the text of its one field, or else of its tuple. It lasts until the next.
std::string_view BloomKey(Value key, Workspace& work) {
  work.text.Clear();
  PrintPigValue(key, work.text);
  return work.text.text();
}

// numbers: the members of the BloomShape.
Value FillBloom(Arguments in) {
  const std::vector<int64_t>& numbers = in.work.spec().numbers;
  const BloomShape shape{numbers[0], numbers[1] != 0, numbers[2]};
  in.work.CheckSize(shape.bytes());
  char* const filter = in.work.arena().Allocate(shape.bytes());
  shape.WriteEmpty(filter);
  BagReader reader(in[0]);
  for (Value tuple; reader.Next(tuple);) {
    const PackedValues fields(tuple.bytes());
    const Value key = fields.Count() == 1 ? fields.At(0) : tuple;
    if (key.is_null()) continue;
    shape.AllBits(BloomKey(key, in.work), [&](size_t at, char mask) {
      filter[at] = static_cast<char>(filter[at] | mask);
      return true;
    });
  }
  return Value::Bytes({filter, shape.bytes()});
}

const Function kBuildBloom("BuildBloom", Running<Strict<FillBloom>>);

// The options are a hash, and either the number of keys and the rate of false positives, or a mode that means
// nothing, the bits and the number of hashes.
ExprPtr BuildBloom(const Exprs& arguments, const Options& options) {
  const auto number = [&](size_t position) { return ParseJavaDouble(options[position]).value_or(0); };
  const std::string hash = options.empty() ? "" : AsciiLower(options[0]);
  BloomShape shape{.is_murmur = hash.find("jenkins") == std::string::npos};
  if (options.size() == 4) {
    shape.bits = ClampToLong(number(2));
    shape.hashes = ClampToLong(number(3));
  } else if (options.size() == 3 && number(1) >= 1 && number(2) > 0 && number(2) < 1) {
    const double rate = static_cast<float>(number(2));
    shape.bits = ClampToLong(-(number(1) * std::log(rate)) / (std::numbers::ln2 * std::numbers::ln2));
    shape.hashes = std::max<int64_t>(ClampToLong(0.7 * static_cast<double>(shape.bits) / number(1)), 1);
  }
  if (!shape.IsValid() || (shape.is_murmur && hash.find("murmur") == std::string::npos)) {
    throw Error("BuildBloom needs a DEFINE with 'jenkins' or 'murmur', and the size of the filter")
        .Help(
            "for 1000 keys and 1% false positives, write DEFINE build BuildBloom('jenkins', '1000', '0.01')");
  }
  return Expr::Call(
      {.function = &kBuildBloom, .numbers = {shape.hashes, shape.is_murmur ? 1 : 0, shape.bits}}, arguments,
      {});
}

// The filter in the first part file at `path` that is not empty.
std::string ReadBloom(const std::string& path, size_t max_bytes) {
  std::string filter;
  ForEachFile(path, GlobRule::kHadoop, [&](const std::string& file, const FileInfo& /*info*/) {
    if (!filter.empty()) return;
    std::optional<std::string> contents = ReadSmallFile(file, max_bytes + 1);
    if (!contents)
      throw Error("the Bloom filter is larger than a row may be").At(file).Help("raise --memory");
    filter = *std::move(contents);
  });
  const BloomShape shape = BloomShape::Of(filter);
  if (!filter.empty() && (!shape.IsValid() || filter.size() < shape.bytes()))
    throw Error("this is not a Bloom filter")
        .At(path)
        .Help("STORE the result of BuildBloom there, with PigStorage");
  return filter;
}

// options: the filter's path. A relation of no rows stores an empty file, which is a filter that nothing
// passes.
class BloomKernel final : public Kernel {
 public:
  BloomKernel(const Expr& call, Context& context)
      : work_(call.spec(), context),
        filter_(ReadBloom(call.spec().options[0], context.settings().max_row_bytes)),
        shape_(BloomShape::Of(filter_)) {}

  void Run(const Batch& arguments, Value* out, Arena& /*arena*/) override {
    const auto is_set = [&](size_t at, char mask) { return (filter_[at] & mask) != 0; };
    for (const Value key : arguments.column(0))
      *out++ =
          key.is_null() ? key : Value::Bool(!filter_.empty() && shape_.AllBits(BloomKey(key, work_), is_set));
  }

 private:
  Workspace work_;
  std::string filter_;
  BloomShape shape_;
};

const Function kBloom("Bloom", New<BloomKernel>);

ExprPtr Bloom(const Exprs& arguments, const Options& options) {
  if (options.empty())
    throw Error("Bloom needs the path of a filter").Help("write DEFINE maybe Bloom('PATH'), and call that");
  return Expr::Call({.function = &kBloom, .options = options},
                    {arguments.size() == 1 ? arguments[0] : ToTuple(arguments)}, {.type = kBool});
}

constexpr auto kBloomFunctions = std::to_array<Builtin>({
    {"Bloom", Repeating({kAny}), Bloom, 1},
    {"BuildBloom", {kBag}, BuildBloom, 4},
});

}  // namespace

std::span<const Builtin> BloomFunctions() { return kBloomFunctions; }

bool IsBloom(std::string_view name) { return name == "Bloom" || name == "org.apache.pig.builtin.Bloom"; }

}  // namespace tenon
