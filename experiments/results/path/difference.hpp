// Which part of the critical path makes one variant slower than another.
#pragma once

#include <optional>
#include <string>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

/// With what a sentence calls it.
struct NamedEntry {
  std::string name;
  const Entry& entry;
};

struct PathDifference {
  /// The one that differs most, in the direction of the whole. Nothing if the times are a tie.
  std::optional<PathPart> part;
  /// Both are the entry's less the other's.
  double part_us = 0;
  double time_us = 0;
  std::string sentence;
};

[[nodiscard]] inline bool has_path(const Entry& entry) {
  return entry.status == JobStatus::ok && entry.mean.critical_path;
}

/// Nothing without both paths.
[[nodiscard]] std::optional<PathDifference> path_difference(const RunRecord& record,
                                                            const NamedEntry& own,
                                                            const NamedEntry& other,
                                                            double tolerance);

/// Against the first variant. Nothing for that one, for a twin of it, or without both paths.
[[nodiscard]] std::optional<PathDifference> path_difference(const RunRecord& record,
                                                            const Comparison& comparison,
                                                            const Cell& cell, const Entry& entry);

/// A user's name for a phase, fit for one line of a terminal.
[[nodiscard]] std::string shown_phase(const std::string& name);
/// What the record's workloads call their phases: "step" or "phase".
[[nodiscard]] std::string_view word_for_phase(const RunRecord& record);

}  // namespace pollab
