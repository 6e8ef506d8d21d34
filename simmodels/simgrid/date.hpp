// SimGrid keeps time as seconds in a double.
#pragma once

#include <algorithm>
#include <simgrid/s4u/Engine.hpp>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

/// For a timer. SimGrid aborts on a date that rounding has put in its past.
inline double date_of(Picoseconds time) {
  return std::max(std::chrono::duration<double>{time}.count(), simgrid::s4u::Engine::get_clock());
}

}  // namespace pollab::sim
