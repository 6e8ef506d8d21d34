// From the network to the inbox, and from there to the engine.
#include "pollab/backends/sim/fabric.hpp"

namespace pollab::sim {

using Verb = WorkRequest::Verb;

// A queue pair stays in order, so everything waits behind a request that found no receive buffer.
void SimFabric::on_arrival(WorkRequest& request, Picoseconds now) {
  const auto found = request.is_response ? refused_.end() : refused_.find(request.from);
  if (found == refused_.end()) {
    if (claim_room_for(request, now)) return accept(request, now);
    refused_[request.from].push(request);
    return refuse(request, now);
  }

  ParcelQueue& waiting = found->second;
  if (&waiting.front() != &request) return waiting.push(request);
  while (!waiting.empty()) {
    WorkRequest& first = WorkRequest::of(waiting.front());
    if (!claim_room_for(first, now)) return refuse(first, now);
    waiting.pop();
    accept(first, now);
  }
  refused_.erase(found);
}

void SimFabric::refuse(WorkRequest& request, Picoseconds now) {
  if (!is_local(request.from)) ++request.refusals;
  cluster_.network.offer_again(request, now + cluster_.costs.hardware.retry_delay);
}

/// Takes a receive buffer if the request needs one. A finished rank refuses nothing.
bool SimFabric::claim_room_for(const WorkRequest& request, Picoseconds now) {
  return !request.needs_receive_buffer() || now >= finished_at_ || receive_buffers_.try_take(now);
}

void SimFabric::accept(WorkRequest& request, Picoseconds now) {
  --cluster_.requests_in_flight;
  ++cluster_.deliveries;
  request.visible_at = cluster_.network.visible_at(request, now);
  if (request.verb == Verb::write || request.verb == Verb::read)
    return accept_transfer(request, now);

  if (request.verb != Verb::doorbell) cluster_.fabric(request.from).on_acknowledgement(now);
  if (now >= finished_at_) return cluster_.requests.give_back(request);
  accept_packet(request);
}

void SimFabric::accept_packet(WorkRequest& request) {
  const bool is_send = request.verb == Verb::send;
  latest_arrival_ = &request;
  if (request.needs_receive_buffer()) {
    const Picoseconds latency =
        is_local(request.from) ? Picoseconds{0} : cluster_.costs.hardware.receive_latency;
    complete({.visible_at = request.visible_at + latency,
              .kind = is_send ? Completion::Kind::packet : Completion::Kind::ring_written,
              .raises_event = request.solicited,
              .peer = request.from,
              .refusals = request.refusals,
              .request = is_send ? &request : nullptr});
  }
  if (is_send) return;

  request.visible_at = inbox_.completions.after_packets_of(request.from, request.visible_at);
  const Source source = request.verb == Verb::doorbell ? Source::doorbells : Source::rings;
  const bool was_empty = (source == Source::rings ? inbox_.rings : inbox_.doorbells).push(request);
  note_arrival(request.visible_at);
  if (was_empty && skipped_poll_) {
    skipped_poll_->on_write(source, request.from, request.visible_at);
  }
}

void SimFabric::accept_transfer(WorkRequest& request, Picoseconds now) {
  const Hardware& hardware = cluster_.costs.hardware;
  Network& network = cluster_.network;
  const Transfer transfer = request.transfer();
  const bool is_read = request.verb == Verb::read;
  if (is_read && !request.is_response) {
    std::swap(request.from, request.to);
    request.is_response = true;
    request.is_user_memory = true;
    request.bytes = transfer.bytes;
    network.send(request,
                 std::max(now, request.tail) + hardware.pcie_latency + hardware.fetch_latency);
    ++cluster_.requests_in_flight;
    return;
  }

  CompletionQueue::Entry done{.visible_at = request.visible_at,
                              .kind = Completion::Kind::transfer_done,
                              .token = transfer.token};
  if (is_read) {
    // Nobody may touch either buffer until the completion is taken. Copying only then leaves the
    // data in the host's cache for the program.
    done.peer = request.from;
    done.request = &request;
    return complete(done);
  }
  cluster_.memory_keys.move_data(request.from, rank_, transfer, false);
  done.peer = rank_;
  done.visible_at += network.wire_latency(rank_, request.from);
  cluster_.fabric(request.from).complete(done);
  cluster_.requests.give_back(request);
}

void SimFabric::complete(const CompletionQueue::Entry& entry) {
  inbox_.completions.insert(entry);
  if (skipped_poll_) skipped_poll_->on_completion(entry.visible_at);
  note_arrival(entry.visible_at);
  if (entry.raises_event) signal(entry.visible_at);
}

std::optional<RemoteAddress> SimFabric::open_ring(Rank peer) {
  if (is_local(peer)) {
    local_rings_.insert(peer);
  } else if (spare_rings_ > 0) {
    --spare_rings_;
  } else {
    const EngineConfig& engine = cluster_.spec.engine;
    pay_for_registering(std::size_t{engine.ring_slots} * engine.ring_slot_bytes);
    ++registered_rings_;
  }
  return RemoteAddress{.key = 1};  // A simulated ring is found by its two ranks.
}

Packet SimFabric::ring_front(Rank peer) {
  WorkRequest& write = inbox_.rings.front(peer);
  if (cluster_.trace != nullptr) trace_arrow(write, Trace::ArrowEnd::finish);
  pay_for_fetching(write);
  return write.packet();
}

// The poll has brought only the packet's first line from its writer's cache. Fetching the rest
// stalls the reader, so it cannot overlap with other packets as `shm_latency` does.
void SimFabric::pay_for_fetching(const WorkRequest& request) {
  constexpr std::size_t cache_line_bytes = 64;
  if (sizeof(PacketHeader) + request.payload_bytes <= cache_line_bytes || !is_local(request.from))
    return;
  const Costs& costs = cluster_.costs;
  // The engine pays for its copy as if the bytes were in this core's own cache.
  const Picoseconds slowdown = costs.copying_between_ranks.time_for(request.payload_bytes) -
                               costs.copying.time_for(request.payload_bytes);
  thread().spend(Activity::copying,
                 costs.hardware.shm_fetch_cost + std::max(slowdown, Picoseconds{0}));
}

void SimFabric::clear_doorbell(Rank peer) {
  Thread& self = thread();
  // Clearing takes the line from the writer's cache, and only then is the ring's line asked for.
  if (is_local(peer)) self.spend(Activity::polling, cluster_.costs.hardware.shm_doorbell_cost);
  await_arrivals(self);
  while (inbox_.doorbells.visible_at(peer) <= self.now()) {
    cluster_.requests.give_back(inbox_.doorbells.pop(peer));
  }
}

const Completion* SimFabric::completion_front() {
  const CompletionQueue::Entry* entry = inbox_.completions.front();
  if (entry == nullptr) return nullptr;
  lent_completion_ = {.kind = entry->kind, .peer = entry->peer, .token = entry->token};
  counts_.receiver_not_ready += entry->refusals;
  if (entry->kind == Completion::Kind::packet) {
    lent_completion_.packet = entry->request->packet();
    connect(entry->peer, entry->request->header);
    if (cluster_.trace != nullptr) trace_arrow(*entry->request, Trace::ArrowEnd::finish);
    pay_for_fetching(*entry->request);
  } else if (entry->request != nullptr) {
    cluster_.memory_keys.move_data(rank_, entry->peer, entry->request->transfer(), true);
  }

  const Hardware& hardware = cluster_.costs.hardware;
  const bool local = entry->peer != rank_ && is_local(entry->peer);
  thread().spend(Activity::polling, local ? hardware.shm_post_cost : hardware.completion_cost);
  return &lent_completion_;
}

void SimFabric::completion_pop() {
  const Completion::Kind kind = lent_completion_.kind;
  if (kind == Completion::Kind::packet || kind == Completion::Kind::ring_written) {
    receive_buffers_.give_back(now());
  }
  if (WorkRequest* request = inbox_.completions.front()->request)
    cluster_.requests.give_back(*request);
  inbox_.completions.pop();
}

void SimFabric::trace_arrow(const WorkRequest& request, Trace::ArrowEnd end) {
  Trace& trace = *cluster_.trace;
  if (request.verb >= Verb::doorbell || !trace.shows(request.from) || !trace.shows(request.to))
    return;
  const bool carries_message = is_message(request.header.kind);
  const char* name = request.verb == Verb::send
                         ? (carries_message ? "message by send/recv" : "control by send/recv")
                         : (carries_message ? "message by ring" : "control by ring");
  // Just inside the span of the work that follows.
  trace.add_arrow(thread().placement().track, end, name, request.order,
                  now() + std::chrono::nanoseconds{1});
}

}  // namespace pollab::sim
