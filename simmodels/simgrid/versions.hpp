// All that differs between SimGrid 3.32 and 4.x. cmake/SimGrid.cmake refuses other versions.
#pragma once

#include <simgrid/version.h>

#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <string>

namespace pollab::sim {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

#if SIMGRID_VERSION_MAJOR >= 4

inline constexpr const char* time_precision_key = "precision/timing";
/// The class that reports the end of a transfer.
using TransferSignals = s4u::Comm;

inline void give_to_engine(routing::NetZoneImpl* zone) {
  zone->set_parent(s4u::Engine::get_instance()->get_netzone_root()->get_impl());
}
inline s4u::Host* add_host(s4u::NetZone& zone, const std::string& name, double flops) {
  return zone.add_host(name, flops);
}
inline s4u::Link* add_link(s4u::NetZone& zone, const std::string& name, double bytes_per_second) {
  return zone.add_link(name, bytes_per_second);
}

#else

inline constexpr const char* time_precision_key = "surf/precision";
using TransferSignals = s4u::Activity;

/// The first zone has made itself the root.
inline void give_to_engine(routing::NetZoneImpl* /*zone*/) {}
inline s4u::Host* add_host(s4u::NetZone& zone, const std::string& name, double flops) {
  return zone.create_host(name, flops);
}
inline s4u::Link* add_link(s4u::NetZone& zone, const std::string& name, double bytes_per_second) {
  return zone.create_link(name, bytes_per_second);
}

#endif

}  // namespace pollab::sim
