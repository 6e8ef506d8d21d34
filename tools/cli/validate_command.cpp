#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <set>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/folder.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/tools/calibrate/fit/refits.hpp"
#include "pollab/tools/calibrate/predict.hpp"
#include "pollab/tools/calibrate/published.hpp"
#include "pollab/tools/calibrate/replay.hpp"
#include "pollab/tools/cli/command.hpp"
#include "pollab/tools/cli/notes.hpp"
#include "pollab/tools/cli/progress.hpp"
#include "pollab/tools/cli/table_format.hpp"

namespace pollab {
namespace {

void append_for_profile(Table& table, const std::string& profile, Table lines) {
  for (Line& line : lines) {
    line.insert(line.begin(), text_field("profile", profile));
    table.push_back(std::move(line));
  }
}

class ValidateCommand final : public Command {
  void declare(OptionList& options) override {
    options = {
        {"results", &folder_,
         "The --out folder of a real run; without it, the published measurements", "DIR"},
        {"--profile", &profile_,
         "With DIR, the profile to simulate it on; without, the only built-in one to check",
         "NAME|FILE"},
        {"--set", &overrides_, "With DIR, set a platform key for the simulation; repeatable",
         "KEY=VALUE"},
        {"--summary", &summary_only_,
         "Without DIR, print only each series' median and worst error"},
        {"--quick", &quick_, "Without DIR, leave out the jobs of more than 256 ranks"},
        {"--leave-out", &leave_out_,
         "Without DIR, predict each system with a profile that is fitted to the others"},
        {"--own-node", &own_node_,
         "Without DIR, predict each system's latency by placement with a node fitted to it alone"},
        {"--system", &systems_, "Without DIR, check only this system; repeatable", "NAME"}};
    format_.declare(options);
  }

  int run() override {
    require_backend(reference_simulator());
    return folder_.empty() ? check_published() : check_real_run();
  }

  [[nodiscard]] int check_published() const {
    if (!overrides_.empty()) throw InputError("--set applies to a real run; name its folder");
    std::vector<std::string> names = calibration::published_profiles();
    if (!profile_.empty()) {
      if (calibration::published_observations(profile_).empty()) {
        throw InputError(
            fmt::format("--profile: there are published measurements only for {}; to check another "
                        "profile, name the folder of a real run",
                        fmt::join(names, ", ")));
      }
      names = {boost::to_lower_copy(profile_)};
    }

    if (leave_out_ && own_node_) throw InputError("give --leave-out or --own-node, not both");
    check_systems(names);

    Table points;
    Table summary;
    calibration::Residuals all;
    for (const std::string& name : names) {
      const calibration::Residuals residuals = predict_published(name);
      append_for_profile(points, name, calibration::residual_table(residuals));
      append_for_profile(summary, name, calibration::residual_summary(residuals));
      all.insert(all.end(), residuals.begin(), residuals.end());
    }
    if (all.empty()) throw InputError("no published measurement is left by these options");
    if (leave_out_ || own_node_) summary = calibration::summary_by_system(all);
    format_.print(summary_only_ ? summary : points);
    if (!summary_only_ && format_.for_people()) fmt::print("\n{}", format_aligned(summary));
    if (leave_out_) {
      std::fflush(stdout);
      show_notes(
          {"the values that the fits start from, and the assumed ones, were chosen with all "
           "systems in view. "
           "Without a generation's only curve between nodes, little else is left of its profile."});
    }
    return exit_success;
  }

  void check_systems(const std::vector<std::string>& profiles) const {
    std::set<std::string> known;
    for (const std::string& profile : profiles) {
      for (const auto& seen : calibration::published_observations(profile))
        known.insert(seen.system);
    }
    for (const std::string& system : systems_) {
      if (!known.contains(system))
        throw InputError(fmt::format("--system: name one of {}", fmt::join(known, ", ")));
    }
  }

  [[nodiscard]] calibration::Residuals predict_published(const std::string& profile) const {
    using namespace calibration;
    Observations observations = published_observations(profile);
    std::erase_if(observations, [&](const Observation& seen) {
      // Several profiles share some figures, which one refit is enough to judge.
      const bool is_repeat =
          (leave_out_ || own_node_) && profile_.empty() && is_borrowed(seen, profile);
      return (quick_ && seen.setup.ranks > 256) || is_repeat ||
             (!systems_.empty() && std::ranges::count(systems_, seen.system) == 0);
    });
    if (!leave_out_ && !own_node_) {
      if (!observations.empty()) fmt::print(stderr, "simulating {}\n", profile);
      return predict(load_profile(profile), observations);
    }

    std::set<std::string> systems;
    for (const Observation& seen : observations) {
      if (leave_out_ || seen.setup.distance != Distance::same_cache) systems.insert(seen.system);
    }
    Residuals residuals;
    if constexpr (POLLAB_CAN_FIT) {
      for (const std::string& system : systems) {
        fmt::print(stderr, "fitting {} {} {}\n", profile, leave_out_ ? "without" : "to", system);
        const Residuals own =
            (leave_out_ ? predict_without : predict_with_own_node)(system, profile, observations);
        residuals.insert(residuals.end(), own.begin(), own.end());
      }
    }
    return residuals;
  }

  [[nodiscard]] int check_real_run() const {
    if (summary_only_ || quick_ || leave_out_ || own_node_ || !systems_.empty())
      throw InputError(
          "--summary, --quick, --leave-out, --own-node and --system apply to the published "
          "measurements; leave them or the folder "
          "out");
    const Results real = load_results(folder_);
    const auto is_real = [](const BackendEntry& entry) { return !entry.capabilities.simulates; };
    if (!is_real(*real.record.backend)) {
      throw InputError(folder_ + " holds a simulation; give the results of a run with " +
                       backend_options(is_real));
    }
    if (real.rows.empty()) throw InputError(folder_ + " holds no finished run yet");

    Assignments overrides;
    for (const std::string& text : overrides_) overrides.push_back(parse_override(text));
    if (!profile_.empty())
      overrides.push_back({.key = "platform.profile", .values = {profile_}, .origin = "--profile"});
    const Results simulated = calibration::replay(real, overrides, Resources{});
    const calibration::Agreement agreement = calibration::judge_agreement(real, simulated);

    format_.print(agreement.table);
    std::FILE* const prose = format_.for_people() ? stdout : stderr;
    fmt::print(prose, "\n");
    for (const auto& [name, profile] : simulated.record.scenario.recorded_profiles) {
      fmt::print(prose, "Simulated on the profile {} ({}).\n", name, profile.description);
    }
    for (const std::string& finding : agreement.findings) fmt::print(prose, "{}\n", finding);
    std::fflush(stdout);
    show_notes(notices_about(simulated));
    show_notes(notices_of_lone_runs(real.record));
    report_failures(simulated);
    return simulated.all_ok() ? exit_success : exit_run_failed;
  }

  std::string folder_;
  std::string profile_;
  std::vector<std::string> overrides_;
  bool summary_only_ = false;
  bool quick_ = false;
  bool leave_out_ = false;
  bool own_node_ = false;
  std::vector<std::string> systems_;
  TableFormat format_;
};

}  // namespace

CommandEntry validate_command() {
  return {"validate", "Set the simulator against published measurements, or against a real run",
          std::make_unique<ValidateCommand>()};
}

}  // namespace pollab
