// What an entry's time, memory and traffic consist of. Each function gives its data, or else the
// reason that there is none, as a string. Parts are a list of [name, amount].
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "pollab/engine/counters.hpp"
#include "pollab/experiments/report/reported_entry.hpp"
#include "pollab/experiments/results/json_support.hpp"

namespace pollab {

struct SplitPart {
  std::string_view label;
  std::string_view column;
  std::uint64_t Counters::*picoseconds;
};

inline constexpr SplitPart split_parts[] = {
    {"waiting or polling", "polling_us", &Counters::polling_ps},
    {"matching", "matching_us", &Counters::matching_ps},
    {"copying", "copying_us", &Counters::copying_ps},
    {"posting", "posting_us", &Counters::posting_ps},
    {"computing", "computing_us", &Counters::computing_ps},
    {"sleeping", "sleeping_us", &Counters::sleeping_ps}};

/// In percent of the timed region, summed over its ranks.
[[nodiscard]] Json split_json(const ReportedEntry& reported);

/// In MiB.
[[nodiscard]] Json pinned_json(const ReportedEntry& reported);

/// The mean rank's time in each step of an iteration. Null if the workload has no steps.
[[nodiscard]] Json steps_json(const ReportedEntry& reported);

/// The parts of the whole critical path, of the slowest rank's and of each phase's.
[[nodiscard]] Json path_scopes_json(const ReportedEntry& reported, const Comparison& comparison);

/// Variants mostly send the same messages, and a map is large, so each is kept once.
class TrafficMaps {
 public:
  /// A position in `json()`.
  [[nodiscard]] Json add(const ReportedEntry& reported);
  [[nodiscard]] Json json() const;

 private:
  std::map<Json, std::size_t> positions_;
};

}  // namespace pollab
