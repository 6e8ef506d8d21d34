// What was measured on one machine, and the file that carries it to one that can fit it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/experiments/results/table.hpp"
#include "pollab/simmodels/profile.hpp"
#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

enum class CacheState : std::uint8_t { warm, after_computation };

/// The cost of one probe, in a set of this many members.
struct ProbeReading {
  std::uint32_t members = 0;
  double warm_ns = 0;
  double after_computation_ns = 0;
};

/// What computation that has touched so much memory adds to warm costs.
struct ColdReading {
  std::uint64_t touched_bytes = 0;
  double call_ns = 0;
  double probe_ns = 0;
};

struct Readings {
  /// As in "shm on node17".
  std::string machine;
  /// The ranks of a node that polled at once.
  Rank pollers = 0;
  /// A pass over no rings, with its poll of the node's queue.
  double empty_pass_ns = 0;
  double system_call_ns = 0;
  /// Zero if it was not measured.
  double block_ns = 0;
  /// Of a sample of a library's polling. Zero if it was not measured.
  double basic_block_ns = 0;
  double copy_gb_s = 0;
  double reduce_gb_s = 0;
  /// By the name of the profile's curve.
  std::map<std::string, std::vector<ProbeReading>> probe_curves;
  Observations observations;
  /// Zero and empty if cold caches were not measured.
  double touch_gb_s = 0;
  std::vector<ColdReading> cold_costs;
  /// How often everything was timed. It is saved for people, and not read back.
  int rounds = 0;
};

[[nodiscard]] std::string format_readings(const Readings& readings);
/// Throws InputError, which names `path`.
[[nodiscard]] Readings parse_readings(std::string_view text, const std::string& path);

/// A line for each set size, with every curve warm and after computation.
[[nodiscard]] Table probe_table(const Readings& readings);

/// Sets the parameters that were measured directly, and returns their names.
std::vector<std::string> apply_readings(const Readings& readings, CacheState state,
                                        Profile& profile);

}  // namespace pollab::calibration
