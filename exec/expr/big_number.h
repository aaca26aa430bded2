#pragma once

// The arithmetic of Java's BigDecimal, and of BigInteger at scale 0. Each function throws an Error if an
// operand or the result has more than BigDecimal::kMaxDigits digits. No divisor may be zero.

#include "storage/data/buffer.h"
#include "storage/data/value.h"
#include "storage/text/java_number.h"

namespace tenon {

// A kBigInteger's or kBigDecimal's number, and back.
BigDecimal BigOf(Value value);
Value BigValue(Type type, const BigDecimal& number, Arena& arena);

BigDecimal BigNegate(BigDecimal a);
BigDecimal BigAdd(const BigDecimal& a, const BigDecimal& b);
BigDecimal BigMultiply(const BigDecimal& a, const BigDecimal& b);
BigDecimal BigDivide(const BigDecimal& a, const BigDecimal& b, int64_t scale, BigDecimal::Rounding rounding);

// To 34 digits, or exactly if fewer will do, as under MathContext.DECIMAL128.
BigDecimal BigDivide128(const BigDecimal& a, const BigDecimal& b);

}  // namespace tenon
