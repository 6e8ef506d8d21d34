#include "pollab/backends/shm/copy_queue.hpp"

#include <cassert>
#include <thread>

#include "pollab/launch/futex.hpp"

namespace pollab::shm {

bool CopyQueue::begin(Neighbour& peer, const Copy& copy, std::uint32_t token) {
  assert(!full());
  Inbox::Position invitation = 0;
  if (!peer.inbox.claim(invitation)) return false;
  SharedCopy& ours = shared(begun_);
  const Copy first = ours.begin(copy, peer.rank);
  peer.inbox.publish(invitation, Cell::Kind::invitation, self_.rank,
                     {.header = {.word = index_of(begun_)}});
  first.run(peer.rank, peer.pid);

  std::size_t bytes_left = copy.bytes - first.bytes;
  // With one piece left there is nothing to take, and a look would pull the line from the peer.
  if (bytes_left > first.bytes) bytes_left -= ours.work(peer.rank, peer.pid, 1);
  entries_[index_of(begun_++)] = {&peer, token, bytes_left};
  return true;
}

Completion CopyQueue::finish_oldest() {
  constexpr int spins_before_taking_over = 64;
  constexpr int spins_before_yielding = 10'000;
  assert(!empty());
  Entry& entry = entries_[index_of(finished_)];
  SharedCopy& ours = shared(finished_);
  const Neighbour& peer = *entry.peer;

  // A peer that has just helped is about to again, and may have those lines in its cache.
  if (last_helper_ == &peer) {
    for (int spins = 0; spins < spins_before_taking_over && !ours.is_all_taken(); ++spins)
      launch::relax_core();
  }
  entry.bytes_left -= ours.work(peer.rank, peer.pid, 0);
  for (std::int64_t spins = 0; !oldest_is_done(); ++spins) {
    if (spins < spins_before_yielding) {
      launch::relax_core();
    } else {
      std::this_thread::yield();
    }
  }
  last_helper_ = entry.bytes_left > 0 ? &peer : nullptr;
  ++finished_;
  return {.kind = Completion::Kind::transfer_done, .peer = peer.rank, .token = entry.token};
}

}  // namespace pollab::shm
