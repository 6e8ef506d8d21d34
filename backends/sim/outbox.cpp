#include "pollab/backends/sim/outbox.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "pollab/backends/sim/arrows.hpp"
#include "pollab/backends/sim/reception.hpp"
#include "pollab/backends/sim/test_watch.hpp"

namespace pollab::sim {

Outbox::Outbox(SimHost& host, Reception& reception, TestWatch& tests)
    : cluster_(host.cluster),
      host_(host),
      reception_(reception),
      tests_(tests),
      safe_posts_(std::min({cluster_.platform.send_queue_entries,
                            cluster_.platform.queues.send_queue_entries,
                            cluster_.platform.queues.send_buffers, std::uint32_t{usual_posts}})) {}

bool Outbox::take_room(Rank peer, Claim claim) {
  return try_take(peer, claim, host_.now()) || take_room_later(peer, claim);
}

/// Acknowledgements that are due by now may not be known yet.
bool Outbox::take_room_later(Rank peer, Claim claim) {
  Thread& self = host_.thread();
  host_.await_arrivals(self);
  if (try_take(peer, claim, self.now())) return true;

  const Picoseconds next = std::ranges::min(posted_, {}, &Posted::acknowledged_at).acknowledged_at;
  owes_room_ = next == never;
  if (!owes_room_) announce_room(next);
  return false;
}

bool Outbox::try_take(Rank peer, Claim claim, Picoseconds now) {
  if (posted_.size() >= safe_posts_) {
    const auto is_over = [now](const Posted& one) { return one.acknowledged_at <= now; };
    posted_.erase(std::remove_if(posted_.begin(), posted_.end(), is_over), posted_.end());
    if (!fits(peer, claim)) return false;
  }
  posted_.push_back({.peer = peer, .claim = claim});
  return true;
}

bool Outbox::fits(Rank peer, Claim claim) const {
  const PlatformConfig& platform = cluster_.platform;
  const auto is_below = [this](std::uint32_t limit, auto counts) {
    return posted_.size() < limit || std::count_if(posted_.begin(), posted_.end(), counts) < limit;
  };
  const auto is_for_peer = [peer](const Posted& one) { return one.peer == peer; };
  const auto has_buffer = [](const Posted& one) { return one.claim == Claim::entry_and_buffer; };
  return posted_.size() < platform.send_queue_entries &&
         (claim == Claim::nothing || is_below(platform.queues.send_queue_entries, is_for_peer)) &&
         (claim != Claim::entry_and_buffer || is_below(platform.queues.send_buffers, has_buffer));
}

// The way back is taken to be free of queues.
void Outbox::on_acknowledgement(const WorkRequest& request, Picoseconds accepted_at) {
  const Rank peer = request.to;
  const auto oldest = std::find_if(posted_.begin(), posted_.end(), [peer](const Posted& one) {
    return one.peer == peer && one.acknowledged_at == never;
  });
  assert(oldest != posted_.end());
  const Picoseconds date = accepted_at + cluster_.network.acknowledgement_delay(peer, request.from);
  oldest->acknowledged_at = date;
  if (cluster_.paths != nullptr) host_.recorder->expect(date, request);
  // One from a nearer peer can overtake the one that was announced, which the rank has yet to
  // reach.
  const bool overtakes = date < room_at_;
  if (overtakes) reception_.inbox.completions.withdraw_room(room_at_);
  if (std::exchange(owes_room_, false) || overtakes) announce_room(date);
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
  if (std::exchange(last_peer_, peer) != peer)
    post_cost += cluster_.costs.hardware.peer_change_cost;
  self.spend(Activity::posting, post_cost);
}

void Outbox::send(WorkRequest& request, Picoseconds departure) {
  if (host_.recorder != nullptr)
    host_.recorder->on_post(host_.thread(), request, reception_.inbox.completions.visible_at());
  cluster_.network.send(request, departure);
  ++cluster_.requests_in_flight;
}

}  // namespace pollab::sim
