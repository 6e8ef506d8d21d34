// From a post to the network, and the memory that transfers use.
#include "pollab/backends/sim/fabric.hpp"
#include "pollab/engine/registration_cache.hpp"

namespace pollab::sim {

using Verb = WorkRequest::Verb;

PostResult SimFabric::post_send(Rank peer, const Packet& packet, bool solicited) {
  if (!take_send_buffer()) return PostResult::queue_full;
  connect(peer, packet.header);
  post_packet(Verb::send, peer, packet, solicited);
  return PostResult::posted;
}

PostResult SimFabric::post_ring_write(Rank peer, const Packet& packet, Announce announce,
                                      bool solicited) {
  if (!take_send_buffer()) return PostResult::queue_full;
  // A plain write wakes nobody.
  const bool completes = solicited || announce == Announce::completion;
  post_packet(completes ? Verb::ring_write_with_immediate : Verb::ring_write, peer, packet,
              solicited);
  if (announce == Announce::doorbell) {
    WorkRequest& doorbell = cluster_.requests.take(Verb::doorbell, {});
    doorbell.bytes = 1;
    post(doorbell, peer, Picoseconds{0});
  }
  return PostResult::posted;
}

PostResult SimFabric::post_write(Rank peer, const Transfer& transfer) {
  return post_transfer(Verb::write, peer, transfer);
}

PostResult SimFabric::post_read(Rank peer, const Transfer& transfer) {
  return post_transfer(Verb::read, peer, transfer);
}

bool SimFabric::take_send_buffer() {
  Thread& self = thread();
  if (send_buffers_.try_take(self.now())) return true;
  await_arrivals(self);
  if (send_buffers_.try_take(self.now())) return true;

  const Picoseconds next_return = send_buffers_.next_return();
  owes_room_ = next_return == never;
  if (!owes_room_) announce_room(next_return);
  return false;
}

// The way back is taken to be free of queues and as short as a message's can be. So buffers return
// in the order of these calls, and the first return that is known is the earliest.
void SimFabric::on_acknowledgement(Picoseconds now) {
  const Picoseconds returned_at = now + 2 * cluster_.network.lookahead();
  send_buffers_.give_back(returned_at);
  if (std::exchange(owes_room_, false)) announce_room(returned_at);
}

void SimFabric::announce_room(Picoseconds time) {
  if (std::exchange(room_at_, time) == time) return;
  complete({.visible_at = time, .kind = Completion::Kind::room, .peer = rank_});
}

void SimFabric::connect(Rank peer, const PacketHeader& header) {
  if (header.sequence > 0) return;  // The first packet has done it.
  if (cluster_.spec.engine.fast_path != FastPath::always && !is_local(peer))
    connected_.insert(peer);
}

void SimFabric::post_packet(Verb verb, Rank peer, const Packet& packet, bool solicited) {
  const Hardware& hardware = cluster_.costs.hardware;
  // Within a node, the packet is written straight into its receiver's memory.
  const Rate& copying =
      is_local(peer) ? cluster_.costs.copying_between_ranks : cluster_.costs.copying;
  thread().spend(Activity::copying, copying.time_for(packet.payload.size()));
  WorkRequest& request = cluster_.requests.take(verb, packet.payload);
  request.header = packet.header;
  request.solicited = solicited;
  request.bytes = sizeof(PacketHeader) + packet.payload.size();
  const bool is_fetched = request.bytes > hardware.inline_limit && !is_local(peer);
  if (is_fetched) thread().spend(Activity::posting, hardware.buffer_cost);
  post(request, peer, is_fetched ? hardware.fetch_latency : Picoseconds{0});
}

PostResult SimFabric::post_transfer(Verb verb, Rank peer, const Transfer& transfer) {
  const Costs& costs = cluster_.costs;
  if (is_local(peer)) {
    // Within a node there is no adapter to do it: the caller's own core copies.
    Thread& self = thread();
    self.spend(Activity::copying, costs.hardware.system_call_cost +
                                      costs.hardware.shm_transfer_cost +
                                      costs.copying_between_ranks.time_for(transfer.bytes));
    meet_other_thread(self);
    cluster_.memory_keys.move_data(rank_, peer, transfer, verb == Verb::read);
    complete({.visible_at = self.now(),
              .kind = Completion::Kind::transfer_done,
              .peer = peer,
              .token = transfer.token});
    return PostResult::posted;
  }

  constexpr std::uint64_t read_request_bytes = 16;
  WorkRequest& request = cluster_.requests.take(verb, std::as_bytes(std::span{&transfer, 1}));
  request.is_user_memory = verb == Verb::write;
  request.bytes = verb == Verb::write ? transfer.bytes : read_request_bytes;
  post(request, peer,
       costs.hardware.transfer_latency +
           (verb == Verb::write ? costs.hardware.fetch_latency : Picoseconds{0}));
  return PostResult::posted;
}

void SimFabric::post(WorkRequest& request, Rank peer, Picoseconds adapter_delay) {
  const Hardware& hardware = cluster_.costs.hardware;
  Thread& self = thread();
  if (test_loop_) test_loop_->on_other_work();
  request.from = rank_;
  request.to = peer;
  request.order = Parcel::order_of(rank_, posts_++);
  if (cluster_.trace != nullptr) trace_arrow(request, Trace::ArrowEnd::start);

  const bool local = is_local(peer);
  self.spend(Activity::posting, local ? hardware.shm_post_cost : hardware.post_cost);
  // An inline packet does not overtake one whose data is still being fetched.
  if (!local) last_departure_ = std::max(last_departure_, self.now() + adapter_delay);
  cluster_.network.send(request, local ? self.now() : last_departure_);
  ++cluster_.requests_in_flight;
}

void SimFabric::pay_for_registering(std::size_t bytes) {
  const Costs& costs = cluster_.costs;
  thread().spend(Activity::posting,
                 costs.hardware.registration_cost + costs.registering.time_for(bytes));
}

MemoryKey SimFabric::register_memory(ConstBytes memory) {
  // A job on one node has no adapter to register with.
  if (size() > cluster_.spec.ranks_per_node) pay_for_registering(memory.size());
  registered_bytes_ += memory.size();
  most_registered_bytes_ = std::max(most_registered_bytes_, registered_bytes_);
  const MemoryKey key = cluster_.memory_keys.add(rank_, memory);
  registered_.emplace(key, range_of(memory));
  return key;
}

void SimFabric::deregister_memory(MemoryKey key) {
  registered_bytes_ -= cluster_.memory_keys.remove(rank_, key);
  registered_.erase(key);
}

bool SimFabric::is_registered(ConstBytes memory) const {
  return std::ranges::any_of(registered_, [range = range_of(memory)](const auto& entry) {
    return entry.second.begin < range.end && range.begin < entry.second.end;
  });
}

}  // namespace pollab::sim
