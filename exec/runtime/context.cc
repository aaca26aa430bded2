#include "exec/runtime/context.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>

#include "storage/base/error.h"

namespace tenon {

Settings Settings::For(size_t memory_bytes, size_t threads, std::string temp_folder) {
  constexpr size_t kProgramBytes = 18 * kMiB;     // code, libraries and an open store
  constexpr size_t kWorkerBytes = 4 * kMiB;       // a block of text, its index and cells, and the output
  constexpr size_t kDirectSpillBytes = 2 * kMiB;  // of each worker
  constexpr size_t kLeastBytesPerThread = 24 * kMiB;
  constexpr size_t kLargestRowsInFlight = 3;
  TENON_CHECK(memory_bytes >= kLeastMemoryBytes);

  Settings settings;
  settings.memory_bytes = memory_bytes;
  settings.threads = std::clamp<size_t>(threads, 1, memory_bytes / kLeastBytesPerThread);
  settings.temp_folder = std::move(temp_folder);
  settings.scratch_bytes = memory_bytes / 8;
  settings.max_row_bytes = std::min(memory_bytes / 16, kGiB);
  settings.reorder_bytes = std::min(memory_bytes / 16 / settings.threads, 32 * kMiB);
  settings.spill = {.direct = SpillOptions::Use::kWhenItPays,
                    .direct_bytes = std::min(settings.threads * kDirectSpillBytes, memory_bytes / 32),
                    .writers = settings.threads};
  settings.operator_bytes = memory_bytes - kProgramBytes - settings.threads * kWorkerBytes -
                            settings.spill.direct_bytes - kLargestRowsInFlight * settings.max_row_bytes;
  return settings;
}

void Settings::Tune(std::string_view assignments) {
  constexpr auto kSizes = std::to_array<std::pair<std::string_view, size_t Settings::*>>({
      {"operator_bytes", &Settings::operator_bytes},
      {"cache_bytes", &Settings::cache_bytes},
      {"scratch_bytes", &Settings::scratch_bytes},
      {"max_row_bytes", &Settings::max_row_bytes},
      {"reload_plan", &Settings::reload_plan},
      {"batch_rows", &Settings::batch_rows},
      {"text_block_bytes", &Settings::text_block_bytes},
      {"spill_block_bytes", &Settings::spill_block_bytes},
      {"inline_bag_bytes", &Settings::inline_bag_bytes},
  });
  while (!assignments.empty()) {
    const std::string_view assignment = assignments.substr(0, assignments.find(','));
    assignments.remove_prefix(std::min(assignment.size() + 1, assignments.size()));
    if (assignment == "direct_spill=always" || assignment == "direct_spill=never") {
      spill.direct = assignment.ends_with("always") ? SpillOptions::Use::kAlways : SpillOptions::Use::kNever;
      continue;
    }
    const std::string_view name = assignment.substr(0, assignment.find('='));
    const std::string_view digits = assignment.substr(std::min(name.size() + 1, assignment.size()));
    const auto* const size = std::ranges::find(kSizes, name, [](const auto& entry) { return entry.first; });
    size_t value = 0;
    const char* const end = digits.data() + digits.size();
    if (size == kSizes.end() || std::from_chars(digits.data(), end, value).ptr != end || value == 0) {
      throw Error("cannot tune '{}'", assignment)
          .Help("give a size's name and a positive number: batch_rows=1");
    }
    this->*size->second = value;
  }
}

size_t Settings::BatchRows(size_t columns) const {
  constexpr size_t kCellsPerBatch = 8192;
  return std::clamp<size_t>(kCellsPerBatch / std::max<size_t>(columns, 1), 1, batch_rows);
}

void Warnings::Add(std::string_view subject, std::string_view event, uint64_t count,
                   std::string_view example) {
  if (count == 0 || muted_) return;
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.subject == subject && entry.event == event; });
  if (known != entries_.end()) {
    known->count += count;
  } else {
    entries_.push_back({std::string(subject), std::string(event), count, std::string(example)});
  }
}

std::vector<Warnings::Entry> Warnings::Entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

Context::Context(Settings settings, std::stop_token stop)
    : settings_(std::move(settings)),
      budget_(settings_.operator_bytes),
      scratch_(settings_.scratch_bytes),
      spill_(settings_.temp_folder, settings_.spill, stop),
      executor_(settings_.threads, std::move(stop)) {
  if (settings_.start_millis == 0) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    settings_.start_millis = std::chrono::floor<std::chrono::milliseconds>(now).count();
  }
}

void Context::NoteLargeRow(size_t bytes) {
  constexpr size_t kMemoryPerRowByte = 32;  // six copies, in the three sixteenths that are set aside
  executor_.LimitWorkers(settings_.memory_bytes / kMemoryPerRowByte / std::max<size_t>(bytes, 1));
}

}  // namespace tenon
