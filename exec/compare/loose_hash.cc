#include "exec/compare/loose_hash.h"

#include <utf8proc.h>

#include "storage/base/bytes.h"
#include "storage/base/hash.h"

namespace tenon {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101;
constexpr size_t kCachedLetters = 2048;

// What --trim or --numeric could take off either end of a key.
constexpr std::array<bool, 256> kIsPadding = [] {
  std::array<bool, 256> padding{};
  for (const char c : std::string_view(" \t\n\v\f\r0.+-")) padding[static_cast<uint8_t>(c)] = true;
  return padding;
}();

uint64_t Mix(uint64_t word) {
  const __uint128_t product = static_cast<__uint128_t>(word) * 0x9e3779b97f4a7c15;
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

// Ignores padding and the case of ASCII letters. Gathers in `bits` those of every byte that it hashes.
[[gnu::always_inline]] inline uint64_t HashCore(std::string_view text, uint64_t hash, uint64_t& bits) {
  while (!text.empty() && kIsPadding[static_cast<uint8_t>(text.front())]) text.remove_prefix(1);
  while (!text.empty() && kIsPadding[static_cast<uint8_t>(text.back())]) text.remove_suffix(1);
  const auto add = [&](uint64_t word) {
    bits |= word;
    hash = Mix(hash ^ (word | 0x20 * kEachByte));
  };
  for (; text.size() > 8; text.remove_prefix(8)) add(Load<uint64_t>(text.data()));
  add(Prefix64(text));
  return Mix(hash);
}

}  // namespace

inline uint64_t LooseHasher::HashText(std::string_view text, uint64_t seed) {
  uint64_t bits = 0;
  const uint64_t hash = HashCore(text, seed, bits);
  return (bits & 0x80 * kEachByte) == 0 ? hash : HashCore(Skeleton(text), seed, bits);
}

std::span<const uint64_t> LooseHasher::Hash(std::span<const std::string_view> keys) {
  hashes_.resize(keys.size());
  if (form_.spec.size() == 1 && IsString(form_.spec[0].type) && !form_.foldings[0].numeric) {
    for (size_t i = 0; i < keys.size(); ++i) hashes_[i] = HashText(keys[i], 0);
  } else {
    for (size_t i = 0; i < keys.size(); ++i) hashes_[i] = HashParts(keys[i]);
  }
  return hashes_;
}

uint64_t LooseHasher::HashParts(std::string_view key) {
  constexpr size_t kEndMarkBytes = 2;
  uint64_t hash = 0;
  for (size_t i = 0; i < form_.spec.size(); ++i) {
    std::string_view part = TakeKeyPart(form_.spec, i, key);
    if (!IsString(form_.spec[i].type)) {
      hash = HashBytes(part, hash);
      continue;
    }
    if (i + 1 < form_.spec.size()) part.remove_suffix(kEndMarkBytes);
    hash = HashText(form_.foldings[i].numeric ? Unfold(part, form_.foldings[i], unfolded_) : part, hash);
  }
  return hash;
}

// Taking marks off makes it the same for every Unicode form, although it goes letter by letter.
std::string_view LooseHasher::Skeleton(std::string_view text) {
  skeleton_.clear();
  while (!text.empty()) {
    int32_t code_point = 0;
    const utf8proc_ssize_t size =
        static_cast<uint8_t>(text[0]) < 0x80
            ? 1
            : utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code_point);
    if (size <= 1) {
      skeleton_ += text[0];
      text.remove_prefix(1);
    } else {
      const Letter& letter = LetterOf(code_point);
      skeleton_.append(letter.bytes.data(), letter.size);
      text.remove_prefix(static_cast<size_t>(size));
    }
  }
  return skeleton_;
}

const LooseHasher::Letter& LooseHasher::LetterOf(int32_t code_point) {
  letters_.resize(kCachedLetters);
  Letter& letter = letters_[static_cast<size_t>(code_point) % kCachedLetters];
  if (letter.code_point == code_point) return letter;
  letter = {.code_point = code_point};
  std::array<int32_t, sizeof(letter.bytes) / 4> parts{};
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE);
  const utf8proc_ssize_t count = utf8proc_decompose_char(IsBlank(code_point) ? ' ' : code_point, parts.data(),
                                                         std::ssize(parts), options, nullptr);
  for (const int32_t part : std::span(parts).first(std::min(static_cast<size_t>(count), parts.size()))) {
    if (utf8proc_get_property(part)->combining_class != 0) continue;
    letter.size += utf8proc_encode_char(part, reinterpret_cast<uint8_t*>(&letter.bytes[letter.size]));
  }
  return letter;
}

}  // namespace tenon
