// `--fail-if-slower`: whether every variant holds its own against the first.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

struct GateVerdict {
  /// It passes if there are none.
  std::vector<std::string> failures;
  /// The points at which it had nothing to judge by.
  std::vector<std::string> notes;
};

/// Throws InputError if no outcome of the plan could be judged.
void check_gate_can_fail(const Plan& plan);

/// A variant fails where it is clearly slower than the first by more than `margin`, which is a
/// share, and where it is infeasible, hangs or ends in an error. Missing runs fail too.
[[nodiscard]] GateVerdict judge_gate(const RunRecord& record, const Comparison& comparison,
                                     double margin);

}  // namespace pollab
