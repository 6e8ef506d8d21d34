// Finds what is in a simulated rank's inbox, paying for every probe, and lends it to the engine.
#pragma once

#include "pollab/backends/sim/adapter.hpp"
#include "pollab/backends/sim/reception.hpp"
#include "pollab/backends/sim/shared_memory.hpp"
#include "pollab/backends/sim/working_set.hpp"
#include "pollab/job/counting_prober.hpp"

namespace pollab::sim {

class SimPoller {
 public:
  SimPoller(const RankSetup& setup, SimHost& host, SimSharedMemory& shared_memory,
            SimAdapter& adapter);

  // Finding, in poller.cpp.
  [[gnu::flatten]] PollResult poll(Schedule& schedule, const PollLimit& limit);
  bool probe_ring(Rank peer);
  bool poll_completions();
  /// Whether the thread would do nothing more unless a packet came.
  [[nodiscard]] bool is_stuck(const Thread& thread) const;
  void read_counters(Counters& counters) const;

  // Lending, in poller_lending.cpp.
  [[gnu::flatten]] Packet ring_front(Rank peer);
  void ring_pop(Rank peer) { cluster_.retire(reception_.inbox.rings.pop(peer)); }
  void clear_doorbell(Rank peer);
  [[gnu::flatten]] const Completion* completion_front();
  [[gnu::flatten]] void completion_pop();
  [[nodiscard]] std::vector<Rank> occupied_rings() const;

 private:
  struct LiteralProber;

  /// A poll that ends only if it finds something, or if the other thread wants the lock.
  struct EndlessPoll {
    const Thread* thread = nullptr;
    const Schedule* schedule = nullptr;
    bool until_lock_wanted = false;
  };

  // `cold` has an entry for each segment, or is empty if the thread's caches are always warm.
  PollResult poll_by_skipping(Thread& self, Schedule& schedule, const PollLimit& limit,
                              std::span<ColdProbes> cold);
  bool try_empty_pass(Thread& self, Schedule& schedule, Picoseconds lookahead);
  [[gnu::noinline]] PollResult poll_pass_by_pass(Thread& self, Schedule& schedule,
                                                 const PollLimit& limit,
                                                 std::span<ColdProbes> cold);
  PollResult run_literal_pass(Thread& self, Schedule& schedule, std::span<ColdProbes> cold);
  void note_wait(const Thread& self) const;
  [[gnu::noinline]] void fetch_waiting_line(const PollResult& hit, Picoseconds polled_at,
                                            Picoseconds computed);
  void fetch_completions(const Thread& self);
  Packet read_packet(WorkRequest& request);

  Cluster& cluster_;
  SimHost& host_;
  Reception& reception_;
  TestWatch& tests_;
  SimSharedMemory& shared_memory_;
  SimAdapter& adapter_;
  EndlessPoll endless_poll_;
  Completion lent_completion_;
  ListingPace listing_pace_;
  ProbeCounts counts_;
  std::uint64_t refusals_ = 0;
};

}  // namespace pollab::sim
