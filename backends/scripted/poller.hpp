// A scripted rank's rings, doorbells and completion queue, as the engine reads them.
#pragma once

#include "pollab/backends/scripted/transport.hpp"

namespace pollab::scripted {

class Poller {
 public:
  Poller(const FabricSetup& setup, Host& host, Transport& transport);

  PollResult poll(Schedule& schedule, const PollLimit& limit);
  bool probe_ring(Rank peer);
  Packet ring_front(Rank peer);
  void ring_pop(Rank peer);
  void clear_doorbell(Rank peer);
  bool poll_completions();
  const Completion* completion_front();
  void completion_pop();

  [[nodiscard]] std::vector<Rank> occupied_rings() const;
  void read_counters(Counters& counters) const { counters += counters_; }

 private:
  struct Prober;

  bool ring_holds_packet(Rank peer);
  void await_arrival(const PollLimit& limit);

  Host& host_;
  Transport& transport_;
  Inbox& inbox_;
  const EngineConfig& config_;
  const Conditions& conditions_;
  Network& network_;
  Scheduler& scheduler_;

  std::vector<Rank> doorbells_to_clear_;
  std::size_t fetched_ = 0;  ///< The first completions, which the engine has been given.
  Completion completion_;
  bool lending_ = false;
  Counters counters_;
};

}  // namespace pollab::scripted
