#include "pollab/engine/traffic.hpp"

#include <algorithm>
#include <utility>

namespace pollab {

void add_traffic(TrafficCells& sum, std::span<const TrafficCell> more) {
  const auto place_of = [](const TrafficCell& cell) { return std::pair{cell.from, cell.to}; };
  for (const TrafficCell& cell : more) {
    const auto place = std::ranges::lower_bound(sum, place_of(cell), {}, place_of);
    if (place == sum.end() || place_of(*place) != place_of(cell)) {
      sum.insert(place, cell);
    } else {
      place->messages += cell.messages;
      place->bytes += cell.bytes;
    }
  }
}

}  // namespace pollab
