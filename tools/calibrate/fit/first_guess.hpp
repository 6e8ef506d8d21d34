// What can be read off the curves without a search.
#pragma once

#include <optional>

#include "pollab/simmodels/profile.hpp"
#include "pollab/tools/calibrate/observation.hpp"

namespace pollab::calibration {

/// Two neighbouring sizes between which latency jumps.
struct Step {
  std::uint64_t last_inline_bytes = 0;
  std::uint64_t first_fetched_bytes = 0;
};

/// The clearest jump between short messages, if there is one. The sizes must rise.
[[nodiscard]] std::optional<Step> find_inline_step(const Observations& latencies);

/// Places the inline limit, which a smooth search cannot, and moves the rates near the observed
/// ones: a search learns nothing of a stage that is not the bottleneck.
void make_first_guess(Profile& profile, const Observations& observations);

}  // namespace pollab::calibration
