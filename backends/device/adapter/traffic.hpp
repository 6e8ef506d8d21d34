// What a device can see of a rank.
#pragma once

#include <cstdint>

#include "pollab/engine/counters.hpp"

namespace pollab::device {

/// What a rank has posted, so far. Subtract two readings to measure a region.
struct PacketCounts {
  std::uint64_t sends = 0;
  std::uint64_t writes = 0;
  std::uint64_t reads = 0;
  std::uint64_t atomics = 0;
  std::uint64_t datagrams = 0;
  std::uint64_t payload_bytes = 0;
  /// Packets that were sent again: for want of a receive buffer, and for want of an answer.
  std::uint64_t receiver_not_ready = 0;
  std::uint64_t transport_retries = 0;
  std::uint64_t dropped_datagrams = 0;
  std::uint64_t registrations = 0;
  std::uint64_t interrupts = 0;
};

struct Traffic {
  PacketCounts packets;
  Footprint footprint;
};

}  // namespace pollab::device
