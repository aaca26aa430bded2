#include "cli/flags/invocation.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iterator>

#include "cli/flags/machine.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::cli {
namespace {

struct Quantity {
  long double amount = 0;  // wide enough for any 64-bit count
  std::string unit;        // in lower case
};

std::optional<Quantity> ParseQuantity(std::string_view text) {
  Quantity quantity;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, quantity.amount);
  if (error != std::errc() || !std::isfinite(quantity.amount)) return std::nullopt;
  for (const char c : std::string_view(rest, end)) {
    if (c != ' ') quantity.unit += static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  }
  return quantity;
}

// `base` to the power that k, m, g or t stands for.
std::optional<long double> Multiplier(std::string_view prefix, int base) {
  if (prefix.empty()) return 1;
  const size_t index = std::string_view("kmgt").find(prefix);
  if (prefix.size() > 1 || index == std::string_view::npos) return std::nullopt;
  return std::pow(base, index + 1);
}

std::optional<uint64_t> ParseCount(std::string text) {
  // A comma groups thousands. Anywhere else it may be a decimal mark, and is left to be refused.
  for (size_t end = text.size(); end > 4 && text[end - 4] == ','; end -= 4) text[end - 4] = '_';
  std::erase(text, '_');
  const auto quantity = ParseQuantity(text);
  const auto multiplier = quantity ? Multiplier(quantity->unit, 1000) : std::nullopt;
  if (!quantity || !multiplier) return std::nullopt;
  const long double count = quantity->amount * *multiplier;
  constexpr long double kRoundingError = 1e-6;
  if (count < 0 || count > UINT64_MAX || std::abs(count - std::round(count)) > kRoundingError)
    return std::nullopt;
  return static_cast<uint64_t>(std::round(count));
}

std::string FolderFrom(const Arguments& arguments, std::string_view flag, const char* variable,
                       const char* otherwise) {
  if (const auto given = arguments.Text(flag)) {
    if (given->empty()) throw Error("{} needs a folder, and was given an empty name", flag);
    return *given;
  }
  const char* const inherited = std::getenv(variable);
  return inherited != nullptr && *inherited != '\0' ? inherited : otherwise;
}

Settings SettingsFrom(const Arguments& arguments) {
  const auto memory = arguments.Text("--memory");
  // On a cluster the settings are those of one task, whatever this machine has.
  constexpr uint64_t kTaskBytes = kGiB;
  const bool of_task = arguments.Takes("--cluster") && arguments.Has("--cluster");
  const auto threads = of_task ? 1 : arguments.Count("--threads", 1, 4096);
  const uint64_t allowed_bytes = AllowedMemoryBytes();
  const uint64_t usual_bytes =
      of_task ? kTaskBytes : std::max(allowed_bytes / 2, Settings::kLeastMemoryBytes);
  Settings settings =
      Settings::For(memory ? ParseMemoryLimit(*memory) : usual_bytes, threads ? *threads : AllowedCores(),
                    FolderFrom(arguments, "--temp-dir", "TMPDIR", "/var/tmp"));
  settings.cache_bytes = std::max<uint64_t>(allowed_bytes, settings.memory_bytes) - settings.memory_bytes;
  // Better now than at the first spill, which may be an hour away.
  if (arguments.Has("--temp-dir")) File::Anonymous(settings.temp_folder);
  for (const std::string& assignments : arguments.Values("--tune")) settings.Tune(assignments);
  return settings;
}

}  // namespace

const Arguments::Given* Arguments::Find(std::string_view flag) const {
  const auto found = std::ranges::find_if(
      flags_, [&](const Given& given) { return std::ranges::count(given.spellings, flag) > 0; });
  return found == flags_.end() ? nullptr : &*found;
}

bool Arguments::Takes(std::string_view flag) const { return Find(flag) != nullptr; }

const std::vector<std::string>& Arguments::Values(std::string_view flag) const {
  const Given* const declared = Find(flag);
  TENON_CHECK(declared != nullptr);
  return declared->values;
}

std::optional<std::string> Arguments::Text(std::string_view flag) const {
  return Has(flag) ? std::optional(Values(flag).back()) : std::nullopt;
}

std::vector<std::string> Arguments::List(std::string_view flag) const {
  std::vector<std::string> items;
  for (const std::string& value : Values(flag)) {
    for (std::string& item : SplitAtCommas(value)) items.push_back(std::move(item));
  }
  return items;
}

std::vector<std::string> Arguments::Columns(std::string_view flag) const {
  std::vector<std::string> columns;
  for (const std::string& list : Values(flag)) {
    if (list.empty())
      throw Error("{} names no column", flag).Help("give names or positions, as in {} a,b", flag);
    std::ranges::move(SplitColumnList(list), std::back_inserter(columns));
  }
  return columns;
}

std::optional<uint64_t> Arguments::Count(std::string_view flag, uint64_t least, uint64_t most) const {
  const auto text = Text(flag);
  if (!text) return std::nullopt;
  const auto count = ParseCount(*text);
  if (count && *count >= least && *count <= most) return count;
  const std::string upper = most == UINT64_MAX ? "up" : "to " + FormatCount(most);
  throw Error("{} takes a whole number from {} {}, not '{}'", flag, least, upper, Printable(*text));
}

std::optional<double> Arguments::Number(std::string_view flag, double least, double most) const {
  const auto text = Text(flag);
  if (!text) return std::nullopt;
  double number = 0;
  const char* const end = text->data() + text->size();
  const auto [rest, error] = std::from_chars(text->data(), end, number);
  if (error == std::errc() && rest == end && number >= least && number <= most) return number;
  const std::string upper = most == kLargestNumber ? "up" : fmt::format("to {}", most);
  throw Error("{} takes a number from {} {}, not '{}'", flag, least, upper, Printable(*text));
}

Arguments Arguments::WithMoved(std::string_view from, std::string_view to) const {
  Arguments moved = *this;
  if (OneOf({from, to}) != from) return moved;
  const auto values = [&](std::string_view flag) -> auto& {
    return moved.flags_[static_cast<size_t>(Find(flag) - flags_.data())].values;
  };
  values(to).swap(values(from));
  return moved;
}

std::optional<std::string_view> Arguments::OneOf(std::initializer_list<std::string_view> flags) const {
  std::optional<std::string_view> given;
  for (const std::string_view flag : flags) {
    if (!Has(flag)) continue;
    if (given) throw Error("{} and {} cannot be used together", *given, flag).Help("give one of them");
    given = flag;
  }
  return given;
}

std::vector<std::string> SplitAtCommas(std::string_view text) {
  std::vector<std::string> items(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      items.emplace_back();
    } else {
      items.back() += text[text.substr(i).starts_with("\\,") ? ++i : i];
    }
  }
  return items;
}

size_t ParseMemoryLimit(std::string_view text) {
  const auto quantity = ParseQuantity(text);
  std::optional<long double> unit_bytes;
  if (quantity && quantity->unit == "%") {
    unit_bytes = static_cast<long double>(AllowedMemoryBytes()) / 100;
  } else if (quantity) {
    std::string_view prefix = quantity->unit;
    if (prefix.ends_with('b')) prefix.remove_suffix(1);
    if (prefix.size() == 2 && prefix.ends_with('i')) prefix.remove_suffix(1);
    unit_bytes = Multiplier(prefix, 1024);
  }
  constexpr long double kMostBytes = 0x1p50;
  if (!quantity || !unit_bytes || quantity->amount * *unit_bytes > kMostBytes) {
    throw Error("--memory takes a size, not '{}'", Printable(text)).Help("write it as 256M, 1.5G or 25%");
  }
  const long double bytes = quantity->amount * *unit_bytes;
  if (bytes < Settings::kLeastMemoryBytes) {
    throw Error("--memory {} is too little: the least is {}M", Printable(text),
                Settings::kLeastMemoryBytes / kMiB)
        .Help("give a larger size, with its unit: 256M, 2G");
  }
  return static_cast<size_t>(bytes);
}

Invocation::Invocation(Arguments arguments, Interrupts& interrupts)
    : Arguments(std::move(arguments)),
      settings_(SettingsFrom(*this)),
      store_(FolderFrom(*this, "--store", "TENON_STORE", ".tenon")),
      interrupts_(interrupts) {}

void PrintOut(std::string_view text) { File(::dup(STDOUT_FILENO), "standard output").Write(text); }

void PrintMessage(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace tenon::cli
