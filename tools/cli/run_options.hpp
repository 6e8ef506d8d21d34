// The options on cores, memory and --out that every command with many runs has.
#pragma once

#include <string>

#include "pollab/experiments/results/writer.hpp"
#include "pollab/experiments/sweep/workers.hpp"
#include "pollab/tools/cli/option_values.hpp"

namespace pollab {

/// The texts of --jobs and --memory, which are empty if not given. Throws InputError.
inline Resources parse_resources(const std::string& jobs, const std::string& memory) {
  Resources resources;
  if (!jobs.empty()) {
    resources.jobs = static_cast<std::size_t>(
        parse_integer_option("--jobs", SettingKind::count, {1, 1000}, jobs));
  }
  if (!memory.empty()) {
    resources.memory_bytes = static_cast<std::uint64_t>(
        parse_integer_option("--memory", SettingKind::bytes, {0x1p20, 0x1p50}, memory));
  }
  return resources;
}

/// Throws InputError.
inline IfPresent parse_if_present(bool force, bool resume, const std::string& folder) {
  if (force && resume) throw InputError("give --force or --resume, not both");
  if ((force || resume) && folder.empty()) throw InputError("--force and --resume need --out DIR");
  if (force) return IfPresent::replace;
  return resume ? IfPresent::resume : IfPresent::refuse;
}

}  // namespace pollab
