#pragma once

// The pieces that compact byte formats are made of. Those of the store outlive the process that wrote them,
// so the pieces may not change, and every read is checked.

#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <string_view>

namespace tenon {

// Bytes that no encoder could have written. Whoever knows where they came from turns this into an Error.
class Malformed : public std::exception {
 public:
  explicit Malformed(const char* fault) : fault_(fault) {}
  const char* what() const noexcept override { return fault_; }

 private:
  const char* fault_;
};

inline void Require(bool holds, const char* fault) {
  if (!holds) [[unlikely]]
    throw Malformed(fault);
}

void AppendVarint(std::string& to, uint64_t value);

// A varint length, then the bytes.
void AppendSized(std::string& to, std::string_view bytes);

// Packs `values` at the fewest bits that hold their range, or that of their differences. Their number is not
// written.
void AppendIntegers(std::string& to, std::span<const int64_t> values);

// Takes those pieces off the front of some bytes. Every call throws Malformed rather than pass their end.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  uint8_t Byte() { return static_cast<uint8_t>(Bytes(1)[0]); }
  uint64_t Varint(uint64_t most = UINT64_MAX);
  std::string_view Bytes(uint64_t size);
  std::string_view Sized() { return Bytes(Varint()); }

  // The number of items to follow, each of at least one byte.
  size_t Count() { return Varint(rest_.size()); }

  // Fills `values`. Eight bytes past the end of the reader's must be readable.
  void Integers(std::span<int64_t> values);

  // Takes the next integers only if they are all the same, and gives their value.
  bool Constant(int64_t& value);

 private:
  std::string_view rest_;
};

}  // namespace tenon
