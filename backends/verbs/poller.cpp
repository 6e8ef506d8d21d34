#include "pollab/backends/verbs/poller.hpp"

#include <algorithm>

namespace pollab::verbs {

Poller::Poller(const FabricSetup& setup, launch::Host& host, shm::Transport& node, Adapter& adapter)
    : node_(node),
      adapter_(adapter),
      ranks_(host.size()),
      has_neighbours_(node.has_neighbours()),
      loop_(setup.bootstrap, host) {}

struct Poller::Prober {
  std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
    if (segment.source == Source::doorbells)
      return poller.node_.rings().scan(segment, first, count);
    return poller.scan_rings(segment, first, count);
  }
  bool poll_completions() { return poller.fetch_completions(); }

  Poller& poller;
};

PollResult Poller::poll(Schedule& schedule, const PollLimit& limit) {
  return loop_.run(schedule, limit, Prober{*this});
}

std::size_t Poller::scan_rings(const Segment& segment, std::size_t first, std::size_t count) {
  const PeerSet& members = *segment.members;
  // Named once, since each probe's barrier would have them read again.
  Rings& far = adapter_.rings();
  const shm::Rings& near = node_.rings();
  for (std::size_t empty = 0; empty < count; ++empty) {
    const Rank peer = members[first + empty];
    // Idle rings come last, and all lie in the node's memory.
    if (peer >= ranks_) return empty + near.scan(segment, first + empty, count - empty);
    if (far.is_open(peer) ? far.probe(peer) : near.probe(peer)) return empty;
  }
  return count;
}

Packet Poller::ring_front(Rank peer) {
  const Rings& rings = adapter_.rings();
  if (!rings.is_open(peer)) return node_.ring_front(peer, loop_.is_behind());
  const Packet packet = rings.front();
  adapter_.pay_for_checksum(packet);
  return packet;
}

void Poller::ring_pop(Rank peer) {
  if (adapter_.rings().is_open(peer)) return adapter_.rings().pop(peer);
  node_.ring_pop(peer);
}

// It starts after the queue that was served last, so that none of the three starves.
bool Poller::fetch_completions() {
  constexpr int queues = 3;
  for (int step = 1; step <= queues; ++step) {
    const auto queue = static_cast<Queue>((static_cast<int>(fetched_from_) + step) % queues);
    if (fetch_from(queue)) {
      fetched_from_ = queue;
      return true;
    }
  }
  return false;
}

bool Poller::fetch_from(Queue queue) {
  if (queue == Queue::receives) return adapter_.receive_queue().poll();
  if (queue == Queue::sends) return adapter_.sender().poll();
  return has_neighbours_ && node_.poll_completions();
}

const Completion* Poller::completion_front() {
  if (fetched_from_ == Queue::receives) return adapter_.receive_queue().front();
  if (fetched_from_ == Queue::sends) return adapter_.sender().front();
  return node_.completion_front(loop_.is_behind());
}

void Poller::completion_pop() {
  if (fetched_from_ == Queue::receives) return adapter_.receive_queue().pop();
  if (fetched_from_ == Queue::sends) return adapter_.sender().pop();
  node_.completion_pop();
}

std::vector<Rank> Poller::occupied_rings() {
  std::vector<Rank> peers = node_.rings().occupied();
  std::ranges::copy(adapter_.rings().occupied(), std::back_inserter(peers));
  std::ranges::sort(peers);
  return peers;
}

}  // namespace pollab::verbs
