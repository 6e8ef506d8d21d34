// Where a path leads, and what a datagram says of the one that it came by.
#pragma once

#include "pollab/backends/device/channel/addresses.hpp"
#include "pollab/backends/device/channel/records.hpp"
#include "pollab/backends/device/libibverbs/api.hpp"

namespace pollab::device::ibverbs {

[[nodiscard]] inline bool has_port(std::uint32_t port) {
  return port >= 1 && port <= port_count(spec());
}

[[nodiscard]] inline bool is_cabled(std::uint32_t port) {
  return port == port_count(spec());
}

/// Takes a path into use. Returns the error number with which it is refused, or zero.
[[nodiscard]] int resolve_path(const ibv_ah_attr& path);

/// The LID of the adapter that it reaches, or zero.
[[nodiscard]] std::uint16_t end_of_path(const ibv_ah_attr& path);

[[nodiscard]] ibv_grh global_header_of(const Arrival& arrival);

/// For `verbs_context`.
int describe_port(ibv_context* context, std::uint8_t port, ibv_port_attr* into, std::size_t bytes);
/// Tells every open context.
void change_port(const PortChange& change, Picoseconds time);

}  // namespace pollab::device::ibverbs
