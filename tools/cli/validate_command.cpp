#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/folder.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/scenario/overrides.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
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
    options = {{"results", &folder_,
                "The --out folder of a real run; without it, the published measurements", "DIR"},
               {"--profile", &profile_,
                "With DIR, the profile to simulate it on; without, the only built-in one to check",
                "NAME|FILE"},
               {"--set", &overrides_, "With DIR, set a platform key for the simulation; repeatable",
                "KEY=VALUE"},
               {"--summary", &summary_only_,
                "Without DIR, print only each series' median and worst error"},
               {"--quick", &quick_, "Without DIR, leave out the jobs of more than 256 ranks"}};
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

    Table points;
    Table summary;
    for (const std::string& name : names) {
      fmt::print(stderr, "simulating {}\n", name);
      calibration::Observations observations = calibration::published_observations(name);
      std::erase_if(observations,
                    [&](const auto& seen) { return quick_ && seen.setup.ranks > 256; });
      const calibration::Residuals residuals =
          calibration::predict(load_profile(name), observations);
      append_for_profile(points, name, calibration::residual_table(residuals));
      append_for_profile(summary, name, calibration::residual_summary(residuals));
    }
    format_.print(summary_only_ ? summary : points);
    if (!summary_only_ && format_.for_people()) fmt::print("\n{}", format_aligned(summary));
    return exit_success;
  }

  [[nodiscard]] int check_real_run() const {
    if (summary_only_ || quick_)
      throw InputError(
          "--summary and --quick apply to the published measurements; leave them or the folder "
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
  TableFormat format_;
};

}  // namespace

CommandEntry validate_command() {
  return {"validate", "Set the simulator against published measurements, or against a real run",
          std::make_unique<ValidateCommand>()};
}

}  // namespace pollab
