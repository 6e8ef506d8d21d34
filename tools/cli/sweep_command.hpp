// What `run` and `compare` share: both run a sweep, and differ in what they make of its rows.
#pragma once

#include <optional>
#include <string>

#include "pollab/experiments/sweep/sweep.hpp"
#include "pollab/tools/cli/progress.hpp"
#include "pollab/tools/cli/scenario_options.hpp"
#include "pollab/tools/cli/trace_options.hpp"

namespace pollab {

class SweepCommand : public Command {
 public:
  void declare(OptionList& options) override;
  int run() final;

 protected:
  /// Throws InputError if the command's own options do not suit the scenario.
  [[nodiscard]] virtual Plan make_plan(LoadedScenario loaded) = 0;
  /// Takes the place of `make_plan` for saved results. False if the options need a plan after all.
  [[nodiscard]] virtual bool prepare_to_show(const RunRecord& /*saved*/) { return true; }
  /// Prints at least one row's results. Returns false if they fail a test that the user asked for.
  /// `plan` is null after `prepare_to_show`.
  virtual bool present(const Plan* plan, const Results& results, const Resources& resources) = 0;

  std::string format_ = "table";
  ProgressOptions progress_;
  bool resume_ = false;
  bool explain_ = false;
  /// Whether the results to present were all saved before.
  bool only_viewed_ = false;

 private:
  [[nodiscard]] SweepOptions sweep_options(const LoadedScenario& loaded) const;
  /// What an older pollab finished, if the command only asks to see it. Its plug-ins may no longer
  /// load, so no plan is made of it.
  [[nodiscard]] std::optional<Results> results_to_show();
  /// Prints everything, and returns the exit status.
  int conclude(const Plan* plan, const SweepEnd& end, const Resources& resources);

  std::string path_;
  ScenarioOptions scenario_options_;
  TraceOptions trace_options_;
  std::string folder_;
  bool force_ = false;
  std::string jobs_;
  std::string memory_;
  std::string shard_;
};

}  // namespace pollab
