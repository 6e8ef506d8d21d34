// pollab doctor: what this machine offers the verbs backend, and the remedy for each problem.
#include <fmt/format.h>

#include <algorithm>

#include "pollab/backends/verbs/config.hpp"
#include "pollab/backends/verbs/examination.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/scenario/point.hpp"
#include "pollab/launch/launcher.hpp"
#include "pollab/tools/cli/command.hpp"
#include "pollab/tools/cli/table_format.hpp"

namespace pollab {
namespace {

class DoctorCommand final : public Command {
 public:
  void declare(OptionList& options) override {
    options.push_back({.name = "-n,--ranks",
                       .target = &ranks_,
                       .help = "The job's size, for the memory that a rank locks; 2 unless given",
                       .value_name = "RANKS"});
    options.push_back({.name = "--set",
                       .target = &assignments_,
                       .help = "An engine or verbs key, as the job will have it; repeatable",
                       .value_name = "KEY=VALUE"});
    options.push_back({.name = "--strict",
                       .target = &strict_,
                       .help = "Exit with 2 if the verbs backend cannot run here"});
    format_.declare(options);
  }

  int run() override {
    if (ranks_ < 1 || ranks_ > max_ranks)
      throw InputError{fmt::format("--ranks must be from 1 to {}", max_ranks)};
    read_assignments();
    std::vector<verbs::Finding> findings = examine_verbs();
    const launch::LauncherCheck launcher = launch::check_launcher();
    findings.push_back(
        {.topic = "Launcher", .lines = {launcher.found}, .problem = launcher.problem});

    const bool can_run = std::ranges::none_of(findings, &verbs::Finding::prevents_run);
    if (format_.for_people()) {
      show(findings, can_run);
    } else {
      format_.print(tabulate(findings));
    }
    return can_run || !strict_ ? exit_success : exit_bad_input;
  }

 private:
  static void show(const std::vector<verbs::Finding>& findings, bool can_run) {
    for (const verbs::Finding& finding : findings) {
      fmt::print("{}\n", finding.topic);
      for (const std::string& line : finding.lines) fmt::print("  {}\n", line);
      if (!finding.problem.empty()) fmt::print("  PROBLEM: {}\n", finding.problem);
    }
    fmt::print("\n--backend verbs {} run here.\n", can_run ? "can" : "cannot");
  }

  [[nodiscard]] static Table tabulate(const std::vector<verbs::Finding>& findings) {
    Table table;
    for (const verbs::Finding& finding : findings) {
      table.push_back({text_field("topic", finding.topic),
                       text_field("found", fmt::to_string(fmt::join(finding.lines, "; "))),
                       text_field("problem", finding.problem),
                       flag_field("prevents_run", finding.prevents_run)});
    }
    return table;
  }

  void read_assignments() {
    SettingList keys;
    declare_settings(keys, engine_);
    declare_settings(keys, verbs_);
    apply_overrides(keys, assignments_, "an engine or verbs key from `pollab list`");
  }

  [[nodiscard]] std::vector<verbs::Finding> examine_verbs() const {
#if POLLAB_HAS_VERBS
    return verbs::examine(engine_, verbs_, static_cast<Rank>(ranks_));
#else
    return {{.topic = "RDMA devices",
             .problem = "this build has no verbs backend: install the headers of libibverbs "
                        "(libibverbs-dev or rdma-core-devel), and build again",
             .prevents_run = true}};
#endif
  }

  std::int64_t ranks_ = 2;
  std::vector<std::string> assignments_;
  bool strict_ = false;
  TableFormat format_;
  EngineConfig engine_;
  VerbsConfig verbs_;
};

}  // namespace

CommandEntry doctor_command() {
  return {"doctor", "Show this machine's RDMA ports, memory limit and launcher, with remedies",
          std::make_unique<DoctorCommand>()};
}

}  // namespace pollab
