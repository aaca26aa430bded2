#include "storage/text/time_zone.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "storage/base/error.h"
#include "storage/base/take.h"
#include "storage/base/words.h"

namespace tenon {
namespace {

using ZoneInstant = cctz::time_point<cctz::seconds>;

ZoneInstant InstantOf(int64_t milliseconds) {
  return ZoneInstant(cctz::seconds(FloorDivide(milliseconds, 1000)));
}
int64_t MillisOf(ZoneInstant instant) { return instant.time_since_epoch().count() * 1000; }

cctz::civil_second SecondOf(const CivilTime& civil) {
  return cctz::civil_second(civil.year, civil.month, civil.day, civil.hour, civil.minute, civil.second);
}

bool IsNameCharacter(unsigned char c) {
  return std::isalnum(c) != 0 || c == '/' || c == '_' || c == '-' || c == '+';
}

// cctz opens a file of the name given, and zone names can come from data.
bool IsPlainName(std::string_view name) {
  return !name.empty() && name[0] != '/' && std::ranges::all_of(name, IsNameCharacter);
}

// The zones of the tz database. cctz loads a zone by its name, but cannot list them.
const std::set<std::string, std::less<>>& InstalledNames() {
  static const auto kNames = [] {
    const char* const chosen = std::getenv("TZDIR");
    const std::filesystem::path root = chosen != nullptr && *chosen != 0 ? chosen : "/usr/share/zoneinfo";
    std::set<std::string, std::less<>> names;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(root, error), end; entry != end;
         entry.increment(error)) {
      std::string name = entry->path().lexically_relative(root);
      if (IsPlainName(name) && entry->is_regular_file(error)) names.insert(std::move(name));
    }
    return names;
  }();
  return kNames;
}

// The name of the machine's zone. Where that was loaded from a path, the name is what follows the database's
// folder in the path that it links to.
std::string LocalName(const cctz::time_zone& local) {
  std::string loaded = local.name();
  if (IsPlainName(loaded) && loaded != "localtime") return loaded;
  constexpr std::string_view kFolder = "/zoneinfo/";
  std::error_code error;
  const std::string path =
      std::filesystem::canonical(loaded == "localtime" ? "/etc/localtime" : loaded, error);
  const size_t folder = path.rfind(kFolder);
  return folder == std::string::npos ? "localtime" : path.substr(folder + kFolder.size());
}

}  // namespace

struct TimeZone::Rules {
  std::string name;
  uint32_t id;
  cctz::time_zone zone;
};

// The zones that have been loaded. They are at most those of the database, and last as long as the process.
class TimeZone::Registry {
 public:
  static Registry& Instance() {
    static Registry registry;
    return registry;
  }

  const Rules* Add(std::string_view name, cctz::time_zone zone) {
    const uint32_t id = IdOf(name);
    const std::lock_guard lock(mutex_);
    return &by_id_.try_emplace(id, Rules{std::string(name), id, zone}).first->second;
  }

  // These two give null if the machine has no such zone.
  const Rules* Named(std::string_view name) {
    if (const Rules* const loaded = Loaded(IdOf(name)); loaded != nullptr && loaded->name == name)
      return loaded;
    cctz::time_zone zone;
    return IsPlainName(name) && cctz::load_time_zone(std::string(name), &zone) ? Add(name, zone) : nullptr;
  }

  // A value that was read from a plan or a file may be of a zone that this process has not met.
  const Rules* WithId(uint32_t id) {
    if (const Rules* const loaded = Loaded(id)) return loaded;
    const auto name = std::ranges::find(InstalledNames(), id, IdOf);
    return name == InstalledNames().end() ? nullptr : Named(*name);
  }

 private:
  const Rules* Loaded(uint32_t id) {
    const std::lock_guard lock(mutex_);
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : &found->second;
  }

  std::mutex mutex_;
  std::map<uint32_t, Rules> by_id_;
};

TimeZone::TimeZone(std::string_view name) {
  if (name == "UTC") return;
  std::string_view rest = name;
  if (const std::optional<int32_t> offset = TakeOffset(rest); offset && rest.empty()) {
    offset_seconds_ = *offset;
    return;
  }
  rules_ = Registry::Instance().Named(name);
  if (rules_ == nullptr) {
    throw Error("unknown time zone '{}'", Printable(name))
        .Help("give an offset such as '+05:30', or a name such as 'Europe/Oslo'");
  }
}

TimeZone TimeZone::NamedOrLocal(std::string_view name) {
  if (!name.empty()) return TimeZone(name);
  static const TimeZone kLocal = [] {
    const cctz::time_zone local = cctz::local_time_zone();
    // A zone that never changes needs no search for each value.
    cctz::time_zone::civil_transition first;
    if (!local.next_transition(ZoneInstant::min(), &first))
      return TimeZone(nullptr, local.lookup(ZoneInstant()).offset);
    return TimeZone(Registry::Instance().Add(LocalName(local), local), 0);
  }();
  return kLocal;
}

TimeZone TimeZone::Of(Value datetime) {
  // It is called for each row, and nearly all of a worker's rows are in one zone.
  thread_local uint32_t last_id = 0;
  thread_local const Rules* last_rules = nullptr;
  const uint32_t id = datetime.zone_id();
  if (id != 0 && id != last_id) {
    last_rules = Registry::Instance().WithId(id);
    last_id = id;
  }
  return {id == 0 ? nullptr : last_rules, datetime.offset_seconds()};
}

std::optional<TimeZone> TimeZone::Take(std::string_view& text) {
  constexpr size_t kLongestName = 64;
  std::string_view name = text.substr(0, kLongestName);
  name = {name.begin(), std::ranges::find_if_not(name, IsNameCharacter)};
  for (; !name.empty(); name.remove_suffix(1)) {
    if (name != "UTC" && !InstalledNames().contains(name)) continue;
    text.remove_prefix(name.size());
    return TimeZone(name);
  }
  const std::optional<int32_t> offset = TakeOffset(text);
  return offset ? std::optional(TimeZone(nullptr, *offset)) : std::nullopt;
}

// FNV-1a. A test holds that no two installed zones share an id.
uint32_t TimeZone::IdOf(std::string_view name) {
  uint32_t hash = 2'166'136'261;
  for (const char c : name) hash = (hash ^ static_cast<uint8_t>(c)) * 16'777'619;
  return std::max<uint32_t>(hash, 1);
}

std::string_view TimeZone::name() const { return rules_ == nullptr ? std::string_view() : rules_->name; }

std::string_view TimeZone::Abbreviation(int64_t milliseconds) const {
  if (rules_ == nullptr) return offset_seconds_ == 0 ? "UTC" : "";
  const char* const letters = rules_->zone.lookup(InstantOf(milliseconds)).abbr;
  return std::isalpha(static_cast<uint8_t>(letters[0])) != 0 ? letters : "";
}

Value TimeZone::At(int64_t milliseconds) const {
  if (rules_ == nullptr) return Value::DateTime(milliseconds, offset_seconds_);
  return Value::DateTime(milliseconds, rules_->zone.lookup(InstantOf(milliseconds)).offset, rules_->id);
}

Value TimeZone::At(const CivilTime& civil) const {
  const Value exact = Exactly(civil);
  return exact.is_null() ? At(MillisOf(rules_->zone.lookup(SecondOf(civil)).pre) + civil.millisecond) : exact;
}

Value TimeZone::ExactlyByRules(CivilTime civil) const {
  const cctz::civil_second shown = SecondOf(civil);
  const cctz::time_zone::civil_lookup found = rules_->zone.lookup(shown);
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) return {};
  const int64_t offset = shown - cctz::civil_second(1970) - found.pre.time_since_epoch().count();
  return Value::DateTime(MillisOf(found.pre) + civil.millisecond, static_cast<int32_t>(offset), rules_->id);
}

Value TimeZone::StartOfDay(const CivilTime& civil) const {
  const CivilTime midnight{civil.year, civil.month, civil.day};
  if (const Value exact = Exactly(midnight); !exact.is_null()) return exact;
  const int64_t jump = MillisOf(rules_->zone.lookup(SecondOf(midnight)).trans);
  const Value first = At(jump);
  // A zone that crosses the date line skips a whole day, which only the offset before the jump can show.
  return CivilTime::Of(first).day == civil.day ? first : midnight.AtOffset(At(jump - 1).offset_seconds());
}

std::optional<int32_t> TakeOffset(std::string_view& text) {
  if (TakePrefix(text, 'Z') || TakePrefix(text, 'z')) return 0;
  const auto take_pair = [&] {
    const size_t before = text.size();
    const std::optional<int64_t> number = TakeDigits(text, 2);
    return before - text.size() == 2 ? number : std::nullopt;
  };
  const bool behind = TakePrefix(text, '-');
  if (!behind && !TakePrefix(text, '+')) return std::nullopt;
  const std::optional<int64_t> hours = take_pair();
  const bool has_minutes = TakePrefix(text, ':') || (!text.empty() && IsAsciiDigit(text[0]));
  const std::optional<int64_t> minutes = has_minutes ? take_pair() : 0;
  if (!hours || !minutes || *hours > 23 || *minutes > 59) return std::nullopt;
  return static_cast<int32_t>((*hours * 60 + *minutes) * (behind ? -60 : 60));
}

}  // namespace tenon
