#include "pollab/backends/sim/outbox.hpp"

#include <utility>

#include "pollab/backends/sim/arrows.hpp"
#include "pollab/backends/sim/reception.hpp"
#include "pollab/backends/sim/test_watch.hpp"

namespace pollab::sim {

Outbox::Outbox(SimHost& host, Reception& reception, TestWatch& tests)
    : cluster_(host.cluster),
      buffers_(cluster_.platform.send_queue_entries),
      host_(host),
      reception_(reception),
      tests_(tests) {}

bool Outbox::take_buffer() {
  Thread& self = host_.thread();
  if (buffers_.try_take(self.now())) return true;
  host_.await_arrivals(self);
  if (buffers_.try_take(self.now())) return true;

  const Picoseconds next_return = buffers_.next_return();
  owes_room_ = next_return == never;
  if (!owes_room_) announce_room(next_return);
  return false;
}

// The way back is taken to be free of queues and as short as a message's can be. So buffers return
// in the order of these calls, and the first return that is known is the earliest.
void Outbox::on_acknowledgement(Picoseconds now) {
  const Picoseconds returned_at = now + 2 * cluster_.network.lookahead();
  buffers_.give_back(returned_at);
  if (std::exchange(owes_room_, false)) announce_room(returned_at);
}

void Outbox::announce_room(Picoseconds time) {
  if (std::exchange(room_at_, time) == time) return;
  reception_.complete({.visible_at = time, .kind = Completion::Kind::room, .peer = host_.rank()});
}

void Outbox::prepare(WorkRequest& request, Rank peer, Picoseconds post_cost) {
  Thread& self = host_.thread();
  tests_.on_other_work();
  request.from = host_.rank();
  request.to = peer;
  request.order = Parcel::order_of(request.from, posts_++);
  if (cluster_.trace != nullptr) draw_arrow(*cluster_.trace, self, request, Trace::ArrowEnd::start);
  self.spend(Activity::posting, post_cost);
}

void Outbox::send(WorkRequest& request, Picoseconds departure) {
  cluster_.network.send(request, departure);
  ++cluster_.requests_in_flight;
}

}  // namespace pollab::sim
