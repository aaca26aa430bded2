#pragma once

// What every join strategy is asked, and what it reports.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exec/runtime/executor.h"

namespace tenon {

// Three or more inputs join from left to right, on the key of whichever earlier input has the row.
enum class JoinKind : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };

inline constexpr size_t kMaxJoinInputs = 64;

enum class JoinOrder : uint8_t {
  kAny,
  kByKey,
  kOfLeft,  // the first input's; rows without a part from it come last
};

enum class JoinStrategy : uint8_t { kAuto, kMerge, kReplicated, kHash, kSkewed };

inline constexpr std::array kJoinStrategies = {JoinStrategy::kAuto, JoinStrategy::kMerge,
                                               JoinStrategy::kReplicated, JoinStrategy::kHash,
                                               JoinStrategy::kSkewed};

// As the command line spells them.
std::string_view Name(JoinKind kind);
std::string_view Name(JoinStrategy strategy);

// Whether a row with no partner is part of the result.
constexpr bool KeepsLeft(JoinKind kind) {
  return kind == JoinKind::kLeft || kind == JoinKind::kFull || kind == JoinKind::kAnti;
}
constexpr bool KeepsRight(JoinKind kind) { return kind == JoinKind::kRight || kind == JoinKind::kFull; }

// Whether the result has the first input's columns alone.
constexpr bool OnlyFilters(JoinKind kind) { return kind == JoinKind::kSemi || kind == JoinKind::kAnti; }

// What became of one input's rows. The first input is matched against the second, and each later one against
// the result so far.
struct JoinCounts {
  uint64_t matched = 0;
  uint64_t unmatched = 0;
  uint64_t null_key = 0;  // these are in neither of the others

  uint64_t rows() const { return matched + unmatched + null_key; }
  bool operator==(const JoinCounts&) const = default;
};

struct JoinReport {
  JoinStrategy strategy = JoinStrategy::kAuto;  // what ran in the end
  std::vector<JoinCounts> inputs;

  // An encoded key that has several rows on both sides, if any has.
  std::optional<std::string> repeated_key;

  // False if the join stopped early, as under a limit; the counts then cover part of the inputs.
  bool complete = false;
};

// Watches the encoded keys of a join go by. Workers call it at once. A merge that seeks over a stored
// relation does not show the keys that it passes.
class KeyObserver {
 public:
  virtual ~KeyObserver() = default;

  // Each row's key, once, as it is read. Null keys may be among them.
  virtual void SeeKeys(Worker& worker, size_t input, std::span<const std::string_view> keys) = 0;

  // The key of each row that counts as unmatched.
  virtual void SeeUnmatched(Worker& worker, size_t input, std::span<const std::string_view> keys) = 0;
};

}  // namespace tenon
