#include "pollab/simmodels/cluster/socket_memory.hpp"

#include <algorithm>
#include <cassert>

namespace pollab::sim {
namespace {

/// Cores take turns in pieces of this size, so that copies that start together also end together.
constexpr std::uint64_t turn_bytes = 64 << 10;
/// What a shorter copy writes stays in its core's own cache, so only half its traffic is shared.
constexpr std::uint64_t own_cache_bytes = 256 << 10;
/// After every thread and packet of the same instant.
constexpr std::uint64_t first_turn_order = std::uint64_t{1} << 63;

/// An event, because threads run ahead of each other and the turns have to go in order of time.
struct MemoryTurn final : EventTarget {
  MemoryTurn(Picoseconds& socket_free_at, Picoseconds its_duration)
      : free_at(socket_free_at), duration(its_duration) {}

  void on_event(Picoseconds now) override { end = free_at = std::max(free_at, now) + duration; }
  void prefetch() const override {}

  Picoseconds& free_at;
  Picoseconds duration;
  Picoseconds end = never;
};

}  // namespace

SocketMemory::SocketMemory(Kernel& kernel, const NodeLayout& layout, const Hardware& hardware)
    : kernel_(kernel), layout_(layout) {
  if (hardware.memory_bandwidth == 0 || !layout.has_shared_nodes()) return;
  rate_ = Rate::gigabytes_per_second(hardware.memory_bandwidth);
  free_at_.resize(static_cast<std::size_t>(layout.sockets()));
}

void SocketMemory::stream_in_turns(Thread& thread, Activity activity, std::uint64_t bytes,
                                   Rate own_rate) {
  Picoseconds& free_at = free_at_[static_cast<std::size_t>(layout_.socket_of(thread.rank))];
  const std::uint64_t order = first_turn_order + 2 * static_cast<std::uint64_t>(thread.rank) +
                              (thread.placement().track.is_progress_thread ? 1 : 0);
  const bool stays_in_cache = bytes < own_cache_bytes;
  while (bytes > 0) {
    const std::uint64_t piece = std::min(bytes, turn_bytes);
    bytes -= piece;
    MemoryTurn turn{free_at, rate_.time_for(stays_in_cache ? piece / 2 : piece)};
    thread.take_core();
    kernel_.schedule({thread.now(), order, &turn});
    thread.spend(activity, std::max(own_rate.time_for(piece), Picoseconds{1}));
    thread.catch_up();
    assert(turn.end != never);
    if (turn.end > thread.now()) thread.spend(activity, turn.end - thread.now());
  }
}

}  // namespace pollab::sim
