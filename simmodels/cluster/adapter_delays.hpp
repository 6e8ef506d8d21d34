// How long an adapter works on a request before or after the network carries it.
#pragma once

#include "pollab/simmodels/platform.hpp"

namespace pollab::sim {

/// The size on the wire of a request for data.
inline constexpr std::uint64_t read_request_bytes = 16;
/// That of an atomic, which also has two operands.
inline constexpr std::uint64_t atomic_request_bytes = read_request_bytes + 12;

/// From the post of a rendezvous' RDMA write or read until it leaves.
[[nodiscard]] inline Picoseconds transfer_delay(const Hardware& hardware, bool is_write) {
  return hardware.transfer_latency + (is_write ? hardware.fetch_latency : Picoseconds{0});
}

/// From the arrival of a read until its data leaves.
[[nodiscard]] inline Picoseconds read_turnaround(const Hardware& hardware) {
  return hardware.pcie_latency + hardware.fetch_latency;
}

/// From when a packet's data could be read until the completion of the receive that it took.
[[nodiscard]] inline Picoseconds receive_delay(const Hardware& hardware, bool is_write) {
  return hardware.receive_latency + (is_write ? hardware.immediate_latency : Picoseconds{0});
}

}  // namespace pollab::sim
