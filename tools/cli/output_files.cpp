#include "pollab/tools/cli/output_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/folder.hpp"
#include "pollab/experiments/results/platform_files.hpp"
#include "pollab/experiments/results/set_aside.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

/// Through any links, and with no separator at its end. Empty if it cannot be reached.
fs::path real_place(const fs::path& path) {
  std::error_code unreachable;  // Writing will then fail, and say why.
  const fs::path real = weakly_canonical(absolute(path, unreachable), unreachable);
  return real.has_filename() ? real : real.parent_path();
}

/// An earlier trace may be called run.json too, and a user's own table results.csv.
bool is_results_folder(const fs::path& folder) {
  std::error_code absent;
  if (exists(folder / journal_name, absent)) return true;
  if (!is_regular_file(folder / record_name, absent)) return false;
  std::string head(4096, ' ');
  std::ifstream{folder / record_name}.read(head.data(), std::ssize(head));
  return head.find("\"pollab_version\"") != std::string::npos;
}

bool is_kept_by_results_folders(const fs::path& within) {
  const std::array<fs::path, 6> names{
      record_name,         journal_name, csv_name, report_name, input_folder(1).parent_path(),
      set_aside_folder({})};
  return std::ranges::count(names, *within.begin()) > 0;
}

std::vector<fs::path> files_read_for(const Plan& plan) {
  const Scenario& scenario = plan.scenario();
  std::vector<fs::path> files{scenario.origin};
  files.insert(files.end(), scenario.plugins.begin(), scenario.plugins.end());
  files.insert(files.end(), scenario.plugin_originals.begin(), scenario.plugin_originals.end());
  const std::vector<std::string> builtin = builtin_profile_names();
  for (const auto& [name, profile] : scenario.recorded_profiles) {
    if (std::ranges::count(builtin, name) > 0) continue;
    // A name starts at the scenario's folder, or at the current one if --set gave it.
    files.insert(files.end(), {fs::path{scenario.folder} / name, fs::path{name}});
  }
  for (const auto& [name, path] : scenario.recorded_platform_files) {
    files.emplace_back(path);
    for (const NamedFile& named : files_named_in(path, plan.backend()))
      files.emplace_back(named.source);
  }
  for (const auto& [word, program] : scenario.recorded_programs)
    files.insert(files.end(), {fs::path{program.original}, fs::path{program.copy}});
  for (const auto& [name, file] : scenario.recorded_workload_files) files.emplace_back(file.path);
  return files;
}

}  // namespace

void check_spares_results(std::string_view option, const fs::path& file,
                          const fs::path& new_folder) {
  const fs::path real = real_place(file);
  const fs::path coming = new_folder.empty() ? fs::path{} : real_place(new_folder);
  for (fs::path folder = real; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (!is_kept_by_results_folders(real.lexically_relative(folder))) continue;
    if (folder != coming && !is_results_folder(folder)) continue;
    throw InputError(fmt::format("{}: {} belongs to the results folder {}; name another file",
                                 option, file.string(), folder.string()));
  }
}

void check_spares_inputs(std::string_view option, const fs::path& file, const Plan& plan) {
  std::error_code absent;
  if (!is_regular_file(file, absent)) return;
  for (const fs::path& input : files_read_for(plan)) {
    if (!equivalent(file, input, absent)) continue;
    throw InputError(
        fmt::format("{}: {} is an input of this run; name another file", option, file.string()));
  }
}

}  // namespace pollab
