#include "pollab/backends/sim/inbox.hpp"

#include <cassert>
#include <tuple>

namespace pollab::sim {

bool RingIndex::push(WorkRequest& write) {
  auto ring = rings_.begin() + static_cast<std::ptrdiff_t>(count_below(write.from));
  const bool was_empty = ring == rings_.end() || ring->peer != write.from;
  if (was_empty) ring = rings_.insert(ring, {.peer = write.from, .visible_at = write.visible_at});
  ring->writes.push(write);
  return was_empty;
}

WorkRequest& RingIndex::pop(Rank peer) {
  const auto ring = rings_.begin() + static_cast<std::ptrdiff_t>(count_below(peer));
  assert(ring != rings_.end() && ring->peer == peer);
  WorkRequest& write = WorkRequest::of(ring->writes.pop());
  if (ring->writes.empty()) {
    rings_.erase(ring);
  } else {
    ring->visible_at = WorkRequest::of(ring->writes.front()).visible_at;
  }
  return write;
}

Picoseconds CompletionQueue::first_event_after(Picoseconds time) const {
  Picoseconds first = never;
  for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->visible_at > time;
       ++entry) {
    if (entry->raises_event) first = entry->visible_at;
  }
  return first;
}

Picoseconds CompletionQueue::after_packets_of(Rank peer, Picoseconds time) const {
  for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->visible_at > time;
       ++entry) {
    if (entry->peer == peer && entry->kind == Completion::Kind::packet) return entry->visible_at;
  }
  return time;
}

void CompletionQueue::insert(const Entry& entry) {
  const auto unfetched = entries_.begin() + first_ + fetched_;
  auto place = entries_.end();
  while (place != unfetched && std::tie(entry.visible_at, entry.peer) <
                                   std::tie((place - 1)->visible_at, (place - 1)->peer)) {
    --place;
  }
  entries_.insert(place, entry);
}

void CompletionQueue::withdraw_room(Picoseconds visible_at) {
  const auto unfetched = entries_.begin() + first_ + fetched_;
  const auto room = std::find_if(unfetched, entries_.end(), [visible_at](const Entry& entry) {
    return entry.kind == Completion::Kind::room && entry.visible_at == visible_at;
  });
  assert(room != entries_.end());
  if (room != entries_.end()) entries_.erase(room);
}

void CompletionQueue::fetch(Picoseconds now, std::size_t most) {
  most = std::min(most, entries_.size() - first_);
  while (fetched_ < most && entries_[first_ + fetched_].visible_at <= now) ++fetched_;
}

void CompletionQueue::pop() {
  assert(fetched_ > 0);
  --fetched_;
  if (++first_ < (entries_.size() + 1) / 2) return;
  entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(first_));
  first_ = 0;
}

bool Inbox::holds_anything_for(const Schedule& schedule) const {
  const auto holds_data = [this](const Segment& segment) {
    if (segment.source == Source::completions) return completions.visible_at() != never;
    const std::span<const RingIndex::Ring> occupied = index_of(segment.source).rings();
    return segment.probe_count() > 0 &&
           std::any_of(occupied.begin(), occupied.end(), [&](const RingIndex::Ring& ring) {
             return segment.members->contains(ring.peer);
           });
  };
  return std::any_of(schedule.segments.begin(), schedule.segments.end(), holds_data);
}

}  // namespace pollab::sim
