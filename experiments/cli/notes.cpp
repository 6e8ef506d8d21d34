#include "pollab/experiments/cli/notes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/set_aside.hpp"
#include "pollab/experiments/sweep/command.hpp"
#include "pollab/experiments/sweep/copies.hpp"
#include "pollab/experiments/sweep/machine.hpp"

namespace pollab {

void show_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print(stderr, "note: {}\n", note);
}

std::vector<std::string> caveats_of(const Results& results) {
  std::vector<std::string> caveats = notices_about(results);
  std::ranges::move(notices_of_copies(results.record.scenario.recorded_programs),
                    std::back_inserter(caveats));
  const Backend backend = results.record.backend;
  if (backend == Backend::sim || Copies{backend}.count() > 1) return caveats;
  const auto crowded = std::find_if(results.rows.begin(), results.rows.end(), [](const Row& row) {
    return static_cast<std::size_t>(row.ranks) > usable_cores();
  });
  if (crowded != results.rows.end()) {
    caveats.push_back(
        fmt::format("{} ranks took turns on {} cores, so their times are mostly the scheduler's.",
                    crowded->ranks, usable_cores()));
  }
  return caveats;
}

void note_results_set_aside(const std::string& folder) {
  std::error_code unreadable;
  if (!std::filesystem::exists(set_aside_folder(folder), unreadable)) return;
  show_notes({fmt::format(
      "what --force replaced stays in {} until a whole sweep without an error takes its place.",
      set_aside_folder(folder).string())});
}

}  // namespace pollab
