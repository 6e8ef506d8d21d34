#include "pollab/backends/sim/shared_memory.hpp"

#include "pollab/backends/sim/rank.hpp"
#include "pollab/backends/sim/reception.hpp"
#include "pollab/job/buffer_memory.hpp"

namespace pollab::sim {

std::optional<RemoteAddress> SimSharedMemory::open_ring(Rank peer) {
  rings_.insert(peer);
  return any_ring;
}

Footprint SimSharedMemory::footprint() const {
  const Cluster& cluster = host_.cluster;
  const auto neighbours = static_cast<std::uint64_t>(cluster.ranks_beside(host_.rank()));
  const EngineConfig& engine = cluster.spec.engine;
  const std::uint64_t rings = rings_.size() + initial_ring_count(engine, neighbours);
  return Footprint{.ring_bytes = rings * ring_bytes(engine)}.totalled();
}

// The packet is written straight into its receiver's memory.
void SimSharedMemory::post_packet(WorkRequest& request, Rank peer) {
  host_.cluster.memory.stream(host_.thread(), Activity::copying, request.payload_bytes,
                              path_to(peer).copying);
  // All senders share the end of a receiver's queue. Only one that stays with a peer finds that
  // line still in its own cache.
  if (request.needs_receive_buffer() && outbox_.last_peer() != peer)
    host_.thread().spend(Activity::posting, path_to(peer).line_latency);
  post_doorbell(request, peer);
}

void SimSharedMemory::post_doorbell(WorkRequest& request, Rank peer) {
  outbox_.prepare(request, peer, host_.cluster.costs.hardware.shm_post_cost);
  outbox_.send(request, host_.now());
}

// There is no adapter to do it: the caller's own core copies.
PostResult SimSharedMemory::post_transfer(Verb verb, Rank peer, const Transfer& transfer) {
  const Costs& costs = host_.cluster.costs;
  Thread& self = host_.thread();
  self.spend(Activity::copying, costs.hardware.system_call_cost + costs.hardware.shm_transfer_cost);
  host_.cluster.memory.stream(self, Activity::copying, transfer.bytes, costs.transferring);
  host_.meet_other_thread(self);
  Cluster& cluster = host_.cluster;
  // Others may be watching a window, and must not see what this rank does in their future.
  const bool of_window = cluster.memory_keys.is_window(transfer.remote.key);
  if (of_window) {
    cluster.rank(host_.rank()).tests.on_other_work();
    self.catch_up();
    ++cluster.deliveries;
    cluster.last_arrival_at = self.now();
  }
  cluster.move_data(host_.rank(), peer, transfer, verb == Verb::read);
  if (of_window && verb == Verb::write)
    cluster.rank(peer).tests.on_window_written(self.now() + cluster.network.lookahead());
  reception_.complete({.visible_at = self.now(),
                       .kind = Completion::Kind::transfer_done,
                       .peer = peer,
                       .token = transfer.token});
  return PostResult::posted;
}

// The poll has brought only the packet's first line from its writer's cache. Fetching the rest
// stalls the reader, so it cannot overlap with other packets as `shm_latency` does.
void SimSharedMemory::pay_for_fetching(const WorkRequest& request) {
  constexpr std::size_t cache_line_bytes = 64;
  if (sizeof(PacketHeader) + request.payload_bytes <= cache_line_bytes) return;
  const Costs& costs = host_.cluster.costs;
  const Costs::NodePath& path = path_to(request.from);
  // The engine pays for its copy as if the bytes were in this core's own cache.
  const Picoseconds slowdown =
      path.copying.time_for(request.payload_bytes) - costs.copying.time_for(request.payload_bytes);
  host_.thread().spend(Activity::copying, path.fetch_cost + std::max(slowdown, Picoseconds{0}));
}

void SimSharedMemory::pay_for_waiting_line(Rank peer, Picoseconds waited) {
  host_.thread().spend(Activity::polling, std::min(waited, path_to(peer).line_latency));
}

// Clearing takes the line from the writer's cache, and only then is the ring's line asked for.
void SimSharedMemory::pay_for_clearing_doorbell(Rank peer) {
  host_.thread().spend(Activity::polling, path_to(peer).doorbell_cost);
}

}  // namespace pollab::sim
