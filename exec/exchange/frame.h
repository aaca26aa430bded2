#pragma once

// All that a task sends, and all that the coordinator hears, is a series of frames. Spark moves them by their
// first two fields, which are big-endian for Java's sake, and never looks at the rest.
//
//   frame := destination[4] size[4] payload[size]

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "storage/base/bytes.h"

namespace tenon {

inline constexpr size_t kFrameHeaderBytes = 8;

// A destination is a partition of the task's exchange, or one of these. spark/Frame.java has them too.
enum Destination : int32_t {  // NOLINT(performance-enum-size): it is a field of four bytes
  kToCoordinator = -1,        // a block of rows
  kTaskReport = -2,           // the last frame of a task that has succeeded
  kTaskFailure = -3,          // the last frame of one that has not
  kStepDone = -4,             // from the driver, with no payload
  kSparkFailure = -5,         // from the driver, with Spark's own message
};

inline char* PutBigEndian(char* to, uint32_t number) { return Store(to, __builtin_bswap32(number)); }
inline uint32_t LoadBigEndian(const char* from) { return __builtin_bswap32(Load<uint32_t>(from)); }

inline void PutFrameHeader(char* to, int32_t destination, size_t payload_bytes) {
  PutBigEndian(PutBigEndian(to, static_cast<uint32_t>(destination)), static_cast<uint32_t>(payload_bytes));
}

inline std::string MakeFrame(int32_t destination, std::string_view payload) {
  std::string frame(kFrameHeaderBytes, '\0');
  PutFrameHeader(frame.data(), destination, payload.size());
  return frame.append(payload);
}

// These need only the header of `frame`.
inline int32_t DestinationOf(std::string_view frame) {
  return static_cast<int32_t>(LoadBigEndian(frame.data()));
}
inline size_t PayloadBytesOf(std::string_view frame) { return LoadBigEndian(frame.data() + 4); }

// Takes a whole frame, for the length of the call.
using FrameCallback = std::function<void(std::string_view frame)>;

}  // namespace tenon
