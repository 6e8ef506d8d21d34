#include "pollab/tools/cli/notes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pollab/experiments/results/changed_inputs.hpp"
#include "pollab/experiments/results/notices.hpp"
#include "pollab/experiments/results/set_aside.hpp"
#include "pollab/experiments/sweep/command.hpp"

namespace pollab {

void show_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print(stderr, "note: {}\n", note);
}

std::vector<std::string> caveats_of(const Results& results) {
  std::vector<std::string> caveats = notices_about(results);
  std::ranges::move(notices_of_copies(results.record.scenario.recorded_programs),
                    std::back_inserter(caveats));
  std::ranges::move(notices_of_changed_inputs(results.record), std::back_inserter(caveats));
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
