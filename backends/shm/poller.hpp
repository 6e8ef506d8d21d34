// The poller of a fabric that has only shared memory.
#pragma once

#include "pollab/backends/shm/transport.hpp"
#include "pollab/launch/poll_loop.hpp"

namespace pollab::shm {

class Poller {
 public:
  Poller(const launch::FabricSetup& setup, launch::Host& host, Transport& transport)
      : transport_(transport), loop_(setup.bootstrap, host) {}

  PollResult poll(Schedule& schedule, const PollLimit& limit) {
    return loop_.run(schedule, limit, Prober{transport_});
  }
  bool probe_ring(Rank peer) { return loop_.count_ring_probe(transport_.rings().probe(peer)); }
  Packet ring_front(Rank peer) { return transport_.ring_front(peer, loop_.is_behind()); }
  void ring_pop(Rank peer) { transport_.ring_pop(peer); }
  void clear_doorbell(Rank peer) { transport_.rings().clear_doorbell(peer); }

  bool poll_completions() { return loop_.count_completion_poll(transport_.poll_completions()); }
  const Completion* completion_front() { return transport_.completion_front(loop_.is_behind()); }
  void completion_pop() { transport_.completion_pop(); }

  std::vector<Rank> occupied_rings() { return transport_.rings().occupied(); }
  void read_counters(Counters& counters) const { loop_.read_counters(counters); }

 private:
  struct Prober {
    std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
      return transport.rings().scan(segment, first, count);
    }
    bool poll_completions() { return transport.poll_completions(); }

    Transport& transport;
  };

  Transport& transport_;
  launch::PollLoop loop_;
};

}  // namespace pollab::shm
