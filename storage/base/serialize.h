#pragma once

// Writes plain data as bytes, and reads it back in another process of the same build.
//
// Plain data is a number, an enum, a string, or an optional, vector, array, pair, map, variant or aggregate
// of plain data. An aggregate needs no code of its own: its members are written in order. Anything else, such
// as a pointer or a closure, does not compile, unless it has a specialization of Serializer.
//
//   integer, enum    varint                      real       its bytes
//   string           varint(size) bytes          optional   0, or 1 and the value
//   vector, map      varint(size) items          variant    varint(index) the value
//
// g++ 12 may crash here on a member that is a std::array of classes. An initializer that names its elements
// cures that.
//
// This header is slow to compile, so only the few sources that write or read something include it.

#include <array>
#include <boost/pfr/core.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "storage/base/bytes.h"
#include "storage/base/error.h"
#include "storage/base/interned_text.h"

namespace tenon {

// Serializer<T> has `static void Write(const T&, std::string& out)` and `static void Read(std::string_view&
// in, T&)`. Read takes its bytes off the front of `in`, and throws Error if they end too soon.
template <typename T>
struct Serializer {
  static_assert(std::is_aggregate_v<T>, "only plain data can be serialized");

  static void Write(const T& value, std::string& out) {
    boost::pfr::for_each_field(
        value, [&]<typename Member>(const Member& member) { Serializer<Member>::Write(member, out); });
  }
  static void Read(std::string_view& in, T& value) {
    boost::pfr::for_each_field(
        value, [&]<typename Member>(Member& member) { Serializer<Member>::Read(in, member); });
  }
};

template <typename T>
void Serialize(const T& value, std::string& out) {
  Serializer<T>::Write(value, out);
}

template <typename T>
T Deserialize(std::string_view& in) {
  T value{};
  Serializer<T>::Read(in, value);
  return value;
}

inline std::string_view TakeSerializedBytes(std::string_view& in, uint64_t size) {
  if (size > in.size()) throw Error("the plan is cut short");
  return std::exchange(in, in.substr(size)).substr(0, size);
}

template <typename T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
struct Serializer<T> {
  static void Write(T value, std::string& out) {
    std::array<char, kMaxVarintBytes> bytes{};
    out.append(bytes.data(), PutVarint(bytes.data(), static_cast<uint64_t>(value)));
  }
  static void Read(std::string_view& in, T& value) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = static_cast<uint8_t>(TakeSerializedBytes(in, 1)[0]);
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    value = static_cast<T>(number);
  }
};

template <std::floating_point T>
struct Serializer<T> {
  static void Write(T value, std::string& out) {
    out.append(reinterpret_cast<const char*>(&value), sizeof(T));
  }
  static void Read(std::string_view& in, T& value) {
    value = Load<T>(TakeSerializedBytes(in, sizeof(T)).data());
  }
};

template <>
struct Serializer<std::string> {
  static void Write(std::string_view value, std::string& out) {
    Serialize(value.size(), out);
    out += value;
  }
  static void Read(std::string_view& in, std::string& value) {
    value = TakeSerializedBytes(in, Deserialize<size_t>(in));
  }
};

template <>
struct Serializer<InternedText> {
  static void Write(InternedText value, std::string& out) { Serialize(value.str(), out); }
  static void Read(std::string_view& in, InternedText& value) { value = Deserialize<std::string>(in); }
};

template <typename T>
struct Serializer<std::optional<T>> {
  static void Write(const std::optional<T>& value, std::string& out) {
    Serialize(value.has_value(), out);
    if (value) Serialize(*value, out);
  }
  static void Read(std::string_view& in, std::optional<T>& value) {
    value = Deserialize<bool>(in) ? std::optional<T>(Deserialize<T>(in)) : std::nullopt;
  }
};

template <typename T>
struct Serializer<std::vector<T>> {
  static void Write(const std::vector<T>& items, std::string& out) {
    Serialize(items.size(), out);
    for (const T& item : items) Serialize(item, out);
  }
  static void Read(std::string_view& in, std::vector<T>& items) {
    items.clear();
    for (auto left = Deserialize<size_t>(in); left > 0; --left) items.push_back(Deserialize<T>(in));
  }
};

template <typename T, size_t kSize>
struct Serializer<std::array<T, kSize>> {
  static void Write(const std::array<T, kSize>& items, std::string& out) {
    for (const T& item : items) Serialize(item, out);
  }
  static void Read(std::string_view& in, std::array<T, kSize>& items) {
    for (T& item : items) Serializer<T>::Read(in, item);
  }
};

template <typename First, typename Second>
struct Serializer<std::pair<First, Second>> {
  static void Write(const std::pair<First, Second>& pair, std::string& out) {
    Serialize(pair.first, out);
    Serialize(pair.second, out);
  }
  static void Read(std::string_view& in, std::pair<First, Second>& pair) {
    Serializer<First>::Read(in, pair.first);
    Serializer<Second>::Read(in, pair.second);
  }
};

template <typename Key, typename Mapped, typename Less>
struct Serializer<std::map<Key, Mapped, Less>> {
  using Entries = std::vector<std::pair<Key, Mapped>>;

  static void Write(const std::map<Key, Mapped, Less>& map, std::string& out) {
    Serialize(Entries(map.begin(), map.end()), out);
  }
  static void Read(std::string_view& in, std::map<Key, Mapped, Less>& map) {
    const auto entries = Deserialize<Entries>(in);
    map = {entries.begin(), entries.end()};
  }
};

template <typename... Alternatives>
struct Serializer<std::variant<Alternatives...>> {
  static void Write(const std::variant<Alternatives...>& value, std::string& out) {
    Serialize(value.index(), out);
    std::visit([&](const auto& held) { Serialize(held, out); }, value);
  }
  static void Read(std::string_view& in, std::variant<Alternatives...>& value) {
    auto index = Deserialize<size_t>(in);
    const bool known = ((index-- == 0 && (value = Deserialize<Alternatives>(in), true)) || ...);
    if (!known) throw Error("the plan is damaged");
  }
};

}  // namespace tenon
