#include "pollab/backends/sim/reception.hpp"

#include <cassert>
#include <utility>

#include "pollab/backends/sim/path/recorder.hpp"
#include "pollab/backends/sim/rank.hpp"
#include "pollab/job/buffer_memory.hpp"
#include "pollab/simmodels/cluster/adapter_delays.hpp"

namespace pollab::sim {

using Verb = WorkRequest::Verb;

Reception::Reception(SimHost& host, TestWatch& tests)
    : cluster_(host.cluster),
      host_(host),
      tests_(tests),
      rank_(host.rank()),
      receive_buffers(cluster_.spec.engine.receive_queue_entries,
                      cluster_.platform.queues.receive_queue_limit),
      shared_buffers_(cluster_.spec.engine.receive_queue_entries) {}

void Reception::on_arrival(WorkRequest& request, Picoseconds now) {
  if (!has_refused_ && claim_room_for(request, now)) [[likely]]
    return accept(request, now);
  join_refused(request, now);
  has_refused_ = !refused_.empty();
}

// A queue pair stays in order, so everything waits behind a request that found no receive buffer.
void Reception::join_refused(WorkRequest& request, Picoseconds now) {
  const bool has_own_lane =
      request.is_response || (request.through_adapter && is_local(request.from));
  const auto found = has_own_lane ? refused_.end() : refused_.find(request.from);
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

// No adapter stands between neighbours: the sender looks again and again. Its looks are spaced out
// here, so that a long wait does not cost the host one event for each.
void Reception::refuse(WorkRequest& request, Picoseconds now) {
  constexpr std::uint32_t most_doublings = 6;
  const Hardware& hardware = cluster_.costs.hardware;
  const Picoseconds delay =
      is_local(request.from)
          ? hardware.shm_latency * (1 << std::min(request.refusals, most_doublings))
          : hardware.retry_delay;
  ++request.refusals;
  cluster_.network.offer_again(request, now + delay);
}

/// Takes a receive buffer if the request needs one. A finished rank refuses nothing.
inline bool Reception::claim_room_for(const WorkRequest& request, Picoseconds now) {
  if (!request.needs_receive_buffer() || now >= finished_at) return true;
  return is_local(request.from) ? shared_buffers_.try_take(now) : receive_buffers.try_take(now);
}

void Reception::give_back_buffer_of(Rank sender) {
  if (is_local(sender)) return shared_buffers_.give_back(host_.now(), 1, cluster_.kernel.now());
  if (receive_buffers.give_back()) refill_receive_queue();
}

void Reception::refill_receive_queue() {
  Thread& self = host_.thread();
  receive_buffers.refill(self.now(), cluster_.kernel.now());
  if (!receive_buffers.may_grow()) return;

  host_.await_arrivals(self);
  const std::uint32_t growth =
      receive_buffers.growth_due(self.now() - cluster_.network.lookahead());
  if (growth == 0) return;
  self.spend(Activity::posting,
             cluster_.costs.registration(growth * packet_bytes(cluster_.spec.engine)));
  self.catch_up();
  receive_buffers.grow(growth, self.now());
}

void Reception::accept(WorkRequest& request, Picoseconds now) {
  assert(cluster_.requests_in_flight > 0);
  --cluster_.requests_in_flight;
  assert(cluster_.requests_in_flight > 0 || cluster_.network.bytes_on_wires() == 0);
  ++cluster_.deliveries;
  if (cluster_.paths != nullptr) cluster_.paths->on_accepted(request, now);
  request.visible_at = cluster_.network.visible_at(request, now);
  // Otherwise a rank that has polled ahead could have missed it.
  assert(request.visible_at >= now + cluster_.network.lookahead());
  if (request.verb >= Verb::write) {
    if (std::exchange(request.opens_queue_pair, false))
      cluster_.rank(request.to).fabric.remote().note_connection(request.from);
    return request.verb == Verb::atomic ? accept_atomic(request, now)
                                        : accept_transfer(request, now);
  }

  if (request.verb != Verb::doorbell)
    cluster_.rank(request.from).outbox.on_acknowledgement(request, std::max(now, request.tail));
  if (now >= finished_at) return cluster_.retire(request);
  accept_packet(request);
}

void Reception::accept_packet(WorkRequest& request) {
  const bool is_send = request.verb == Verb::send;
  if (request.needs_receive_buffer()) {
    const Hardware& hardware = cluster_.costs.hardware;
    const bool local = is_local(request.from);
    const Picoseconds latency = local ? Picoseconds{0} : receive_delay(hardware, !is_send);
    if (request.solicited) expect(request.visible_at + latency, request);
    complete({.visible_at = request.visible_at + latency,
              .kind = is_send ? Completion::Kind::packet : Completion::Kind::ring_written,
              .raises_event = request.solicited,
              .peer = request.from,
              .refusals = local ? 0 : request.refusals,
              .request = is_send ? &request : nullptr});
  }
  if (is_send) return;

  request.visible_at = inbox.completions.after_packets_of(request.from, request.visible_at);
  const Source source = request.verb == Verb::doorbell ? Source::doorbells : Source::rings;
  const bool was_empty = (source == Source::rings ? inbox.rings : inbox.doorbells).push(request);
  tests_.on_arrival(request.visible_at);
  if (was_empty) parked_poll.on_write(source, request.from, request.visible_at);
}

void Reception::accept_transfer(WorkRequest& request, Picoseconds now) {
  const Hardware& hardware = cluster_.costs.hardware;
  Network& network = cluster_.network;
  const Transfer transfer = request.transfer();
  const bool is_read = request.verb == Verb::read;
  if (is_read && !request.is_response) {
    request.is_user_memory = cluster_.memory_keys.moves_user_memory(transfer);
    return respond(request, transfer.bytes,
                   std::max(now, request.tail) + read_turnaround(hardware));
  }

  CompletionQueue::Entry done{.visible_at = request.visible_at,
                              .kind = Completion::Kind::transfer_done,
                              .token = transfer.token};
  if (is_read) {
    // Nobody may touch either buffer until the completion is taken, so the copy waits for that.
    done.peer = request.from;
    done.request = &request;
    expect(done.visible_at, request);
    return complete(done);
  }
  cluster_.move_data(request.from, request.to, transfer, false);
  if (cluster_.memory_keys.is_window(transfer.remote.key))
    tests_.on_window_written(request.visible_at);
  done.peer = request.to;
  done.visible_at += network.wire_latency(request.to, request.from);
  Reception& writer = cluster_.rank(request.from).reception;
  writer.expect(done.visible_at, request);
  writer.complete(done);
  cluster_.retire(request);
}

// The adapter fetches the word as for a read, and holds it meanwhile.
void Reception::accept_atomic(WorkRequest& request, Picoseconds now) {
  const auto transfer = request.transfer<AtomicTransfer>();
  if (request.is_response) {
    expect(request.visible_at, request);
    complete({.visible_at = request.visible_at,
              .kind = Completion::Kind::transfer_done,
              .peer = host_.rank(),
              .token = transfer.token});
    return cluster_.retire(request);
  }
  cluster_.memory_keys.update_word(request.from, request.to, transfer);
  tests_.on_window_written(request.visible_at);

  std::erase_if(busy_words_, [now](const auto& word) { return word.second <= now; });
  const Picoseconds arrival = std::max(now, request.tail);
  Picoseconds& free_at = busy_words_[transfer.remote.address];
  const Picoseconds queued = std::max(free_at - arrival, Picoseconds{0});
  free_at = arrival + queued + read_turnaround(cluster_.costs.hardware);
  respond(request, sizeof(std::uint64_t), free_at);
  if (cluster_.paths != nullptr) cluster_.paths->on_holdup(request, Holdup::adapter, queued);
}

void Reception::respond(WorkRequest& request, std::uint64_t bytes, Picoseconds departure) {
  std::swap(request.from, request.to);
  request.is_response = true;
  request.bytes = bytes;
  if (cluster_.paths != nullptr) cluster_.paths->on_response(request);
  cluster_.network.send(request, departure);
  ++cluster_.requests_in_flight;
}

void Reception::list_working_set(LineList& lines) const {
  lines.add(this, host_line_bytes);
  lines.add(&inbox, Inbox::usual_bytes);
  lines.add(&parked_poll, SkippedPoll::usual_bytes);
  if (cluster_.layout.has_shared_nodes()) lines.add(&shared_buffers_, sizeof shared_buffers_);
}

void Reception::prefetch_packets() const {
  constexpr std::size_t most_packets = 8;
  constexpr std::size_t packet_bytes = sizeof(WorkRequest) + sizeof(Transfer);
  const auto few = [&](auto all) { return all.first(std::min(all.size(), most_packets)); };
  for (const CompletionQueue::Entry& entry : few(inbox.completions.entries())) {
    if (entry.request != nullptr) prefetch_bytes(entry.request, packet_bytes);
  }
  for (const RingIndex::Ring& ring : few(inbox.rings.rings()))
    prefetch_bytes(&ring.writes.front(), packet_bytes);
}

void Reception::expect(Picoseconds date, const WorkRequest& cause) const {
  if (cluster_.paths != nullptr) host_.recorder->expect(date, cause);
}

void Reception::complete(const CompletionQueue::Entry& entry) {
  inbox.completions.insert(entry);
  parked_poll.on_completion(entry.visible_at);
  tests_.on_arrival(entry.visible_at);
  if (entry.raises_event) host_.signal(entry.visible_at);
}

}  // namespace pollab::sim
