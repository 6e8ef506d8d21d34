#include <iostream>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/summary.hpp"
#include "pollab/tools/cli/sweep_command.hpp"

namespace pollab {
namespace {

class RunCommand final : public SweepCommand {
  Plan make_plan(LoadedScenario loaded) override { return plan_of(std::move(loaded)); }

  bool present(const Plan*, const Results& results, const Resources&) override {
    if (format_ == "csv") {
      std::cout << format_csv(tabulate_rows(results));
    } else if (format_ == "json") {
      std::cout << format_json(tabulate_rows(results));
    } else {
      std::cout << format_run_summary(results.record, compare(results));
    }
    return true;
  }
};

}  // namespace

CommandEntry run_command() {
  return {"run", "Run every variant of a scenario at every point of its sweep",
          std::make_unique<RunCommand>()};
}

}  // namespace pollab
