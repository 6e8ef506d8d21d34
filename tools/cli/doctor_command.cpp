// pollab doctor: what this machine offers the backends, and the remedy for each problem.
#include <fmt/format.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/scenario/point.hpp"
#include "pollab/launch/launcher.hpp"
#include "pollab/launch/topology.hpp"
#include "pollab/tools/cli/command.hpp"
#include "pollab/tools/cli/table_format.hpp"

namespace pollab {
namespace {

std::vector<Backend> examined_backends() {
  return backends_where([](const BackendEntry& entry) { return entry.examine != nullptr; });
}

/// A compute node that lacks some part of a simulator is still fit for real runs.
bool is_required(const BackendEntry& entry) {
  return entry.examine != nullptr && !entry.capabilities.simulates;
}

std::string names_of(const std::vector<Backend>& backends) {
  return fmt::to_string(fmt::join(backend_names(backends), " or "));
}

std::string examined_names() {
  return names_of(examined_backends());
}

class DoctorCommand final : public Command {
 public:
  void declare(OptionList& options) override {
    options.push_back({.name = "-n,--ranks",
                       .target = &ranks_,
                       .help = "The job's size, for the memory that a rank locks; 2 unless given",
                       .value_name = "RANKS"});
    options.push_back(
        {.name = "--set",
         .target = &assignments_,
         .help = fmt::format("An engine or {} key, as the job will have it; repeatable",
                             examined_names()),
         .value_name = "KEY=VALUE"});
    options.push_back({.name = "--strict",
                       .target = &strict_,
                       .help = fmt::format("Exit with 2 if the {} backend cannot run here",
                                           names_of(backends_where(is_required)))});
    format_.declare(options);
  }

  int run() override {
    if (ranks_ < 1 || ranks_ > max_ranks)
      throw InputError{fmt::format("--ranks must be from 1 to {}", max_ranks)};
    const JobSetup setup = make_setup();
    std::vector<Finding> findings;
    std::string verdicts;
    bool is_fit = true;
    for (const Backend backend : examined_backends()) {
      const std::vector<Finding> found = backend->examine(setup);
      findings.insert(findings.end(), found.begin(), found.end());
      is_fit &= allow_run(found) || !is_required(*backend);
      verdicts += fmt::format("--backend {} {} run here.\n", backend->name,
                              allow_run(found) ? "can" : "cannot");
    }
    findings.push_back(
        {.topic = "Processors", .lines = {launch::Topology::describe_this_machine()}});
    const launch::LauncherCheck launcher = launch::check_launcher();
    findings.push_back(
        {.topic = "Launcher", .lines = {launcher.found}, .problem = launcher.problem});

    if (format_.for_people()) {
      show(findings);
      fmt::print("\n{}", verdicts);
    } else {
      format_.print(tabulate(findings));
    }
    return is_fit || !strict_ ? exit_success : exit_bad_input;
  }

 private:
  static bool allow_run(const std::vector<Finding>& findings) {
    return std::ranges::none_of(findings, &Finding::prevents_run);
  }

  static void show(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      fmt::print("{}\n", finding.topic);
      for (const std::string& line : finding.lines) fmt::print("  {}\n", line);
      if (!finding.problem.empty()) fmt::print("  PROBLEM: {}\n", finding.problem);
    }
  }

  [[nodiscard]] static Table tabulate(const std::vector<Finding>& findings) {
    Table table;
    for (const Finding& finding : findings) {
      table.push_back({text_field("topic", finding.topic),
                       text_field("found", fmt::to_string(fmt::join(finding.lines, "; "))),
                       text_field("problem", finding.problem),
                       flag_field("prevents_run", finding.prevents_run)});
    }
    return table;
  }

  [[nodiscard]] JobSetup make_setup() const {
    JobSetup setup{.job = {.ranks = static_cast<Rank>(ranks_)}};
    SettingList keys;
    declare_settings(keys, setup.job.engine);
    declare_settings(keys, setup.backend_settings);
    apply_overrides(keys, assignments_,
                    fmt::format("an engine or {} key from `pollab list`", examined_names()));
    return setup;
  }

  std::int64_t ranks_ = 2;
  std::vector<std::string> assignments_;
  bool strict_ = false;
  TableFormat format_;
};

}  // namespace

CommandEntry doctor_command() {
  return {"doctor", "Show this machine's RDMA ports, memory limit and launcher, with remedies",
          std::make_unique<DoctorCommand>()};
}

}  // namespace pollab
