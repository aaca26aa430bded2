#pragma once

// The arithmetic of Java's BigDecimal, and of BigInteger at scale 0. Each function throws an Error if an
// operand or the result has more than Decimal::kMaxDigits digits. No divisor may be zero.

#include "storage/data/buffer.h"
#include "storage/data/value.h"
#include "storage/text/java_number.h"

namespace tenon {

// A kBigInteger's or kBigDecimal's number, and back.
Decimal BigOf(Value value);
Value BigValue(Type type, const Decimal& number, Arena& arena);

Decimal BigNegate(Decimal a);
Decimal BigAdd(const Decimal& a, const Decimal& b);
Decimal BigMultiply(const Decimal& a, const Decimal& b);
Decimal BigDivide(const Decimal& a, const Decimal& b, int64_t scale, Decimal::Rounding rounding);

// To 34 digits, or exactly if fewer will do, as under MathContext.DECIMAL128.
Decimal BigDivide128(const Decimal& a, const Decimal& b);

}  // namespace tenon
