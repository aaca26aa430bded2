#include "modules/remote/s3_streams.h"

#include <algorithm>
#include <string_view>

#include "storage/base/bytes.h"

namespace tenon::remote::s3 {

void PartStream::RethrowFailure() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::streambuf::int_type PartStream::underflow() {
  using Traits = std::streambuf::traits_type;
  size_t got = 0;
  try {
    got = part_.ReadAt(next_, piece_);
  } catch (...) {
    failure_ = std::current_exception();
  }
  next_ += got;
  setg(piece_.data(), piece_.data(), piece_.data() + got);
  return got > 0 ? Traits::to_int_type(piece_[0]) : Traits::eof();
}

std::streampos PartStream::seekoff(std::streamoff offset, seekdir from, openmode mode) {
  const std::streamoff here = static_cast<std::streamoff>(next_) - (egptr() - gptr());
  if (from == cur && offset == 0) return here;
  return seekpos(offset + (from == beg   ? 0
                           : from == cur ? here
                                         : static_cast<std::streamoff>(part_.bytes)),
                 mode);
}

std::streampos PartStream::seekpos(std::streampos position, openmode /*mode*/) {
  next_ = static_cast<uint64_t>(position);
  setg(nullptr, nullptr, nullptr);
  return position;
}

void RangeBuffer::Clear() {
  str({});
  received_bytes_ = 0;
}

std::streamsize RangeBuffer::xsputn(const char* data, std::streamsize size) {
  constexpr uint64_t kKeptBytes = 8 * kKiB;
  const std::string_view bytes(data, static_cast<size_t>(size));
  if (received_bytes_ < kKeptBytes)
    std::stringbuf::xsputn(data, std::min(size, static_cast<std::streamsize>(kKeptBytes - received_bytes_)));
  if (received_bytes_ < range_.size()) bytes.copy(&range_[received_bytes_], range_.size() - received_bytes_);
  received_bytes_ += bytes.size();
  return size;
}

}  // namespace tenon::remote::s3
