// The words of the progress display. They read no clock.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <optional>
#include <string>

#include "pollab/experiments/sweep/batch_watch.hpp"

namespace pollab {

using HostSeconds = std::chrono::duration<double>;

/// If the rest goes at the same pace.
inline std::optional<HostSeconds> time_left(HostSeconds taken, std::optional<double> share_done) {
  if (!share_done || *share_done <= 0) return std::nullopt;
  return taken * (1 - *share_done) / *share_done;
}

inline std::string describe_host_time(HostSeconds time) {
  const double seconds = time.count();
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

/// As in "2 of 8 runs have ended; 31% done after 40 s".
inline std::string describe_batch(const BatchState& batch, HostSeconds taken) {
  std::string text;
  if (batch.runs > 1) text += fmt::format("{} of {} runs have ended; ", batch.ended, batch.runs);
  if (batch.simulated_time) {
    const std::chrono::duration<double, std::milli> simulated = *batch.simulated_time;
    text += fmt::format("{:.3f} ms simulated; ", simulated.count());
  }
  text += batch.share_done ? fmt::format("{:.0f}% done after ", std::floor(*batch.share_done * 100))
                           : "running for ";
  return text + describe_host_time(taken);
}

}  // namespace pollab
