#include <fmt/format.h>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/report/report.hpp"
#include "pollab/experiments/results/files.hpp"
#include "pollab/experiments/results/folder.hpp"
#include "pollab/files/write_lock.hpp"
#include "pollab/tools/cli/command.hpp"

namespace pollab {
namespace {

class ReportCommand final : public Command {
  void declare(OptionList& options) override {
    options = {
        {"folder", &folder_, "A folder that --out wrote; report.html goes there", "DIR", true},
        {"other", &other_, "A second one to draw over it, such as a real run", "DIR"}};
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

  static ReportedRun load(const std::string& folder) {
    Results results = load_results(folder);
    if (results.rows.empty()) {
      throw InputError(fmt::format(
          "{0} holds no finished run; `pollab run {0} --out {0} --resume` makes them", folder));
    }
    return {folder, std::move(results)};
  }

  std::string folder_;
  std::string other_;
};

}  // namespace

CommandEntry report_command() {
  return {"report", "Write a results folder's charts and verdict as one web page",
          std::make_unique<ReportCommand>()};
}

}  // namespace pollab
