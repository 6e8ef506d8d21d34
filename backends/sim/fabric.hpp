// One rank's side of the simulated cluster. Each concern is defined in its own fabric_*.cpp.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "pollab/backends/sim/buffer_pool.hpp"
#include "pollab/backends/sim/cluster.hpp"
#include "pollab/backends/sim/counting_prober.hpp"
#include "pollab/backends/sim/inbox.hpp"
#include "pollab/backends/sim/skipped_poll.hpp"
#include "pollab/backends/sim/test_loop.hpp"
#include "pollab/engine/endpoint.hpp"

namespace pollab::sim {

class SimFabric final : private WorkingSet {
 public:
  SimFabric(Cluster& cluster, Rank rank);

  // The clock.
  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Rank size() const { return cluster_.spec.ranks; }
  [[nodiscard]] Picoseconds now() { return thread().now(); }
  void charge(Work work, std::size_t units);
  void compute(Picoseconds cpu_time);
  void sleep(Picoseconds duration);

  // fabric_sending.cpp
  PostResult post_send(Rank peer, const Packet& packet, bool solicited);
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited);
  PostResult post_write(Rank peer, const Transfer& transfer);
  PostResult post_read(Rank peer, const Transfer& transfer);
  void attach_ring(Rank /*peer*/, RemoteAddress /*ring*/) {}
  void detach_ring(Rank /*peer*/) {}
  MemoryKey register_memory(ConstBytes memory);
  void deregister_memory(MemoryKey key);
  [[nodiscard]] bool is_registered(ConstBytes memory) const;
  /// A simulated key names addresses and not pages, so freeing memory cannot make it stale.
  static bool may_cache(ConstBytes /*memory*/) { return true; }
  static std::optional<AddressRange> take_unmapped() { return std::nullopt; }

  // fabric_polling.cpp
  PollResult poll(Schedule& schedule, const PollLimit& limit);
  bool probe_ring(Rank peer);
  bool poll_completions();

  // fabric_receiving.cpp
  std::optional<RemoteAddress> open_ring(Rank peer);
  void close_ring(Rank peer) { spare_rings_ += is_local(peer) ? 0 : 1; }
  Packet ring_front(Rank peer);
  void ring_pop(Rank peer) { cluster_.requests.give_back(inbox_.rings.pop(peer)); }
  void clear_doorbell(Rank peer);
  const Completion* completion_front();
  void completion_pop();

  // fabric_threads.cpp
  EventTicket arm();
  void wait_event(EventTicket ticket, Picoseconds deadline);
  void raise_event();
  void start_thread(std::function<void()> body);
  void join_thread();
  void lock();
  void unlock();

  // fabric.cpp
  void read_counters(Counters& counters);
  [[nodiscard]] Footprint footprint() const;
  [[nodiscard]] std::vector<Rank> occupied_rings() const;

  // For the simulation.
  /// The rank's application thread runs `body` from time zero. Then the rank takes no more packets.
  void start(std::function<void()> body);
  /// From the body. endpoint.cpp compiles the engine for this.
  Endpoint& open_endpoint();
  /// A request has reached this rank's adapter, for the first time or as a retry.
  void on_arrival(WorkRequest& request, Picoseconds now);
  /// Whether it would do nothing more unless a packet came.
  [[nodiscard]] bool is_stuck() const;
  [[nodiscard]] std::string describe_wait() const;
  void allow_stretched_tests(const std::uint64_t& clock_readings);
  void yield_core() { thread().yield(); }
  /// Null unless that was called.
  [[nodiscard]] const TestLoop* test_loop() const { return test_loop_.get(); }
  void prefetch_for_arrival() const;
  void prefetch_for_acknowledgement() const;

 private:
  struct LiteralProber;

  /// A thread's view of events since it last armed.
  struct Watch {
    Picoseconds armed_at = never;
    Picoseconds event_at = never;
    bool raised = false;
    bool asleep = false;
  };

  struct SecondThread {
    Thread thread;
    Watch watch;
    std::function<void()> body;
    bool running = false;
    bool awaited = false;
    /// As of its last use of the lock, which does not depend on how far it has run ahead since.
    Picoseconds published_cpu_time{0};

    bool locked = false;
    Thread* lock_waiter = nullptr;
  };

  /// A poll that ends only if it finds something.
  struct EndlessPoll {
    const Thread* thread = nullptr;
    const Schedule* schedule = nullptr;
  };

  /// The application's own run of tests that have found nothing.
  struct Stall {
    Picoseconds duration{0};
    Picoseconds last_test = never;
    std::uint64_t deliveries = 0;  ///< The whole job's, when it began.
  };

  [[nodiscard]] Thread& thread() {
    if (progress_ == nullptr || cluster_.kernel.running() == &application_) return application_;
    return progress_->thread;
  }
  [[nodiscard]] bool is_local(Rank peer) const { return cluster_.network.share_node(rank_, peer); }
  /// Returns once all that is visible at the thread's time is in the inbox.
  void await_arrivals(Thread& self) const { self.catch_up(cluster_.network.lookahead()); }
  void prefetch_own() const override;
  void prefetch_linked() const override;
  void check_duration(Picoseconds duration);

  // fabric_sending.cpp
  bool take_send_buffer();
  void pay_for_registering(std::size_t bytes);
  void post_packet(WorkRequest::Verb verb, Rank peer, const Packet& packet, bool solicited);
  PostResult post_transfer(WorkRequest::Verb verb, Rank peer, const Transfer& transfer);
  void post(WorkRequest& request, Rank peer, Picoseconds adapter_delay);
  void on_acknowledgement(Picoseconds now);
  void announce_room(Picoseconds time);
  void connect(Rank peer, const PacketHeader& header);

  // fabric_receiving.cpp
  bool claim_room_for(const WorkRequest& request, Picoseconds now);
  void accept(WorkRequest& request, Picoseconds now);
  void accept_packet(WorkRequest& request);
  void accept_transfer(WorkRequest& request, Picoseconds now);
  void refuse(WorkRequest& request, Picoseconds now);
  void complete(const CompletionQueue::Entry& entry);
  void pay_for_fetching(const WorkRequest& request);
  void trace_arrow(const WorkRequest& request, Trace::ArrowEnd end);

  // fabric_polling.cpp
  PollResult poll_by_skipping(Thread& self, Schedule& schedule, const PollLimit& limit);
  PollResult poll_pass_by_pass(Thread& self, Schedule& schedule, const PollLimit& limit);
  PollResult run_literal_pass(Thread& self, Schedule& schedule);
  void fetch_completions(const Thread& self);
  [[nodiscard]] bool could_find_anything(const Schedule& schedule) const;

  // fabric_testing.cpp
  void note_empty_test(const Schedule& schedule, Picoseconds deadline);
  void note_arrival(Picoseconds visible_at);
  void begin_test_loop();
  void stretch_test(const Schedule& schedule, Picoseconds deadline);
  [[nodiscard]] bool may_yet_find_data(const Schedule& schedule) const;

  // fabric_threads.cpp
  void signal(Picoseconds time);
  void signal(Thread& thread, Watch& watch, Picoseconds time) const;
  [[nodiscard]] Watch& watch_of(const Thread& thread) {
    return &thread == &application_ ? watch_ : progress_->watch;
  }
  void run_second_thread();
  void meet_other_thread(Thread& self);
  [[nodiscard]] bool lock_is_wanted() const { return progress_->lock_waiter != nullptr; }

  Cluster& cluster_;
  Rank rank_;
  bool polls_until_lock_wanted_ = false;
  std::unique_ptr<SecondThread> progress_;
  Picoseconds finished_at_ = never;
  Inbox inbox_;
  BufferPool receive_buffers_;
  /// By sender: a request that found no receive buffer, and all that came behind it.
  std::map<Rank, ParcelQueue> refused_;
  const WorkRequest* latest_arrival_ = nullptr;  ///< Only to prefetch.
  Picoseconds all_visible_at_{0};                ///< Of everything that has arrived.
  /// Made at the first empty test, so that other programs never pay to keep it informed.
  std::unique_ptr<TestLoop> test_loop_;
  /// Here and not on the thread's stack, which an arrival then need not touch.
  std::optional<SkippedPoll> skipped_poll_;
  Thread application_;
  Watch watch_;
  std::unique_ptr<Endpoint> endpoint_;

  BufferPool send_buffers_;
  bool owes_room_ = false;  ///< A post was refused, and no buffer's return is known yet.
  std::uint64_t posts_ = 0;
  Picoseconds last_departure_{0};
  Picoseconds room_at_{0};
  EndlessPoll endless_poll_;
  Stall stall_;
  const std::uint64_t* clock_readings_ = nullptr;  ///< Null if tests may not be stretched.
  Completion lent_completion_;
  FabricCounts counts_;

  PeerSet connected_;  ///< Peers on other nodes. Not kept if all are connected from the start.
  /// Rings for other nodes are registered one by one, and reused once closed. One within the node
  /// has a fixed place in shared memory.
  std::uint32_t registered_rings_ = 0;
  std::uint32_t spare_rings_ = 0;
  PeerSet local_rings_;
  std::map<MemoryKey, AddressRange> registered_;
  std::uint64_t registered_bytes_ = 0;
  std::uint64_t most_registered_bytes_ = 0;
};

inline void SimFabric::charge(Work work, std::size_t units) {
  const Costs& costs = cluster_.costs;
  const auto count = static_cast<std::int64_t>(units);
  switch (work) {
    case Work::request:
      return thread().spend(Activity::matching, count * costs.hardware.request_cost);
    case Work::match:
      return thread().spend(Activity::matching, count * costs.hardware.match_cost);
    case Work::packet:
      return thread().spend(Activity::polling, count * costs.hardware.packet_cost);
    case Work::bookkeeping:
      return thread().spend(Activity::polling, count * costs.hardware.bookkeeping_cost);
    case Work::copy:
      return thread().spend(Activity::copying, costs.copying.time_for(units));
    case Work::block:
      return thread().spend(Activity::copying, count * costs.hardware.block_cost);
    case Work::reduce:
      return thread().spend(Activity::computing, costs.reducing.time_for(units));
  }
}

}  // namespace pollab::sim
