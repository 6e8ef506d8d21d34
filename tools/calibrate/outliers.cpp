#include "pollab/tools/calibrate/outliers.hpp"

#include <algorithm>

namespace pollab::calibration {
namespace {

double microseconds_a_message(const Observation& row) {
  return row.benchmark == Benchmark::bandwidth ? static_cast<double>(row.bytes) / row.measured
                                               : row.measured;
}

bool contradict(const Observation& shorter, const Observation& longer, double factor) {
  constexpr double steepest_step = 3;
  // Below this, a message's bytes hardly add to its time.
  constexpr std::uint64_t short_bytes = 64;
  const double size_ratio = static_cast<double>(std::max(longer.bytes, short_bytes)) /
                            static_cast<double>(std::max(shorter.bytes, short_bytes));
  const double time_ratio = microseconds_a_message(longer) / microseconds_a_message(shorter);
  return time_ratio * factor < 1 || time_ratio > steepest_step * size_ratio;
}

/// For each row, how many of those near it say that it is wrong.
std::vector<int> count_contradictions(const Observations& table, double factor) {
  constexpr std::size_t reach = 4;
  std::vector<int> counts(table.size());
  for (std::size_t first = 0; first < table.size(); ++first) {
    for (std::size_t second = first + 1; second < table.size() && second <= first + reach;
         ++second) {
      if (!contradict(table[first], table[second], factor)) continue;
      ++counts[first];
      ++counts[second];
    }
  }
  return counts;
}

}  // namespace

Observations remove_outliers(Observations& table, double factor) {
  // Of two rows, neither can be told from the other.
  constexpr std::size_t least_rows = 3;
  Observations outliers;
  while (table.size() >= least_rows) {
    const std::vector<int> counts = count_contradictions(table, factor);
    // In doubt the slower one goes, since a disturbance only ever slows a run.
    const auto blame = [&](std::size_t row) {
      return std::pair{counts[row], microseconds_a_message(table[row])};
    };
    std::size_t worst = 0;
    for (std::size_t row = 1; row < table.size(); ++row) {
      if (blame(row) > blame(worst)) worst = row;
    }
    if (counts[worst] == 0) break;
    outliers.push_back(table[worst]);
    table.erase(table.begin() + static_cast<std::ptrdiff_t>(worst));
  }
  std::ranges::sort(outliers, {}, &Observation::bytes);
  return outliers;
}

}  // namespace pollab::calibration
