#include "pollab/backends/sim/adapter.hpp"

#include "pollab/engine/registration_cache.hpp"
#include "pollab/job/buffer_memory.hpp"

namespace pollab::sim {

void SimAdapter::connect(Rank peer, const PacketHeader& header) {
  if (header.sequence > 0) return;  // The first packet has done it.
  if (host_.cluster.spec.engine.fast_path != FastPath::always) connected_.insert(peer);
}

void SimAdapter::post_packet(WorkRequest& request, Rank peer) {
  const Costs& costs = host_.cluster.costs;
  Thread& self = host_.thread();
  if (request.verb == Verb::send) connect(peer, request.header);
  self.spend(Activity::copying, costs.copying.time_for(request.payload_bytes));
  const bool is_fetched = request.bytes > costs.hardware.inline_limit;
  if (is_fetched) self.spend(Activity::posting, costs.hardware.buffer_cost);
  post(request, peer, is_fetched ? costs.hardware.fetch_latency : Picoseconds{0});
}

PostResult SimAdapter::post_transfer(Verb verb, Rank peer, const Transfer& transfer) {
  constexpr std::uint64_t read_request_bytes = 16;
  const Hardware& hardware = host_.cluster.costs.hardware;
  WorkRequest& request = host_.cluster.requests.take(verb, std::as_bytes(std::span{&transfer, 1}));
  request.is_user_memory = verb == Verb::write;
  request.bytes = verb == Verb::write ? transfer.bytes : read_request_bytes;
  post(request, peer,
       hardware.transfer_latency + (verb == Verb::write ? hardware.fetch_latency : Picoseconds{0}));
  return PostResult::posted;
}

void SimAdapter::post(WorkRequest& request, Rank peer, Picoseconds adapter_delay) {
  outbox_.prepare(request, peer, host_.cluster.costs.hardware.post_cost);
  // An inline packet does not overtake one whose data is still being fetched.
  last_departure_ = std::max(last_departure_, host_.now() + adapter_delay);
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
  const Costs& costs = host_.cluster.costs;
  host_.thread().spend(Activity::posting,
                       costs.hardware.registration_cost + costs.registering.time_for(bytes));
}

MemoryKey SimAdapter::register_memory(ConstBytes memory) {
  // A job on one node has no adapter to register with.
  if (host_.size() > host_.cluster.spec.ranks_per_node) pay_for_registering(memory.size());
  registered_bytes_ += memory.size();
  most_registered_bytes_ = std::max(most_registered_bytes_, registered_bytes_);
  const MemoryKey key = host_.cluster.memory_keys.add(host_.rank(), memory);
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
      engine.fast_path == FastPath::always ? peers : connected_.size();
  const std::uint64_t buffers = engine.receive_queue_entries + cluster.platform.send_queue_entries;
  return {.pinned_bytes = rings * ring_bytes(engine) + buffers * packet_bytes(engine) +
                          queue_pairs * cluster.costs.hardware.queue_pair_bytes +
                          most_registered_bytes_,
          .queue_pairs = queue_pairs};
}

}  // namespace pollab::sim
