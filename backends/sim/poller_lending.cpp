// From the inbox to the engine.
#include "pollab/backends/sim/arrows.hpp"
#include "pollab/backends/sim/poller.hpp"

namespace pollab::sim {

Packet SimPoller::read_packet(WorkRequest& request) {
  if (cluster_.trace != nullptr)
    draw_arrow(*cluster_.trace, host_.thread(), request, Trace::ArrowEnd::finish);
  if (shared_memory_.reaches(request.from)) {
    shared_memory_.pay_for_fetching(request);
  } else {
    adapter_.pay_for_reading(request);
  }
  return request.packet();
}

Packet SimPoller::ring_front(Rank peer) {
  WorkRequest& write = reception_.inbox.rings.front(peer);
  if (host_.recorder != nullptr) host_.recorder->on_found(host_.thread(), &write, write.visible_at);
  return read_packet(write);
}

void SimPoller::clear_doorbell(Rank peer) {
  Thread& self = host_.thread();
  if (shared_memory_.reaches(peer)) shared_memory_.pay_for_clearing_doorbell(peer);
  host_.await_arrivals(self);
  RingIndex& doorbells = reception_.inbox.doorbells;
  while (doorbells.visible_at(peer) <= self.now()) cluster_.retire(doorbells.pop(peer));
}

const Completion* SimPoller::completion_front() {
  const CompletionQueue::Entry* front = reception_.inbox.completions.front();
  if (front == nullptr) return nullptr;
  // A copy, since more may arrive while this thread pays.
  const CompletionQueue::Entry entry = *front;
  lent_completion_ = {.kind = entry.kind, .peer = entry.peer, .token = entry.token};
  refusals_ += entry.refusals;
  // After a notice of a ring write, the wait goes on until the ring is read.
  if (host_.recorder != nullptr && entry.kind != Completion::Kind::ring_written)
    host_.recorder->on_found(host_.thread(), entry.request, entry.visible_at);
  if (entry.kind == Completion::Kind::packet) {
    lent_completion_.packet = read_packet(*entry.request);
  } else if (entry.request != nullptr) {
    cluster_.move_data(host_.rank(), entry.peer, entry.request->transfer(), true);
  }

  const Hardware& hardware = cluster_.costs.hardware;
  const bool local = entry.peer != host_.rank() && shared_memory_.reaches(entry.peer);
  host_.thread().spend(Activity::polling,
                       local ? hardware.shm_post_cost : hardware.completion_cost);
  return &lent_completion_;
}

void SimPoller::completion_pop() {
  const Completion::Kind kind = lent_completion_.kind;
  if (kind == Completion::Kind::packet || kind == Completion::Kind::ring_written) {
    reception_.give_back_buffer_of(lent_completion_.peer);
  }
  CompletionQueue& completions = reception_.inbox.completions;
  if (WorkRequest* request = completions.front()->request) cluster_.retire(*request);
  completions.pop();
}

std::vector<Rank> SimPoller::occupied_rings() const {
  std::vector<Rank> peers;
  for (const RingIndex::Ring& ring : reception_.inbox.rings.rings()) peers.push_back(ring.peer);
  return peers;
}

}  // namespace pollab::sim
