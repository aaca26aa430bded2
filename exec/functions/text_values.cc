#include "exec/functions/text_values.h"

#include <algorithm>

#include "exec/expr/comparison.h"
#include "exec/expr/row_kernel.h"
#include "exec/expr/unfit_value.h"
#include "exec/functions/exact_numbers.h"
#include "storage/base/ascii.h"
#include "storage/text/date_text.h"
#include "storage/text/decimal.h"
#include "storage/text/declared_type.h"
#include "storage/text/iso_8601.h"
#include "storage/text/json_text.h"

namespace tenon {
namespace {

constexpr char kTextTag = kLastOrderedTag + 1;
constexpr std::string_view kNullKey = "\xff";

void NullEmpties(const Batch& arguments, Value* out, Arena& /*arena*/) {
  for (const Value value : arguments.column(0)) *out++ = value.bytes().empty() ? Value() : value;
}

Value Written(Arguments in) {
  PrintDeclared(in[0], in.work.text);
  return in.work.TakeText();
}

// fields: the argument's.
class JsonPrinter final : public Kernel {
 public:
  JsonPrinter(const Expr& call, Context& /*context*/) : format_(call.spec().fields, PrintDeclared) {}

  void Run(const Batch& arguments, Value* out, Arena& arena) override {
    for (const Value value : arguments.column(0)) {
      text_.Clear();
      if (!value.is_null()) format_.PrintCell(value, 0, text_);
      *out++ = value.is_null() ? value : Value::Text(arena.Copy(text_.text()));
    }
  }

 private:
  JsonFormat format_;
  TextBuffer text_;
};

Value InstantText(Arguments in) {
  const std::optional<Instant> instant = IsTime(in[0].type())     ? Instant::Of(in[0])
                                         : IsString(in[0].type()) ? ParseInstant(in.text(0))
                                                                  : std::nullopt;
  if (!instant) return in[0];
  in.work.text.Advance(PutInstant(in.work.text.Reserve(kMaxIsoChars), *instant));
  return in.work.TakeText();
}

Value SpeltOut(Arguments in) {
  const std::string_view text = in.text(0);
  if (const std::string_view printed = AsPrintedNonFinite(text); !printed.empty())
    return Value::Text(printed);
  const bool has_exponent = std::ranges::any_of(text, [](char c) { return AsciiLower(c) == 'e'; });
  const std::optional<Decimal> number = has_exponent ? NumberIn(text) : std::nullopt;
  if (!number) return in[0];
  // Whether blanks round the number count is for --trim to say.
  const std::string_view bare = TrimBlanks(text);
  TextBuffer& out = in.work.text;
  out.Append(std::string_view(text.begin(), bare.begin()));
  if (number->negative) out.Append('-');
  const int64_t last = std::min<int64_t>(number->magnitude - number->digits(), 0);
  for (int64_t place = std::max<int64_t>(number->magnitude - 1, 0); place >= last; --place) {
    if (place == -1) out.Append('.');
    out.Append(number->DigitAt(place));
  }
  out.Append(std::string_view(bare.end(), text.end()));
  return in.work.TakeText();
}

// numbers: the Type, for this kernel and the next.
Value Declared(Arguments in) {
  const auto type = static_cast<Type>(in.work.spec().numbers[0]);
  Value value;
  if (const char* cause = ParseDeclared(type, in.text(0), {}, in.work.arena(), value))
    RefuseArgument(in.work.spec(), 0, in.text(0), type, cause);
  return value;
}

Value Misfit(Arguments in) {
  const auto type = static_cast<Type>(in.work.spec().numbers[0]);
  const std::string_view text = in.text(0);
  const bool padded = IsNumber(type) && text.size() > 1 && text[0] == '0' && IsAsciiDigit(text[1]);
  Value value;
  return padded || text.empty() || ParseDeclared(type, text, {}, in.work.arena(), value) != nullptr
             ? Value::Bool(true)
             : Value();
}

// Encodes texts so that they sort in the order.
class OrderEncoder {
 public:
  // The result lasts until the next call.
  std::string& Encode(std::string_view text) {
    key_.clear();
    if (text.empty()) {
      key_.push_back('\0');
    } else if (const std::optional<Decimal> number = NumberIn(text)) {
      AppendOrdered(key_, *number);
    } else {
      key_.append(1, kTextTag).append(text);
    }
    return key_;
  }

 private:
  std::string key_;
};

// Its spec is a ComparisonSpec.
class OrderComparer final : public Kernel {
 public:
  OrderComparer(const Expr& call, Context& /*context*/)
      : accepted_(static_cast<unsigned>(call.spec().numbers[0])) {}

  void Run(const Batch& arguments, Value* out, Arena& /*arena*/) override {
    for (size_t row = 0; row < arguments.rows; ++row) {
      const Value a = arguments.columns[0][row];
      const Value b = arguments.columns[1][row];
      out[row] =
          a.is_null() || b.is_null()
              ? Value()
              : Value::Bool(Accepts(accepted_, left_.Encode(a.bytes()).compare(right_.Encode(b.bytes())), 0));
    }
  }

 private:
  unsigned accepted_;
  OrderEncoder left_;
  OrderEncoder right_;
};

// numbers: whether a null needs a key that is above all others, rather than a null, which is below them;
// and whether a number's key is followed by a zero byte and its text.
class OrderKeyMaker final : public Kernel {
 public:
  OrderKeyMaker(const Expr& call, Context& /*context*/)
      : null_key_(call.spec().numbers[0] != 0 ? Value::Text(kNullKey) : Value()),
        keeps_text_(call.spec().numbers[1] != 0) {}

  void Run(const Batch& arguments, Value* out, Arena& arena) override {
    for (const Value value : arguments.column(0))
      *out++ = value.is_null() ? null_key_ : KeyOf(value.bytes(), arena);
  }

 private:
  Value KeyOf(std::string_view text, Arena& arena) {
    std::string& key = encoder_.Encode(text);
    if (keeps_text_ && key[0] != kTextTag) key.append(1, '\0').append(text);
    return Value::Text(arena.Copy(key));
  }

  Value null_key_;
  bool keeps_text_;
  OrderEncoder encoder_;
};

Value TextOfKey(Arguments in) {
  const std::string_view key = in.text(0);
  return Value::Bytes(key.substr(key[0] == kTextTag ? 1 : key.rfind('\0') + 1));
}

// numbers: whether to ignore case.
Value RegexOfLike(Arguments in) {
  const std::string_view pattern = in.text(0);
  TextBuffer& regex = in.work.text;
  regex.Append(in.work.spec().numbers[0] != 0 ? "(?siu)" : "(?s)");
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' || pattern[i] == '_') {
      regex.Append(pattern[i] == '%' ? ".*" : ".");
      continue;
    }
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    if (std::string_view("\\^$.|?*+()[]{}").find(pattern[i]) != std::string_view::npos) regex.Append('\\');
    regex.Append(pattern[i]);
  }
  return in.work.TakeText();
}

const Function kNullIfEmpty("null if empty", NewPlain<NullEmpties>, {.gives_an_argument = true});
const Function kAsText("as text", Running<Strict<Written>>);
const Function kAsJson("as JSON", New<JsonPrinter>);
const Function kAsInstant("as instant", Running<Strict<InstantText>>);
const Function kWithoutExponent("without exponent", Running<Strict<SpeltOut>>);
const Function kAsDeclared("as declared", Running<Strict<Declared>>);
const Function kMisfits("MISFITS", Running<Strict<Misfit>>);
const Function kCompareInOrder("compare in order", New<OrderComparer>);
const Function kOrderKey("order key", New<OrderKeyMaker>);
const Function kTextOfKey("text of order key", Running<Strict<TextOfKey>>);
const Function kLike("LIKE", Running<Strict<RegexOfLike>>);

}  // namespace

ExprPtr NullIfEmpty(const ExprPtr& value) {
  return IsString(value->type()) ? Expr::Call({&kNullIfEmpty, "{}"}, {value}, value->field()) : value;
}

ExprPtr AsText(const ExprPtr& value) {
  if (IsStringOrNull(value->type())) return Cast(value, Type::kText);
  const Field text{value->field().name, Type::kText};
  if (!IsNested(value->type())) return Expr::Call({&kAsText, "{}"}, {value}, text);
  return Expr::Call({.function = &kAsJson, .label = "{}", .fields = {value->field()}}, {value}, text);
}

ExprPtr AsInstantText(const ExprPtr& value) {
  return Expr::Call({&kAsInstant, "{} as an instant"}, {value}, {.name = value->field().name});
}

ExprPtr WithoutExponent(const ExprPtr& text) {
  return Expr::Call({&kWithoutExponent, "{}"}, {text}, {.name = text->field().name});
}

ExprPtr AsDeclared(const ExprPtr& text, Type type) {
  return RefusingCall({.function = &kAsDeclared, .label = "{}", .numbers = {static_cast<int64_t>(type)}},
                      {text}, type);
}

ExprPtr Misfits(const ExprPtr& text, Type type) {
  return Expr::Call({.function = &kMisfits, .numbers = {static_cast<int64_t>(type)}}, {text},
                    {.type = Type::kBool});
}

ExprPtr CompareInOrder(Comparison comparison, const ExprPtr& left, const ExprPtr& right) {
  return Expr::Call(ComparisonSpec(kCompareInOrder, comparison), {left, right}, {.type = Type::kBool});
}

ExprPtr OrderKey(const ExprPtr& text, bool descending) {
  return Expr::Call({.function = &kOrderKey, .label = "ORDER", .numbers = {descending ? 0 : 1, 0}}, {text},
                    {text->field().name, Type::kText});
}

ExprPtr WithOrder(const ExprPtr& text) {
  return Expr::Call({.function = &kOrderKey, .label = "ORDER", .numbers = {0, 1}}, {text},
                    {text->field().name, Type::kText});
}

ExprPtr WithoutOrder(const ExprPtr& ordered) { return Expr::Call({&kTextOfKey, "{}"}, {ordered}, {}); }

ExprPtr LikeToRegex(const ExprPtr& pattern, bool ignore_case) {
  return Expr::Call({.function = &kLike, .numbers = {ignore_case ? 1 : 0}}, {pattern}, {.type = Type::kText});
}

}  // namespace tenon
