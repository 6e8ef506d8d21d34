#include "pollab/job/buffer_memory.hpp"

#include <algorithm>

#include "pollab/engine/packet.hpp"

namespace pollab {

std::uint64_t ring_bytes(const EngineConfig& engine) {
  return std::uint64_t{engine.ring_slots} * engine.ring_slot_bytes;
}

std::uint64_t packet_bytes(const EngineConfig& engine) {
  return sizeof(PacketHeader) + engine.send_payload_bytes();
}

std::uint64_t idle_ring_count(const EngineConfig& engine) {
  return engine.fast_path == FastPath::off ? 0 : engine.idle_rings;
}

std::uint64_t initial_ring_count(const EngineConfig& engine, std::uint64_t peers) {
  return engine.fast_path == FastPath::always ? peers : 0;
}

std::uint64_t greatest_ring_count(const EngineConfig& engine, std::uint64_t peers) {
  if (engine.fast_path != FastPath::adaptive) return initial_ring_count(engine, peers);
  return std::min<std::uint64_t>(peers, engine.ring_limit);
}

std::uint64_t initial_buffer_bytes(const JobSpec& job) {
  const EngineConfig& engine = job.engine;
  const auto ranks = static_cast<std::uint64_t>(job.ranks);
  const std::uint64_t rings = idle_ring_count(engine) + initial_ring_count(engine, ranks - 1);
  return ranks *
         (engine.receive_queue_entries * engine.send_payload_bytes() + rings * ring_bytes(engine));
}

}  // namespace pollab
