#include "exec/expr/convert.h"

#include <algorithm>
#include <cmath>

#include "exec/expr/big_number.h"
#include "exec/expr/cast.h"
#include "exec/runtime/context.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"
#include "storage/text/pig_text.h"
#include "storage/text/time_zone.h"
#include "storage/text/timestamp.h"

namespace tenon {
namespace {

constexpr size_t kExampleCharacters = 60;

int32_t ClampToInt(double real) {
  return static_cast<int32_t>(std::clamp<int64_t>(ClampToLong(real), INT32_MIN, INT32_MAX));
}

// Narrowing wraps an integer and clamps a real, as in Java.
Value FromInteger(int64_t integer, Type to, Arena& arena) {
  switch (to) {
    case Type::kBool:
      return Value::Bool(integer != 0);
    case Type::kInt:
      return Value::Int(static_cast<int32_t>(integer));
    case Type::kLong:
      return Value::Long(integer);
    case Type::kFloat:
      return Value::Float(static_cast<float>(integer));
    case Type::kDouble:
      return Value::Double(static_cast<double>(integer));
    case Type::kBigInteger:
    case Type::kBigDecimal:
      return Value::OfBytes(to, arena.Copy(std::to_string(integer)));
    default:
      return {};
  }
}

Value FromReal(double real, Type to, Arena& arena) {
  switch (to) {
    case Type::kBool:
      return Value::Bool(real != 0);
    case Type::kInt:
      return Value::Int(ClampToInt(real));
    case Type::kFloat:
      return Value::Float(static_cast<float>(real));
    case Type::kDouble:
      return Value::Double(real);
    case Type::kBigDecimal:
      return std::isfinite(real) ? BigValue(to, BigDecimal::Of(real), arena) : Value();
    default:
      return FromInteger(ClampToLong(real), to, arena);
  }
}

Value FromBig(Value value, const Field& to, Arena& arena) {
  if (HoldsReal(to.type) || to.type == Type::kBigDecimal)
    return ParsePigValue(value.bytes(), to, TimeZone(), arena);
  BigDecimal number = BigOf(value);
  if (to.type == Type::kBool) return Value::Bool(!number.is_zero());
  number.SetScale(0, BigDecimal::Rounding::kDown);
  if (to.type == Type::kBigInteger) return BigValue(to.type, number, arena);
  uint64_t low_bits = 0;
  for (const char digit : number.digits) low_bits = low_bits * 10 + static_cast<uint64_t>(digit - '0');
  return FromInteger(static_cast<int64_t>(number.negative ? 0 - low_bits : low_bits), to.type, arena);
}

// Pig casts a chararray to an integer by other rules than a bytearray. It takes no suffix L. A number below
// the type's range is clamped, and one that is well above it fails.
Value IntegerFromText(std::string_view text, Type to, Arena& arena) {
  const std::optional<int64_t> integer = ParseJavaLong(text);
  if (integer && to == Type::kLong) return Value::Long(*integer);
  const std::optional<double> real = ParseJavaDouble(text);
  return !real || *real > (to == Type::kLong ? 0x1p63 : 0x1p31) ? Value() : FromReal(*real, to, arena);
}

class Converter final : public Kernel {
 public:
  Converter(Field to, std::string subject, Context& context)
      : to_(std::move(to)),
        subject_(std::move(subject)),
        context_(context),
        zone_(TimeZone::NamedOrLocal(context.settings().time_zone)) {}

  void Run(const Batch& arguments, Value* out, Arena& arena) override {
    const std::span<const Value> values = arguments.column(0);
    if (to_.type == Type::kText) {
      for (const Value value : values)
        *out++ = IsString(value.type()) ? Value::Text(value.bytes()) : Cell(value, arena);
    } else if (to_.type == Type::kInt || to_.type == Type::kLong) {
      ToIntegers(values, out, arena);
    } else if (to_.type == Type::kDouble) {
      ToDoubles(values, out, arena);
    } else {
      for (const Value value : values) *out++ = Cell(value, arena);
    }
    if (failures_ == 0) return;
    context_.warnings().Add(subject_, fmt::format("failed to cast to {} and became null", TypeName(to_.type)),
                            std::exchange(failures_, 0), std::exchange(example_, {}));
  }

 private:
  // These two take the commonest cells inline: plain text, and ints.
  void ToIntegers(std::span<const Value> values, Value* out, Arena& arena) {
    const Type type = to_.type;
    for (const Value value : values) {
      int64_t number = value.integer();
      const bool plain =
          IsString(value.type()) ? ParsePlainInteger(value.bytes(), number) : value.type() == Type::kInt;
      *out++ = plain && (type == Type::kLong || std::in_range<int32_t>(number))
                   ? Value::OfInteger(type, number)
                   : Cell(value, arena);
    }
  }

  void ToDoubles(std::span<const Value> values, Value* out, Arena& arena) {
    for (const Value value : values) {
      auto real = static_cast<double>(value.integer());
      const bool plain =
          IsString(value.type()) ? ParsePlainReal(value.bytes(), real) : value.type() == Type::kInt;
      *out++ = plain ? Value::Double(real) : Cell(value, arena);
    }
  }

  Value Cell(Value value, Arena& arena) {
    const Value result = Convert(value, to_, arena);
    if (failures_ > 0 && example_.empty()) {
      // A nested value may hold a bag too large to print.
      example_ = IsNested(value.type()) ? fmt::format("a {}", TypeName(value.type()))
                                        : fmt::format("'{}'", Printable(PigText(value), kExampleCharacters));
    }
    return result;
  }

  Value Convert(Value value, const Field& to, Arena& arena) {
    if (value.is_null() || IsUntyped(to.type)) return value;
    const Value result = Attempt(value, to, arena);
    const bool blank = IsString(value.type()) && value.bytes().empty();
    if (result.is_null() && !blank) ++failures_;
    return result;
  }

  Value Attempt(Value value, const Field& to, Arena& arena) {
    const Type from = value.type();
    if (from == Type::kText && (to.type == Type::kInt || to.type == Type::kLong))
      return IntegerFromText(value.bytes(), to.type, arena);
    if (IsString(from)) return ParsePigValue(value.bytes(), to, zone_, arena, &failures_);
    if (from == to.type && to.children.empty()) return value;
    if (from == to.type)
      return from == Type::kBag ? ConvertBag(value, to, arena) : ConvertPacked(value, to, arena);
    if (IsNested(from)) return {};
    if (to.type == Type::kText) {
      text_.Clear();
      PrintPigValue(value, text_);
      return Value::Text(arena.Copy(text_.text()));
    }
    if (IsTime(from) && IsTime(to.type) && (IsTimestamp(from) || IsTimestamp(to.type)))
      return SameInstant(value, to.type);
    if (IsTimestamp(from)) return Attempt(Instant::Of(value).As(Type::kDateTime), to, arena);
    if (from == Type::kDate) return Attempt(zone_.StartOfDay(CivilTime::OfDays(value.integer())), to, arena);
    if (to.type == Type::kDateTime) return zone_.At(Attempt(value, {.type = Type::kLong}, arena).integer());
    if (from == Type::kDateTime && to.type == Type::kDate)
      return Value::OfInteger(to.type, CivilTime::Of(value).Days());
    if (HoldsInteger(from)) return FromInteger(value.integer(), to.type, arena);
    return HoldsReal(from) ? FromReal(value.real(), to.type, arena) : FromBig(value, to, arena);
  }

  // Pig has no timestamps, and so no rule that makes a null of a time that is too far off for one.
  Value SameInstant(Value time, Type to) const {
    const Value result = Instant::Of(time).As(to);
    if (!result.is_null()) return result;
    throw Error("'{}' in '{}' is outside the range of {}", PigText(time), Printable(subject_), TypeName(to))
        .Help("give the inputs one coarser type: timestamp_us with --types, or datetime with a cast");
  }

  // A map, or a tuple, which must have as many fields as `to`.
  Value ConvertPacked(Value packed, const Field& to, Arena& arena) {
    const bool map = packed.type() == Type::kMap;
    if (!map && PackedValues(packed.bytes()).Count() != to.children.size()) return {};
    const size_t start = stack_.size();
    for (const Value value : PackedValues(packed.bytes())) {
      const size_t position = stack_.size() - start;
      const bool key = map && position % 2 == 0;
      stack_.push_back(key ? value : Convert(value, to.children[map ? 0 : position], arena));
    }
    const Value result = MakeNested(packed.type(), std::span(stack_).subspan(start), arena);
    stack_.resize(start);
    return result;
  }

  // A tuple that fails stays, with nulls for its fields.
  Value ConvertBag(Value bag, const Field& to, Arena& arena) {
    BagBuilder builder(context_.spill(), context_.settings().inline_bag_bytes);
    BagReader reader(bag);
    Arena of_block;
    for (Value tuple; reader.Next(tuple);) {
      Arena& scratch = reader.spilled() ? of_block : arena;
      Value converted = ConvertPacked(tuple, to, scratch);
      if (converted.is_null()) {
        ++failures_;
        converted = MakeNested(Type::kTuple, std::vector<Value>(to.children.size()), scratch);
      }
      builder.Add(converted.bytes());
      if (reader.at_block_end()) of_block.Reset();
    }
    return builder.Finish(arena);
  }

  Field to_;
  std::string subject_;
  Context& context_;
  TimeZone zone_;
  TextBuffer text_;
  std::vector<Value> stack_;  // the fields of the tuples being converted, outermost first
  uint64_t failures_ = 0;
  std::string example_;
};

}  // namespace

std::string SubjectOfCast(const Expr& cast) {
  const std::string& name = cast.spec().fields[0].name;
  return name.empty() ? cast.arguments()[0]->Describe() : name;
}

std::unique_ptr<Kernel> NewConverter(Field to, std::string subject, Context& context) {
  return std::make_unique<Converter>(std::move(to), std::move(subject), context);
}

}  // namespace tenon
