#include "pollab/experiments/sweep/sweep.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/changed_inputs.hpp"
#include "pollab/experiments/results/row_json.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/run_point.hpp"

namespace pollab {
namespace {

class Sweep {
 public:
  Sweep(const Plan& plan, const SweepOptions& options)
      : plan_(plan),
        options_(options),
        copies_(plan.backend()),
        results_{.record = make_record(plan, options.shard)},
        inputs_(plan.scenario(), plan.backend()) {}

  SweepEnd run() {
    std::string refusal;
    try {
      copies_.require_same_work(plan_, runs_of_shard(plan_, options_.shard));
      if (!options_.folder.empty()) open_folder();
      run_missing();
    } catch (const InputError& error) {
      refusal = error.what();
    }
    std::sort(results_.rows.begin(), results_.rows.end(),
              [](const Row& left, const Row& right) { return left.run.index < right.run.index; });
    if (writer_ && refusal.empty()) refusal = close_folder();
    if (writer_ && results_.rows.empty() && !refusal.empty()) writer_->abandon();
    return {std::move(results_), refusal, new_rows_};
  }

 private:
  void open_folder() {
    std::istringstream kept{copies_.lead_does([&] {
      writer_.emplace(options_.folder, results_.record, options_.if_present, /*resumable=*/true);
      return rows_to_json(writer_->kept_rows());
    })};
    for (std::string line; std::getline(kept, line);) results_.rows.push_back(row_from_json(line));
  }

  std::string close_folder() {
    try {
      writer_->finish(results_);
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  }

  void run_missing() {
    std::set<std::size_t> done;
    for (const Row& row : results_.rows) done.insert(row.run.index);
    std::vector<Run> runs = runs_of_shard(plan_, options_.shard);
    if (!options_.repeats_saved_runs)
      std::erase_if(runs, [&](const Run& run) { return done.contains(run.index); });

    const auto point_at = [&](std::size_t position) {
      Point point = plan_.point(runs[position]);
      if (options_.adjust) options_.adjust(runs[position], point);
      return point;
    };
    run_points(runs.size(), point_at, plan_.backend(), options_.resources,
               [&](std::size_t position, RunOutcome outcome) {
                 if (!done.contains(runs[position].index)) keep(runs[position], std::move(outcome));
               });
  }

  void keep(const Run& run, RunOutcome outcome) {
    if (!copies_.one_has_gone()) {
      copies_.lead_does([&] {
        inputs_.check();
        return std::string{};
      });
    }
    results_.rows.push_back(make_row(plan_, run, std::move(outcome)));
    ++new_rows_;
    if (!options_.folder.empty() && !copies_.one_has_gone()) {
      copies_.lead_does([&] {
        writer_->append(results_.rows.back());
        return std::string{};
      });
    }
    if (options_.progress) options_.progress(results_);
  }

  const Plan& plan_;
  const SweepOptions& options_;
  Copies copies_;
  Results results_;
  std::size_t new_rows_ = 0;
  InputWatch inputs_;
  /// Only the lead has one.
  std::optional<ResultsWriter> writer_;
};

}  // namespace

void check_sweep(const Plan& plan) {
  require_backend(plan.backend());
  plan.check_points([&](const Point& point) { check_point(point, plan.backend()); });
}

SweepEnd run_sweep(const Plan& plan, const SweepOptions& options) {
  return Sweep{plan, options}.run();
}

}  // namespace pollab
