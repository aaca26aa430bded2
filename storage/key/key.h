#pragma once

// A key of any type or width, encoded once into bytes that compare with memcmp. Sorting, merging, hashing
// and the store all use this one encoding; key.cc draws it. Null sorts lowest. A lone text key is its own
// encoding, and is not even copied.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/data/batch.h"
#include "storage/data/buffer.h"

namespace tenon {

struct KeyPart {
  uint32_t column = 0;
  Type type = Type::kBytes;  // the column's
  bool descending = false;

  bool operator==(const KeyPart&) const = default;
};

// No parts is a key too: all rows share it.
using KeySpec = std::vector<KeyPart>;

// Ascending, on `columns` of `schema`.
KeySpec KeyOn(const Schema& schema, std::span<const uint32_t> columns);

// Whether equal values give equal bytes under both. Int and long agree; so do bytearray and chararray.
bool SameEncoding(const KeySpec& a, const KeySpec& b);

// Encodes the keys of batches. Not thread-safe.
class KeyEncoder {
 public:
  explicit KeyEncoder(KeySpec spec) : spec_(std::move(spec)) {}

  // One key per row. The views last until the next call, and no longer than `batch`.
  std::span<const std::string_view> Encode(const Batch& batch);

 private:
  KeySpec spec_;
  std::vector<std::string_view> keys_;
  Arena arena_;
  std::string scratch_;
};

// The key of one row, given a value for each part of `spec`.
std::string EncodeKey(const KeySpec& spec, std::span<const Value> values);

// The next four take ascending keys only.

// Takes the bytes of `part` off the front of `key`, which has lost the parts before it.
std::string_view TakeKeyPart(const KeySpec& spec, size_t part, std::string_view& key);

bool HasNullPart(const KeySpec& spec, std::string_view key);

// No key of more bytes than this has a null part.
size_t LongestNullKey(const KeySpec& spec);

// The parts of a key, for messages. A datetime comes back in UTC, a big number in its shortest form, and a
// nested value as opaque bytes.
std::vector<OwnedValue> DecodeKey(const KeySpec& spec, std::string_view key);

// The encoded keys from `begin` up to, but without, `end`.
struct KeyRange {
  std::string begin;
  std::optional<std::string> end;  // none: no upper bound

  bool operator==(const KeyRange&) const = default;
};

}  // namespace tenon
