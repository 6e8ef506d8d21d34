// How much memory the engine's settings ask for. A backend adds its own padding and queues.
#pragma once

#include <cstdint>

#include "pollab/engine/packet.hpp"
#include "pollab/job/job.hpp"

namespace pollab {

[[nodiscard]] std::uint64_t ring_bytes(const EngineConfig& engine);
/// A send or receive buffer, which has room for any packet with its header.
[[nodiscard]] std::uint64_t packet_bytes(const EngineConfig& engine);
/// What an adapter writes into a ring for one packet.
[[nodiscard]] constexpr std::size_t framed_bytes(std::size_t payload_bytes) {
  constexpr std::size_t word_bytes = 8;
  return ring_frame_bytes + sizeof(PacketHeader) +
         (payload_bytes + word_bytes - 1) / word_bytes * word_bytes;
}

/// The idle rings that a rank holds.
[[nodiscard]] std::uint64_t idle_ring_count(const EngineConfig& engine);
/// The rings that a rank holds for `peers` other ranks from the start, and at most.
[[nodiscard]] std::uint64_t initial_ring_count(const EngineConfig& engine, std::uint64_t peers);
[[nodiscard]] std::uint64_t greatest_ring_count(const EngineConfig& engine, std::uint64_t peers);

/// What real ranks hold together before their first message: receive queues' payloads, and rings.
[[nodiscard]] std::uint64_t initial_buffer_bytes(const JobSpec& job);

}  // namespace pollab
