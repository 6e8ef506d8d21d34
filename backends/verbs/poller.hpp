// Polls the node's shared memory and the adapter as one set of rings and one completion queue.
#pragma once

#include "pollab/backends/verbs/adapter.hpp"
#include "pollab/launch/poll_loop.hpp"

namespace pollab::verbs {

class Poller {
 public:
  Poller(const FabricSetup& setup, launch::Host& host, shm::Transport& node, Adapter& adapter);

  PollResult poll(Schedule& schedule, const PollLimit& limit);
  bool probe_ring(Rank peer) {
    loop_.pay_for_ring_probe();
    return loop_.count_ring_probe(ring_has_packet(peer));
  }
  Packet ring_front(Rank peer);
  void ring_pop(Rank peer);
  /// Other nodes ring the doorbells in shared memory too.
  void clear_doorbell(Rank peer) { node_.rings().clear_doorbell(peer); }

  bool poll_completions() { return loop_.count_completion_poll(fetch_completions()); }
  const Completion* completion_front();
  void completion_pop();

  std::vector<Rank> occupied_rings();
  void read_counters(Counters& counters) const { loop_.read_counters(counters); }

 private:
  /// The three that make up the engine's one completion queue.
  enum class Queue : std::uint8_t { receives, sends, node };
  struct Prober;

  bool ring_has_packet(Rank peer) {
    Rings& rings = adapter_.rings();
    return rings.is_open(peer) ? rings.probe(peer) : node_.rings().probe(peer);
  }
  std::size_t scan_rings(const Segment& segment, std::size_t first, std::size_t count);
  bool fetch_completions();
  bool fetch_from(Queue queue);

  shm::Transport& node_;
  Adapter& adapter_;
  Rank ranks_;
  bool has_neighbours_;
  Queue fetched_from_ = Queue::receives;
  launch::PollLoop loop_;
};

}  // namespace pollab::verbs
