#include "exec/join/matching.h"

#include <utf8proc.h>

#include <algorithm>

#include "exec/runtime/context.h"
#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/declared_type.h"

namespace tenon {
namespace {

// Under `numeric`, it goes before a text that could be taken for a number's ordered form.
constexpr char kEscape = kLastOrderedTag + 1;

bool IsAscii(char c) { return static_cast<uint8_t>(c) < 0x80; }

const utf8proc_uint8_t* Utf8(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

// The size of the character that `text` starts with, if it is a blank; else 0.
size_t BlankSize(std::string_view text) {
  if (IsAscii(text[0])) return IsBlank(text[0]) ? 1 : 0;
  int32_t code_point = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(Utf8(text), std::ssize(text), &code_point);
  return size > 0 && IsBlank(code_point) ? static_cast<size_t>(size) : 0;
}

std::string_view Trim(std::string_view text) {
  for (size_t size = 0; !text.empty() && (size = BlankSize(text)) > 0;) text.remove_prefix(size);
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xc0) == 0x80) --last;
    if (last + BlankSize(text.substr(last)) != text.size()) break;
    text = text.substr(0, last);
  }
  return text;
}

constexpr size_t kMemoryPerKeyByte = 128;

size_t MaxKeyBytes(const Context& context) { return context.settings().memory_bytes / kMemoryPerKeyByte; }

Error KeyTooLong(size_t bytes, size_t limit_bytes) {
  return Error("a key of {} is longer than the limit of {}", FormatBytes(bytes), FormatBytes(limit_bytes))
      .Help("raise --memory to {}M, or choose a shorter key with --on", bytes * kMemoryPerKeyByte / kMiB + 1);
}

class KeyFitsKernel final : public Kernel {
 public:
  KeyFitsKernel(const Expr& call, Context& context)
      : limit_bytes_(MaxKeyBytes(context)), input_(call.spec().options[0]) {}

  void Run(const Batch& parts, Value* out, Arena& /*arena*/) override {
    for (size_t row = 0; row < parts.rows; ++row) {
      const size_t bytes = RowBytes(parts, row);
      if (bytes > limit_bytes_) throw KeyTooLong(bytes, limit_bytes_).At(input_);
      out[row] = Value::Bool(true);
    }
  }

 private:
  size_t limit_bytes_;
  std::string input_;
};

class FoldKernel final : public Kernel {
 public:
  FoldKernel(KeyNormalization normalization, std::vector<std::string> nulls, Type type, size_t limit_bytes)
      : trim_(normalization.trim),
        limit_bytes_(normalization.any() ? limit_bytes : SIZE_MAX),
        nulls_(std::move(nulls)),
        // In text, 12e4 is more likely a code than a number.
        normalizer_(normalization,
                    IsString(type) ? Decimal::Exponent::kRefused : Decimal::Exponent::kAllowed) {}

  void Run(const Batch& arguments, Value* out, Arena& arena) override {
    for (const Value value : arguments.column(0)) {
      const std::string_view text = PlainText(value, printed_);
      if (!nulls_.empty() && (IsNull(text) || (trim_ && IsNull(Trim(text))))) {
        *out++ = Value();
        continue;
      }
      if (text.size() > limit_bytes_) throw KeyTooLong(text.size(), limit_bytes_);
      if (text.empty() && !value.is_null()) {  // Only a typed file has such a key.
        *out++ = Value::Bytes("");
        continue;
      }
      const std::string_view normalized = normalizer_.Normalize(text);
      const bool lasts = IsString(value.type()) && normalized.data() == text.data();
      *out++ = Value::BytesOrNull(lasts ? normalized : arena.Copy(normalized));
      if (text.size() > kKiB) normalizer_.Release();  // each worker has a kernel for each column of the key
    }
  }

 private:
  bool IsNull(std::string_view text) const { return std::ranges::find(nulls_, text) != nulls_.end(); }

  bool trim_;
  size_t limit_bytes_;
  std::vector<std::string> nulls_;
  KeyNormalizer normalizer_;
  TextBuffer printed_;
};

// options: the texts that count as null. numbers: the members of the KeyNormalization.
std::unique_ptr<Kernel> NewFoldKernel(const Expr& call, Context& context) {
  const std::vector<int64_t>& flags = call.spec().numbers;
  return std::make_unique<FoldKernel>(
      KeyNormalization{flags[0] != 0, flags[1] != 0, flags[2] != 0, flags[3] != 0, flags[4] != 0},
      call.spec().options, call.arguments()[0]->type(), MaxKeyBytes(context));
}

const Function kNormalizeKey("normalize key", NewFoldKernel);
const Function kKeyFits("KEY_FITS", New<KeyFitsKernel>);

}  // namespace

std::string KeyNormalization::Flags() const {
  std::string flags;
  if (unwrap) flags += " --unwrap";
  if (trim) flags += " --trim";
  if (ignore_case) flags += " --ignore-case";
  if (normalize) flags += " --normalize";
  if (numeric) flags += " --numeric";
  return flags.erase(0, 1);
}

bool IsBlank(int32_t code_point) {
  if (code_point < 0x80) return code_point == ' ' || (code_point >= '\t' && code_point <= '\r');
  const utf8proc_category_t category = utf8proc_category(code_point);
  return (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP) || code_point == 0x85 ||
         code_point == 0x200b || code_point == 0xfeff;
}

std::pair<std::string_view, Wrapping> Unwrap(std::string_view text) {
  const std::string_view bare = TrimBlanks(text);
  const auto enclosed = [&](std::string_view opening) {
    return bare.size() > opening.size() && bare.starts_with(opening) && bare.ends_with(opening.back());
  };
  const auto inside = [&](size_t opening) { return bare.substr(opening, bare.size() - opening - 1); };
  if (enclosed("=\"")) return {inside(2), Wrapping::kForSpreadsheet};
  if (enclosed("\""))
    return {inside(1), text.starts_with(' ') ? Wrapping::kSpacedQuotes : Wrapping::kDoubleQuotes};
  if (enclosed("'")) return {inside(1), Wrapping::kSingleQuotes};
  if (text.starts_with('\'')) return {text.substr(1), Wrapping::kForSpreadsheet};
  return {text, Wrapping::kNone};
}

std::string_view KeyNormalizer::Normalize(std::string_view text) {
  if (normalization_.unwrap) text = Unwrap(text).first;
  if (normalization_.trim) text = Trim(text);
  if (text.empty()) return text;
  if (normalization_.numeric) {
    if (const std::optional<Decimal> number = Decimal::Parse(text, exponent_)) {
      number_.clear();
      AppendOrdered(number_, *number);
      return number_;
    }
  }
  if (normalization_.ignore_case || normalization_.normalize) text = NormalizeLetters(text);
  if (normalization_.numeric && static_cast<uint8_t>(text[0]) <= kEscape)
    return number_.assign(1, kEscape).append(text);
  return text;
}

void KeyNormalizer::Release() {
  std::string().swap(lowered_);
  std::string().swap(number_);
  std::vector<int32_t>().swap(composed_);
  std::vector<int32_t>().swap(folded_);
}

std::string_view KeyNormalizer::NormalizeLetters(std::string_view text) {
  if (!std::ranges::all_of(text, IsAscii)) {
    // Case folding depends on the order of a letter's marks, so that is settled first.
    if (normalization_.normalize) text = MapUnicode(text, false, composed_);
    return normalization_.ignore_case ? MapUnicode(text, true, folded_) : text;
  }
  if (!normalization_.ignore_case) return text;
  for (char& c : lowered_.assign(text)) c = AsciiLower(c);
  return lowered_;
}

// utf8proc_map without its allocation. Bytes that are not UTF-8, which Pig can store, stay as they are.
std::string_view KeyNormalizer::MapUnicode(std::string_view text, bool fold_case,
                                           std::vector<int32_t>& scratch) const {
  const auto options =
      static_cast<utf8proc_option_t>((fold_case ? UTF8PROC_CASEFOLD : 0) |
                                     (normalization_.normalize ? UTF8PROC_COMPOSE | UTF8PROC_STABLE : 0));
  const auto decompose = [&] {
    return utf8proc_decompose(Utf8(text), std::ssize(text), scratch.data(), std::ssize(scratch), options);
  };
  const utf8proc_ssize_t count = decompose();
  if (count < 0) return text;
  if (count >= std::ssize(scratch)) {  // encoding them again needs room for a last zero
    scratch.resize(static_cast<size_t>(count) + 1);
    decompose();
  }
  const utf8proc_ssize_t size = utf8proc_reencode(scratch.data(), count, options);
  return {reinterpret_cast<const char*>(scratch.data()), static_cast<size_t>(size)};
}

std::string_view Denormalize(std::string_view normalized, KeyNormalization normalization,
                             std::string& scratch) {
  if (!normalization.numeric || normalized.empty() || static_cast<uint8_t>(normalized[0]) > kEscape)
    return normalized;
  if (normalized[0] == kEscape) return normalized.substr(1);
  scratch.clear();
  AppendSpelling(scratch, normalized);
  return scratch;
}

std::string_view PlainText(Value value, TextBuffer& scratch) {
  if (value.is_null() || IsString(value.type())) return value.bytes();
  scratch.Clear();
  PrintDeclared(value, scratch);
  return scratch.text();
}

size_t RowBytes(const Batch& batch, size_t row) {
  size_t bytes = 0;
  for (const Value* column : batch.columns)
    bytes += HoldsBytes(column[row].type()) ? column[row].bytes().size() : 0;
  return bytes;
}

ExprPtr NormalizedKey(const ExprPtr& value, KeyNormalization normalization, std::vector<std::string> nulls) {
  const std::string flags = normalization.Flags() + (nulls.empty()         ? ""
                                                     : normalization.any() ? " --null"
                                                                           : "--null");
  const auto [trim, ignore_case, normalize, numeric, unwrap] = normalization;
  return Expr::Call({.function = &kNormalizeKey,
                     .label = flags.empty() ? "{} as text" : "{} under " + flags,
                     .options = std::move(nulls),
                     .numbers = {trim, ignore_case, normalize, numeric, unwrap}},
                    {value}, {.name = value->field().name});
}

ExprPtr KeyFits(Exprs parts, std::string input) {
  return Expr::Call({.function = &kKeyFits, .options = {std::move(input)}}, std::move(parts),
                    {.type = Type::kBool});
}

std::string KeyForm::Describe(std::span<const Value> parts) const {
  constexpr size_t kShownCharacters = 60;
  std::string text;
  std::string unfolded;
  TextBuffer printed;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string_view part = Denormalize(PlainText(parts[i], printed), normalizations[i], unfolded);
    text += (i == 0 ? "'" : ", '") + Printable(part, kShownCharacters) + "'";
  }
  return parts.size() == 1 ? text : "(" + text + ")";
}

std::string KeyForm::Describe(std::string_view encoded) const {
  const std::vector<OwnedValue> decoded = DecodeKey(spec, encoded);
  std::vector<Value> parts;
  for (const OwnedValue& part : decoded) parts.push_back(part.get());
  return Describe(parts);
}

}  // namespace tenon
