#include <iostream>

#include "pollab/tools/cli/format_rows.hpp"
#include "pollab/tools/cli/sweep_command.hpp"

namespace pollab {
namespace {

class RunCommand final : public SweepCommand {
  Plan make_plan(LoadedScenario loaded) override { return plan_of(std::move(loaded)); }

  bool present(const Plan*, const Results& results, const Resources&) override {
    std::cout << format_rows(results, format_, explain_);
    return true;
  }
};

}  // namespace

CommandEntry run_command() {
  return {"run", "Run every variant of a scenario at every point of its sweep",
          std::make_unique<RunCommand>()};
}

}  // namespace pollab
