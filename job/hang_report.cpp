#include "pollab/job/hang_report.hpp"

#include <algorithm>

namespace pollab {

std::string hang_report(const std::vector<std::string>& waits) {
  constexpr std::size_t most_ranks_shown = 8;

  std::vector<const std::string*> waiting;
  for (const std::string& wait : waits) {
    if (!wait.empty()) waiting.push_back(&wait);
  }
  if (waiting.empty()) return "no rank waits for a message, yet the job did not finish";
  std::stable_partition(waiting.begin(), waiting.end(), [](const std::string* wait) {
    return wait->find("does not poll") != std::string::npos;
  });

  std::string report;
  for (std::size_t shown = 0; shown < std::min(waiting.size(), most_ranks_shown); ++shown) {
    if (shown > 0) report += '\n';
    report += *waiting[shown];
  }
  if (waiting.size() > most_ranks_shown) {
    report += "\nand " + std::to_string(waiting.size() - most_ranks_shown) + " more ranks wait";
  }
  return report;
}

}  // namespace pollab
