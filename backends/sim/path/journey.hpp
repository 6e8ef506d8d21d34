// What held a work request up, between its post and the moment when it could be seen.
#pragma once

#include "pollab/backends/sim/path/history.hpp"
#include "pollab/simmodels/cluster/network.hpp"

namespace pollab::sim {

/// All of its time that is not listed here went to the wire.
struct Journey {
  PathEnd posted;
  Picoseconds adapter_queue{0};
  Picoseconds link_queue{0};
  Picoseconds retries{0};
  PhaseId phase = 0;
};

/// One crossing of the network. A read makes two.
struct Crossing {
  void note(Holdup holdup, Picoseconds delay);
  /// Adds the delays that other parcels caused. To wait for its own earlier bytes is time on the
  /// wire, since an idle network would take that too.
  void settle(const Network::Pace& pace, Journey& journey) const;

  std::uint64_t bytes = 0;
  Picoseconds in_lane{0};
  Picoseconds in_adapters{0};
  Picoseconds on_links{0};
};

}  // namespace pollab::sim
