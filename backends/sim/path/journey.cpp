#include "pollab/backends/sim/path/journey.hpp"

namespace pollab::sim {

void Crossing::note(Holdup holdup, Picoseconds delay) {
  if (holdup == Holdup::lane) in_lane += delay;
  if (holdup == Holdup::adapter) in_adapters += delay;
  if (holdup == Holdup::link) on_links += delay;
}

void Crossing::settle(const Network::Pace& pace, Journey& journey) const {
  Picoseconds adapter = in_adapters;
  Picoseconds link = on_links;
  // A lane moves as fast as the slower of the adapter and its link.
  Picoseconds& at_source = pace.link_limits_source ? link : adapter;
  at_source += in_lane;

  Picoseconds own = pace.on_route;
  const auto excuse = [&own](Picoseconds& delay, Picoseconds most) {
    const Picoseconds excused = std::min({delay, most, own});
    delay -= excused;
    own -= excused;
  };
  excuse(at_source, pace.at_source);
  excuse(link, own);
  excuse(adapter, own);
  journey.adapter_queue += adapter;
  journey.link_queue += link;
}

}  // namespace pollab::sim
