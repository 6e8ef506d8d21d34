// `--fail-if-slower`: whether every variant holds its own against the first, or its saved self.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"
#include "pollab/experiments/results/verdict/baseline.hpp"

namespace pollab {

struct GateVerdict {
  /// It passes if there are none.
  std::vector<std::string> failures;
  /// The points at which it had nothing to judge by.
  std::vector<std::string> notes;
};

/// Throws InputError if none of the scenario's measures could be worse by that share.
void check_margin_is_reachable(const Scenario& scenario, double margin);

/// Throws InputError if no outcome of the plan could be judged.
void check_gate_can_fail(const Plan& plan);
void check_gate_can_fail(const Plan& plan, const Baseline& baseline);

/// A variant fails where it is clearly worse than the first on any measure by more than `margin`,
/// which is a share and overrides the tolerance. It also fails where it is infeasible, hangs or
/// ends in an error. Missing runs fail too, and so does a measure that no run reports.
[[nodiscard]] GateVerdict judge_gate(const RunRecord& record, const Comparison& comparison,
                                     double margin);

/// The same for every variant against its saved self. One that was infeasible may still be so.
[[nodiscard]] GateVerdict judge_gate(const RunRecord& record, const Comparison& comparison,
                                     const BaselineComparison& against, double margin);

}  // namespace pollab
