#include <fmt/core.h>

#include <utility>

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/scenario/point_builder.hpp"
#include "pollab/experiments/slurm/shell.hpp"
#include "pollab/tools/check/check.hpp"
#include "pollab/tools/cli/command.hpp"
#include "pollab/tools/cli/option_values.hpp"
#include "pollab/tools/cli/table_format.hpp"

namespace pollab {
namespace {

class CheckCommand final : public Command {
  static constexpr std::string_view polling_key = "engine.polling";

  void declare(OptionList& options) override {
    options = {
        {"--set", &overrides_,
         "Name the strategy, as in engine.polling=targeted, or hold another engine key fixed; "
         "repeatable. By default, every strategy that claims to be safe is checked",
         "KEY=VALUE"},
        {"--programs", &programs_, "How many programs to run (1000)", "N"},
        {"--seed", &seed_, "Chooses the programs and their timing (1)", "S"},
        {"--only", &only_, "Run just the program with this number, to replay a failure", "N"},
        {"--plugin", &scenario_.plugins,
         "Load the polling strategies of a shared library; repeatable", "FILE"}};
    format_.declare(options);
  }

  int run() override {
    check::Plan plan = plan_of_options();
    for (const std::string& text : overrides_) add_override(parse_override(text));
    PointBuilder builder(scenario_);
    Bindings bindings;
    for (const Assignment& assignment : scenario_.settings) {
      bindings.push_back({&assignment});
      plan.fixed_keys.insert(assignment.key);
    }
    plan.engine = builder.build(bindings).job.engine;

    int status = exit_success;
    Table verdicts;
    for (const std::string& strategy : strategies_to_check(*plan.engine.strategies)) {
      plan.engine.polling = strategy;
      const check::Findings findings = check::run_check(plan);
      if (findings.counterexample) status = exit_run_failed;
      if (format_.for_people()) show(plan, findings, verdicts.empty() ? "" : "\n");
      verdicts.push_back(verdict_fields(plan, findings));
    }
    if (!format_.for_people()) format_.print(verdicts);
    return status;
  }

  void show(const check::Plan& plan, const check::Findings& findings, const char* separator) const {
    fmt::print("{}{}", separator, check::describe(plan, findings));
    if (findings.counterexample)
      fmt::print("Replay: {}\n", replay_command(plan, findings.counterexample->program_number));
    // A strategy that crashes should not take the earlier verdicts with it.
    std::fflush(stdout);
  }

  [[nodiscard]] Line verdict_fields(const check::Plan& plan,
                                    const check::Findings& findings) const {
    const auto& failed = findings.counterexample;
    return {text_field("strategy", plan.engine.polling),
            flag_field("passed", !failed),
            count_field("seed", plan.seed),
            count_field("programs_passed",
                        failed ? failed->program_number - plan.first_program : plan.programs),
            count_field("ring_messages", findings.coverage.count(check::ring_messages_item)),
            text_field("fault", failed ? check::name_of(failed->failing.failure.fault) : ""),
            text_field("replay", failed ? replay_command(plan, failed->program_number) : "")};
  }

  [[nodiscard]] check::Plan plan_of_options() const {
    const auto number = [](const char* option, double least, double most, const std::string& text) {
      return static_cast<std::uint64_t>(
          parse_integer_option(option, SettingKind::count, {least, most}, text));
    };
    constexpr double most_programs = 1e9;
    check::Plan plan;
    if (!seed_.empty()) plan.seed = number("--seed", 0, 9e18, seed_);
    if (!programs_.empty()) plan.programs = number("--programs", 1, most_programs, programs_);
    if (!only_.empty()) {
      plan.first_program = number("--only", 1, most_programs, only_);
      plan.programs = 1;
    }
    return plan;
  }

  void add_override(Assignment assignment) {
    if (!assignment.key.starts_with("engine.")) {
      reject(assignment,
             "a check makes its own programs and fabric, so it takes only keys that begin with "
             "\"engine.\", such as engine.polling");
    }
    if (assignment.values.size() > 1 && assignment.key != polling_key) {
      reject(assignment, "give one value, or leave the key out and the check draws its own");
    }
    override_setting(scenario_, std::move(assignment));
  }

  [[nodiscard]] std::vector<std::string> strategies_to_check(const StrategyCatalog& catalog) const {
    std::vector<std::string> names;
    if (const Assignment* named = find_assignment(scenario_.settings, polling_key)) {
      for (const SettingValue& value : named->values) names.push_back(plain_text(value));
      return names;
    }
    for (const StrategyInfo& strategy : catalog.all()) {
      if (strategy.safe) names.push_back(strategy.name);
    }
    return names;
  }

  [[nodiscard]] std::string replay_command(const check::Plan& plan, std::uint64_t program) const {
    std::vector<std::string> words{"pollab", "check"};
    const auto add = [&](const char* option, const std::string& value) {
      words.insert(words.end(), {option, value});
    };
    for (const std::string& plugin : scenario_.plugins) add("--plugin", plugin);
    add("--set", fmt::format("{}={}", polling_key, plan.engine.polling));
    for (const Assignment& assignment : scenario_.settings) {
      if (assignment.key == polling_key) continue;
      add("--set", assignment.key + "=" + plain_text(assignment.values.front()));
    }
    add("--seed", std::to_string(plan.seed));
    add("--only", std::to_string(program));
    return shell_line(words);
  }

  Scenario scenario_;
  std::vector<std::string> overrides_;
  std::string programs_;
  std::string seed_;
  std::string only_;
  TableFormat format_;
};

}  // namespace

CommandEntry check_command() {
  return {"check", "Look for a correct program that a polling strategy gets wrong",
          std::make_unique<CheckCommand>()};
}

}  // namespace pollab
