#include "storage/data/memory_budget.h"

namespace tenon {

bool MemoryBudget::Take(size_t bytes, bool force) {
  size_t used = used_bytes_;
  do {
    if (!force && used + bytes > limit_bytes_) return false;
  } while (!used_bytes_.compare_exchange_weak(used, used + bytes));
  size_t peak = peak_bytes_;
  while (peak < used + bytes && !peak_bytes_.compare_exchange_weak(peak, used + bytes)) {
  }
  if (whole_ != nullptr) whole_->Take(bytes, /*force=*/true);
  return true;
}

void MemoryBudget::Give(size_t bytes) {
  used_bytes_ -= bytes;
  if (whole_ != nullptr) whole_->Give(bytes);
}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

bool Reservation::TryGrow(size_t bytes) {
  if (!budget_->Take(bytes, /*force=*/false)) return false;
  bytes_ += bytes;
  return true;
}

void Reservation::Resize(size_t bytes) {
  if (bytes > bytes_) budget_->Take(bytes - bytes_, /*force=*/true);
  if (bytes < bytes_) budget_->Give(bytes_ - bytes);
  bytes_ = bytes;
}

}  // namespace tenon
