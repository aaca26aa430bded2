#pragma once

// The AWS SDK takes and gives the bodies of requests as standard streams.

#include <exception>
#include <istream>
#include <span>
#include <sstream>
#include <streambuf>
#include <string>

#include "modules/remote/parts.h"

namespace tenon::remote::s3 {

// Reads a part, from any position.
class PartStream final : private std::streambuf, public std::iostream {
 public:
  explicit PartStream(Part part) : std::iostream(this), part_(std::move(part)) {}

  // A stream hides why a read failed. This throws that, if there was one.
  void RethrowFailure() const;

 private:
  std::streambuf::int_type underflow() override;
  std::streampos seekoff(std::streamoff offset, seekdir from, openmode mode) override;
  std::streampos seekpos(std::streampos position, openmode mode) override;

  Part part_;
  uint64_t next_ = 0;  // This is the position after the bytes in `piece_`.
  std::string piece_ = std::string(size_t{64} << 10, '\0');
  std::exception_ptr failure_;
};

// Takes the body of a GET straight into `range`. The body may be a refusal instead, and longer than the
// range, so its start is also kept for the SDK to read back.
class RangeBuffer final : public std::stringbuf {
 public:
  explicit RangeBuffer(std::span<char> range) : range_(range) {}

  uint64_t received_bytes() const { return received_bytes_; }
  void Clear();

 private:
  std::streamsize xsputn(const char* data, std::streamsize size) override;

  std::span<char> range_;
  uint64_t received_bytes_ = 0;
};

}  // namespace tenon::remote::s3
