// Reads the output of the OSU micro-benchmarks, versions 5 to 7, out of a job's log.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

enum class OsuBenchmark : std::uint8_t { latency, bw, mbw_mr };

inline constexpr std::uint64_t max_osu_message_bytes = 4 << 20;

struct OsuImport {
  /// Between two nodes, over send/recv, by rising size within each table. Outliers are left out.
  Observations observations;
  /// What was assumed or left out, for the user to read.
  std::vector<std::string> notes;
};

/// Takes the one table of that benchmark, or for osu_mbw_mr one for each number of pairs, and
/// passes over everything else. Throws InputError, with `path` and the line, if that is not
/// unambiguous.
[[nodiscard]] OsuImport parse_osu(std::string_view text, OsuBenchmark benchmark,
                                  const std::string& path);

}  // namespace pollab::calibration
