// Runs plans side by side, and never the same run twice.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/results/changed_inputs.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/workers.hpp"
#include "pollab/experiments/tune/state.hpp"

namespace pollab::tune {

struct Order {
  /// With a run's cell and seed, it says all that sets the run apart from the study's others.
  std::string name;
  const Plan* plan = nullptr;
  /// If set, it changes each point before it runs.
  std::function<void(Point&)> adjust;
};

struct RunnerOptions {
  Resources resources;
  /// Empty to save nothing.
  std::string folder;
  IfPresent if_present = IfPresent::refuse;
};

/// Under a launcher, every copy sees the lead's outcomes, and so makes the same choices.
class Runner {
 public:
  /// `study` is the plan that every order varies.
  Runner(const Plan& study, RunnerOptions options);

  /// The rows of each order. `finished` hears of an order as soon as its rows are all there.
  std::vector<std::vector<Row>> run(
      const std::vector<Order>& orders,
      const std::function<void(std::size_t, const std::vector<Row>&)>& finished);

  /// Does nothing without a folder.
  void write_outputs(const Outputs& outputs);

  [[nodiscard]] std::size_t new_runs() const { return new_runs_; }

 private:
  void keep(const std::string& name, const RunOutcome& outcome);

  Backend backend_;
  RunnerOptions options_;
  Copies copies_;
  InputWatch inputs_;
  /// Only the lead has one.
  std::optional<StateFolder> folder_;
  std::map<std::string, RunOutcome> outcomes_;
  std::size_t new_runs_ = 0;
};

}  // namespace pollab::tune
