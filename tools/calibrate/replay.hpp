// A real run, simulated again and set against itself.
#pragma once

#include "pollab/experiments/results/results.hpp"
#include "pollab/experiments/results/table.hpp"
#include "pollab/experiments/sweep/workers.hpp"

namespace pollab::calibration {

/// Simulates each saved row, with as many ranks to a node as it really had. `overrides` may change
/// only "platform." keys that were not swept. Throws InputError.
[[nodiscard]] Results replay(const Results& real, const Assignments& overrides,
                             const Resources& resources);

struct Agreement {
  /// A line for each variant at each point.
  Table table;
  /// Sentences: the median and the worst error, any disturbance, and whether the winners agree.
  std::vector<std::string> findings;
};

[[nodiscard]] Agreement judge_agreement(const Results& real, const Results& simulated);

}  // namespace pollab::calibration
