#include "pollab/experiments/results/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

bool has_rival_to_baseline(const Plan& plan) {
  std::set<std::size_t> baseline_cells;
  // A cell's baseline comes before its other variants.
  return std::ranges::any_of(plan.runs(), [&](const Run& run) {
    if (run.variant == 0) baseline_cells.insert(run.cell);
    return run.variant > 0 && baseline_cells.contains(run.cell) &&
           plan.variants()[run.variant].twin_at(run.cell) != std::size_t{0};
  });
}

void judge_entry(const RunRecord& record, const Cell& cell, const Entry& entry, double margin,
                 GateVerdict& verdict) {
  const std::string& first = record.variants.front().name;
  const std::string who = describe_row(
      record,
      {.run = {.variant = entry.variant}, .ranks = entry.ranks, .coordinates = cell.coordinates});
  const auto pass_over = [&](const std::string& why) {
    verdict.notes.push_back(fmt::format("the gate passes over {}, since {}.", who, why));
  };
  const Entry* baseline = cell.find(0);

  if (entry.status != JobStatus::ok) {
    verdict.failures.push_back(
        fmt::format("{} fails the gate, with the status {}", who, status_name(entry.status)));
  } else if (!entry.feasible) {
    verdict.failures.push_back(who + " fails the gate, since it is infeasible");
  } else if (baseline == nullptr || !baseline->can_win()) {
    pass_over(first + " has no usable run there");
  } else if (!entry.ratio) {
    pass_over("it is not compared with " + first + " there");
  } else if (entry.ratio->clear && entry.ratio->value > 1 + margin) {
    verdict.failures.push_back(fmt::format("{} is {:.1f}% slower than {}, and the limit is {:g}%",
                                           who, 100 * (entry.ratio->value - 1), first,
                                           100 * margin));
  }
}

}  // namespace

void check_gate_can_fail(const Plan& plan) {
  if (plan.variants().size() == 1) {
    throw InputError("--fail-if-slower needs a second [[variant]] to set against the first");
  }
  if (!has_rival_to_baseline(plan)) {
    throw InputError(fmt::format(
        "--fail-if-slower has nothing to judge: wherever {} runs, the other variants are left out, "
        "or differ from it only in keys that have no effect; without the option, a note names "
        "those keys",
        plan.variants().front().name));
  }
  if (!varies_by_chance(plan.backend(), plan.settings())) return;
  plan.check_points([](const Point& point) {
    if (point.repetitions > 1) return;
    throw InputError(
        "repetitions: --fail-if-slower needs at least 2 on a real backend, with noise, or where a "
        "program's computation is measured");
  });
}

GateVerdict judge_gate(const RunRecord& record, const Comparison& comparison, double margin) {
  if (comparison.partial) return {.failures = {"the gate fails, since runs are missing"}};
  GateVerdict verdict;
  for (const Cell& cell : comparison.cells) {
    for (const Entry& entry : cell.entries) {
      if (entry.variant > 0) judge_entry(record, cell, entry, margin, verdict);
    }
  }
  return verdict;
}

}  // namespace pollab
