// The options that choose and change a scenario, for every command that takes one.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"
#include "pollab/tools/cli/command.hpp"

namespace pollab {

/// A scenario with the command line's overrides, before it is checked.
struct LoadedScenario {
  Scenario scenario;
  Backend backend;
  /// Whether it came from a results folder, and then that run's shard.
  bool is_recorded = false;
  Shard shard;
};

/// Throws InputError unless every point is sound.
[[nodiscard]] Plan plan_of(LoadedScenario loaded);

class ScenarioOptions {
 public:
  /// --backend, --set, --mv2-env, --plugin, --variant and --measure.
  void declare(OptionList& options);

  /// As --backend says. A recorded run may have another.
  [[nodiscard]] Backend backend() const {
    return backend_.empty() ? Backend{} : backend_named(backend_);
  }

  /// Whether none is given that could change a run.
  [[nodiscard]] bool are_absent() const;

  /// Applies only those that say how the runs are judged.
  void apply_judging(Scenario& scenario) const;

  /// `path` is a scenario file, a results folder, or empty for no keys but those of the options.
  /// With --mv2-env it tells standard error what became of each variable.
  [[nodiscard]] LoadedScenario load(const std::string& path) const;

 private:
  std::string backend_;
  std::vector<std::string> overrides_;
  std::vector<std::string> plugins_;
  std::vector<std::string> variants_;
  std::vector<std::string> measures_;
  bool mv2_env_ = false;
};

}  // namespace pollab
