#include <fmt/format.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/report/report.hpp"
#include "pollab/experiments/results/files.hpp"
#include "pollab/experiments/results/folder.hpp"
#include "pollab/experiments/results/verdict/measure.hpp"
#include "pollab/experiments/scenario/judging.hpp"
#include "pollab/files/write_lock.hpp"
#include "pollab/tools/cli/command.hpp"

namespace pollab {
namespace {

class ReportCommand final : public Command {
  void declare(OptionList& options) override {
    options = {
        {"folder", &folder_, "A folder that --out wrote; report.html goes there", "DIR", true},
        {"other", &other_, "A second one to draw over it, such as a real run", "DIR"},
        {"--measure", &measures_,
         "Judge on this column, not the saved measure; repeatable, and the first decides",
         "COLUMN"}};
  }

  int run() override {
    std::filesystem::path page = folder_;
    if (page.filename() == record_name) page.remove_filename();
    page /= report_name;
    // Taken first, so that the page is never of results that have since been replaced.
    const WriteLock lock{{absolute(page).parent_path()}};
    std::vector<ReportedRun> runs = {load(folder_)};
    if (!other_.empty()) runs.push_back(load(other_));
    lock.confirm();
    replace_file(page, format_report(runs));
    fmt::print("{}\n", page.string());
    return exit_success;
  }

  [[nodiscard]] ReportedRun load(const std::string& folder) const {
    Results results = load_results(folder);
    if (results.rows.empty()) {
      throw InputError(fmt::format(
          "{0} holds no finished run; `pollab run {0} --out {0} --resume` makes them", folder));
    }
    if (!measures_.empty()) judge_on_chosen_measures(results, folder);
    return {folder, std::move(results)};
  }

  void judge_on_chosen_measures(Results& results, const std::string& folder) const {
    Scenario& scenario = results.record.scenario;
    set_judging_key(
        scenario.judging,
        {.key = "measure", .values = {measures_.begin(), measures_.end()}, .origin = "--measure"});
    const std::vector<Measure> reported = measures_of(results);
    for (const Measure& measure : measures_of(scenario)) {
      if (std::ranges::count(reported, measure.column, &Measure::column) > 0) continue;
      throw InputError(
          fmt::format("--measure: no run in {} has {}; choose a column that its results.csv fills",
                      folder, measure.column));
    }
  }

  std::string folder_;
  std::string other_;
  std::vector<std::string> measures_;
};

}  // namespace

CommandEntry report_command() {
  return {"report", "Write a results folder's charts and verdict as one web page",
          std::make_unique<ReportCommand>()};
}

}  // namespace pollab
