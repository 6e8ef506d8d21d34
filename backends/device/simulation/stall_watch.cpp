#include "pollab/backends/device/simulation/stall_watch.hpp"

#include <fmt/format.h>

namespace pollab::device {

std::optional<std::string> StallWatch::check(Picoseconds now, std::uint64_t polls) {
  // Libraries leave some work to timers, which have all fired by then.
  constexpr Picoseconds longest_timer = std::chrono::milliseconds{100};
  const Picoseconds quiet = now - quiet_since_;
  const auto seconds = [](Picoseconds time) { return std::chrono::duration<double>{time}.count(); };
  if (quiet > timeout_) {
    return fmt::format(
        "nothing was delivered or computed for {:g} s of simulated time (engine.stall_timeout)",
        seconds(timeout_));
  }
  // Loops that cannot be skipped would take hours to get that far. A turn counts for a spin.
  if (quiet > longest_timer) polls_ += std::max<std::uint64_t>(polls, 8);
  if (most_polls_ == 0 || polls_ <= most_polls_) return std::nullopt;
  return fmt::format(
      "the ranks polled {} times (platform.literal_tests) in {:.3g} s of simulated time, while "
      "nothing was delivered or computed",
      most_polls_, seconds(quiet));
}

}  // namespace pollab::device
