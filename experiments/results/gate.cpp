#include "pollab/experiments/results/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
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

/// Whether one run of each variant is too few for any of the measures.
bool needs_repetitions(const Plan& plan) {
  return !std::ranges::all_of(measures_of(plan.scenario()), &Measure::steady);
}

void check_repetitions(const Plan& plan) {
  if (!varies_by_chance(plan.backend(), plan.settings()) || !needs_repetitions(plan)) return;
  plan.check_points([](const Point& point) {
    if (point.repetitions > 1) return;
    throw InputError(
        "repetitions: --fail-if-slower needs at least 2 on a real backend, with noise, or where a "
        "program's computation is measured");
  });
}

bool has_any(const std::vector<std::optional<Contrast>>& gaps) {
  return std::ranges::any_of(gaps, [](const auto& gap) { return gap.has_value(); });
}

class Gate {
 public:
  Gate(const RunRecord& record, const Comparison& comparison, double margin) : margin_(margin) {
    if (comparison.partial)
      verdict_.failures.emplace_back("the gate fails, since runs are missing");
    for (const std::string& name : record.scenario.judging.measures) {
      if (std::ranges::count(comparison.measures, name, &Measure::column) == 0)
        verdict_.failures.push_back("the gate fails, since no run reports " + name);
    }
  }

  /// Returns whether it has failed, whatever its figures.
  bool fails_outright(const std::string& who, const Entry& entry, bool may_be_infeasible) {
    if (entry.status != JobStatus::ok) {
      verdict_.failures.push_back(
          fmt::format("{} fails the gate, with the status {}", who, status_name(entry.status)));
      return true;
    }
    if (entry.feasible || may_be_infeasible) return false;
    verdict_.failures.push_back(who + " fails the gate, since it is infeasible");
    return true;
  }

  void pass_over(const std::string& who, const std::string& why) {
    verdict_.notes.push_back(fmt::format("the gate passes over {}, since {}.", who, why));
  }

  void judge(const NamedEntry& own, const NamedEntry& rival,
             const std::vector<std::optional<Contrast>>& gaps) {
    if (!has_any(gaps))
      return pass_over(own.name, "it is not compared with " + rival.name + " there");
    for (std::size_t at = 0; at < gaps.size(); ++at) {
      const std::optional<Score>& score = own.entry.scores[at];
      if (score && !gaps[at]) {
        pass_over("the " + score->measure.column + " of " + own.name, rival.name + " has none");
      } else if (gaps[at] && gaps[at]->worse_by > margin_) {
        record_loss(own.name + " is " +
                        describe_loss(*score, *rival.entry.scores[at], *gaps[at], rival.name),
                    gaps[at]->clear);
      } else if (gaps[at] && gaps[at]->verdict == Verdict::not_compared) {
        pass_over("what polling adds to the " + score->measure.column + " of " + own.name,
                  "the runs are blind to it");
      }
    }
  }

  [[nodiscard]] const GateVerdict& verdict() const { return verdict_; }

 private:
  static std::string describe_loss(const Score& score, const Score& other, const Contrast& gap,
                                   const std::string& rival) {
    const Measure& measure = score.measure;
    const std::string percent =
        fmt::format("{:.{}f}%", 100 * gap.worse_by, gap.worse_by < 0.01 ? 3 : 1);
    if (measure.is_time()) return fmt::format("{} slower than {}", percent, rival);
    // A figure near zero has its difference taken as a share of something larger.
    const double whole = std::abs(gap.difference) / gap.worse_by;
    if (whole > 1.001 * std::abs(other.mean)) {
      return fmt::format("worse than {} in {} ({} against {}) by {} of {}", rival, measure.column,
                         show_value(measure, score.mean), show_value(measure, other.mean), percent,
                         show_value(measure, whole));
    }
    return fmt::format("{} worse than {} in {} ({} against {})", percent, rival, measure.column,
                       show_value(measure, score.mean), show_value(measure, other.mean));
  }

  void record_loss(const std::string& loss, bool is_clear) {
    if (is_clear) {
      verdict_.failures.push_back(fmt::format("{}, and the limit is {:g}%", loss, 100 * margin_));
    } else {
      verdict_.notes.push_back(loss +
                               ", but passes the gate since that could be chance; more "
                               "repetitions or iterations would tell.");
    }
  }

  double margin_;
  GateVerdict verdict_;
};

}  // namespace

void check_margin_is_reachable(const Scenario& scenario, double margin) {
  const std::vector<Measure> measures = measures_of(scenario);
  // Overlap can fall below zero.
  const auto ends_at_zero = [](const Measure& measure) {
    return measure.better == Better::higher && measure.column != "overlap_fraction";
  };
  if (margin < 1 || !std::ranges::all_of(measures, ends_at_zero)) return;
  throw InputError(
      fmt::format("--fail-if-slower: {} cannot fall by more than 100%; give a lower limit, such as "
                  "50% for half",
                  measures.front().column));
}

void check_gate_can_fail(const Plan& plan) {
  if (plan.variants().size() == 1) {
    throw InputError(
        "--fail-if-slower needs a second [[variant]] to set against the first, or saved results in "
        "--baseline");
  }
  if (!has_rival_to_baseline(plan)) {
    throw InputError(fmt::format(
        "--fail-if-slower has nothing to judge: wherever {} runs, the other variants are left out, "
        "or differ from it only in keys that have no effect; without the option, a note names "
        "those keys",
        plan.variants().front().name));
  }
  check_repetitions(plan);
}

void check_gate_can_fail(const Plan& plan, const Baseline& baseline) {
  check_repetitions(plan);
  const RunRecord& saved = baseline.results.record;
  const bool varies = varies_by_chance(saved.backend, saved.settings) ||
                      varies_by_chance(plan.backend(), plan.settings());
  const auto is_repeat = [](const auto& run) { return run.repetition > 1; };
  if (!varies || !needs_repetitions(plan) ||
      (std::ranges::any_of(baseline.results.rows, is_repeat, &Row::run) &&
       std::ranges::any_of(plan.runs(), is_repeat)))
    return;
  throw InputError(fmt::format(
      "--fail-if-slower needs at least 2 repetitions both here and in {}, since these runs vary by "
      "chance; make both with --set repetitions=5",
      baseline.folder));
}

GateVerdict judge_gate(const RunRecord& record, const Comparison& comparison, double margin) {
  Gate gate{record, comparison, margin};
  if (comparison.partial) return gate.verdict();
  const std::string& first = record.variants.front().name;
  for (const Cell& cell : comparison.cells) {
    const Entry* baseline = cell.find(0);
    for (const Entry& entry : cell.entries) {
      const std::string who = describe_row(record, mean_row(cell, entry));
      if (entry.variant == 0 || gate.fails_outright(who, entry, false)) continue;
      if (baseline == nullptr || !baseline->can_win()) {
        gate.pass_over(who, first + " has no usable run there");
      } else {
        gate.judge({who, entry}, {first, *baseline}, entry.contrasts);
      }
    }
  }
  return gate.verdict();
}

GateVerdict judge_gate(const RunRecord& record, const Comparison& comparison,
                       const BaselineComparison& against, double margin) {
  Gate gate{record, comparison, margin};
  if (comparison.partial) return gate.verdict();
  for (const SavedPair& pair : against.pairs) {
    if (gate.fails_outright(pair.who, pair.present, pair.saved && !pair.saved->feasible)) continue;
    if (!pair.saved || pair.saved->status != JobStatus::ok) {
      gate.pass_over(pair.who, against.folder + " has no usable run of it");
    } else {
      gate.judge({pair.who, pair.present}, {against.saved_name(), *pair.saved}, pair.contrasts);
    }
  }
  GateVerdict verdict = gate.verdict();
  const auto was_judged = [](const SavedPair& pair) { return has_any(pair.contrasts); };
  if (verdict.failures.empty() && std::ranges::none_of(against.pairs, was_judged))
    verdict.failures.push_back("the gate fails, since " + against.folder +
                               " has nothing to judge by");
  return verdict;
}

}  // namespace pollab
