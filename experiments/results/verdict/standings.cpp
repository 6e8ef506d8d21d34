#include "pollab/experiments/results/verdict/standings.hpp"

#include <algorithm>
#include <cmath>

namespace pollab {
namespace {

Standing standing_of(std::size_t variant, const std::vector<Cell>& cells) {
  Standing standing{.variant = variant};
  double log_sum = 0;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const Cell& cell = cells[at];
    const Entry* entry = cell.find(variant);
    if (entry == nullptr || cell.is_moot()) continue;
    standing.most_pinned_bytes =
        std::max(standing.most_pinned_bytes, entry->mean.footprint.pinned_bytes);
    if (!entry->can_win()) ++standing.cells_failed;
    const std::optional<double> distance = distance_from_best(cell, *entry);
    if (!distance) continue;
    log_sum += std::log1p(*distance);
    ++standing.cells_counted;
    standing.cells_led += static_cast<std::size_t>(std::ranges::count(cell.leaders, variant));
    if (*distance > standing.worst_distance) {
      standing.worst_distance = *distance;
      standing.worst_cell = at;
    }
  }
  if (standing.cells_counted > 0)
    standing.mean_distance = std::expm1(log_sum / static_cast<double>(standing.cells_counted));
  return standing;
}

void assign_places(std::vector<Standing>& standings, double tolerance) {
  std::size_t first = 0;
  for (std::size_t at = 0; at < standings.size(); ++at) {
    const Standing& ahead = standings[first];
    if (standings[at].cells_failed != ahead.cells_failed ||
        1 + standings[at].mean_distance > (1 + tolerance) * (1 + ahead.mean_distance))
      first = at;
    standings[at].place = first + 1;
  }
}

}  // namespace

std::vector<Standing> make_standings(std::size_t variants, const std::vector<Cell>& cells,
                                     double tolerance) {
  std::vector<Standing> standings;
  for (std::size_t variant = 0; variant < variants; ++variant) {
    const Standing standing = standing_of(variant, cells);
    if (standing.cells_counted + standing.cells_failed > 0) standings.push_back(standing);
  }
  std::ranges::stable_sort(standings, {}, [](const Standing& standing) {
    return std::pair{standing.cells_failed, standing.mean_distance};
  });
  assign_places(standings, tolerance);
  return standings;
}

}  // namespace pollab
