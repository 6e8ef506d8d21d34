#include "pollab/backends/sim/adapter.hpp"

#include "pollab/backends/sim/reception.hpp"
#include "pollab/engine/registration_cache.hpp"
#include "pollab/job/buffer_memory.hpp"
#include "pollab/simmodels/cluster/adapter_delays.hpp"

namespace pollab::sim {

SimAdapter::SimAdapter(const RankSetup& setup, SimHost& host, const SimSharedMemory& /*local*/)
    : SimTransport(setup, host),
      inline_bytes_(std::min(setup.cluster.costs.hardware.inline_limit,
                             setup.cluster.platform.queues.inline_bytes)),
      detour_(setup.cluster.network.detour_of(setup.rank)),
      reception_(setup.reception) {}

std::uint64_t SimAdapter::wire_bytes(Verb verb, std::size_t payload_bytes) {
  return verb == Verb::send ? sizeof(PacketHeader) + payload_bytes : framed_bytes(payload_bytes);
}

// The rank waits while it and the peer's helper thread each make a queue pair.
void SimAdapter::connect_for(WorkRequest& request, Rank peer) {
  if (!connections_.note_post(peer)) return;
  request.opens_queue_pair = true;
  // One connection serves both directions.
  if (connections_.connect(peer))
    host_.thread().spend(Activity::posting, host_.cluster.costs.hardware.connection_cost);
}

void SimAdapter::pay_for_checksum(const WorkRequest& request) {
  const Cluster& cluster = host_.cluster;
  if (request.verb == Verb::send || cluster.platform.queues.ring_framing != RingFraming::checksum)
    return;
  host_.thread().spend(Activity::copying,
                       cluster.costs.checksumming.time_for(framed_bytes(request.payload_bytes)));
}

void SimAdapter::pay_for_reading(const WorkRequest& request) {
  if (request.opens_queue_pair) note_connection(request.from);
  pay_for_checksum(request);
}

void SimAdapter::post_packet(WorkRequest& request, Rank peer) {
  const Costs& costs = host_.cluster.costs;
  Thread& self = host_.thread();
  if (request.header.sequence == 0) connect_for(request, peer);
  host_.cluster.memory.stream(self, Activity::copying, request.payload_bytes, costs.copying);
  pay_for_checksum(request);
  const bool is_fetched = request.bytes > inline_bytes_;
  if (is_fetched) self.spend(Activity::posting, costs.hardware.buffer_cost);
  post(request, peer, is_fetched ? costs.hardware.fetch_latency : Picoseconds{0});
}

PostResult SimAdapter::post_transfer(Verb verb, Rank peer, const Transfer& transfer) {
  const Hardware& hardware = host_.cluster.costs.hardware;
  WorkRequest& request = host_.cluster.requests.take(verb, std::as_bytes(std::span{&transfer, 1}));
  const bool writes = verb == Verb::write;
  const bool of_user_memory = host_.cluster.memory_keys.moves_user_memory(transfer);
  request.is_user_memory = writes && of_user_memory;
  request.bytes = writes ? transfer.bytes : read_request_bytes;
  if (!connections_.is_connected(peer)) connect_for(request, peer);
  // From a staging slot, it starts as soon as a packet does from its buffer.
  const Picoseconds staged_delay = writes ? hardware.fetch_latency : Picoseconds{0};
  post(request, peer, of_user_memory ? transfer_delay(hardware, writes) : staged_delay);
  return PostResult::posted;
}

PostResult SimAdapter::post_atomic(Rank peer, const AtomicTransfer& transfer) {
  WorkRequest& request =
      host_.cluster.requests.take(Verb::atomic, std::as_bytes(std::span{&transfer, 1}));
  request.bytes = atomic_request_bytes;
  request.through_adapter = true;
  if (!connections_.is_connected(peer)) connect_for(request, peer);
  post(request, peer, Picoseconds{0});
  return PostResult::posted;
}

void SimAdapter::post(WorkRequest& request, Rank peer, Picoseconds adapter_delay) {
  outbox_.prepare(request, peer, host_.cluster.costs.hardware.post_cost);
  // An inline packet does not overtake one whose data is still being fetched.
  last_departure_ = std::max(last_departure_, host_.now() + detour_ + adapter_delay);
  outbox_.send(request, last_departure_);
}

std::optional<RemoteAddress> SimAdapter::open_ring(Rank /*peer*/) {
  if (spare_rings_ > 0) {
    --spare_rings_;
  } else {
    pay_for_registering(ring_bytes(host_.cluster.spec.engine));
    ++registered_rings_;
  }
  return any_ring;
}

void SimAdapter::pay_for_registering(std::size_t bytes) {
  host_.thread().spend(Activity::posting, host_.cluster.costs.registration(bytes));
}

MemoryKey SimAdapter::add_key(ConstBytes memory, bool is_window) {
  // A job on one node has no adapter to register with.
  if (host_.cluster.layout.nodes() > 1) pay_for_registering(memory.size());
  registered_bytes_ += memory.size();
  most_registered_bytes_ = std::max(most_registered_bytes_, registered_bytes_);
  const MemoryKey key = host_.cluster.memory_keys.add(host_.rank(), memory, is_window);
  registered_.emplace(key, range_of(memory));
  return key;
}

void SimAdapter::deregister_memory(MemoryKey key) {
  registered_bytes_ -= host_.cluster.memory_keys.remove(host_.rank(), key);
  registered_.erase(key);
}

bool SimAdapter::is_registered(ConstBytes memory) const {
  return std::ranges::any_of(registered_, [range = range_of(memory)](const auto& entry) {
    return entry.second.begin < range.end && range.begin < entry.second.end;
  });
}

Footprint SimAdapter::footprint() const {
  const Cluster& cluster = host_.cluster;
  const EngineConfig& engine = cluster.spec.engine;
  const auto peers =
      static_cast<std::uint64_t>(host_.size() - 1 - cluster.ranks_beside(host_.rank()));
  const std::uint64_t rings =
      registered_rings_ + idle_ring_count(engine) + initial_ring_count(engine, peers);
  const std::uint64_t queue_pairs =
      engine.fast_path == FastPath::always ? peers : connections_.size();
  const std::uint64_t buffers =
      reception_.receive_buffers.entries() +
      std::min(cluster.platform.send_queue_entries, cluster.platform.queues.send_buffers);
  const Footprint parts{.queue_pairs = queue_pairs,
                        .ring_bytes = rings * ring_bytes(engine),
                        .buffer_bytes = buffers * packet_bytes(engine),
                        .queue_pair_bytes = queue_pairs * cluster.costs.hardware.queue_pair_bytes,
                        .registration_bytes = most_registered_bytes_};
  return parts.totalled();
}

}  // namespace pollab::sim
