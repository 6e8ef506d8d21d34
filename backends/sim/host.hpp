// A simulated rank's clock, CPU, threads and events.
#pragma once

#include <functional>
#include <memory>

#include "pollab/backends/sim/caches.hpp"
#include "pollab/backends/sim/path/rank_recorder.hpp"
#include "pollab/backends/sim/setup.hpp"

namespace pollab::sim {

class SkippedPoll;

class SimHost {
 public:
  explicit SimHost(const RankSetup& setup);

  // The clock and the CPU, in host.cpp.
  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Rank size() const { return cluster.spec.ranks; }
  [[nodiscard]] Rank node_of(Rank peer) const { return cluster.layout.node_of(peer); }
  [[nodiscard]] Picoseconds now() { return thread().now(); }
  void charge(Work work, std::size_t units);
  void charge_queue_search(std::size_t entries) {
    if (entries == 0) return;
    thread().spend(Activity::matching,
                   static_cast<std::int64_t>(entries) * cluster.costs.hardware.match_entry_cost);
  }
  void compute(Picoseconds cpu_time);
  void sleep(Picoseconds duration);
  void annotate(const Annotation& annotation) const {
    if (recorder != nullptr) recorder->annotate(annotation);
  }
  void allow_late_copies(bool allowed) { late_copies.allow(allowed); }
  void read_counters(Counters& counters) const;
  /// Every call into the engine comes through here before it costs anything else.
  void warm_engine(bool with_strategy = false) {
    if (caches != nullptr) [[unlikely]]
      pay_for_cold_engine(with_strategy);
  }

  // Events and threads, in host_threads.cpp.
  EventTicket arm();
  void wait_event(EventTicket ticket, Picoseconds deadline);
  void raise_event();
  /// A completion that raises an event becomes visible at this time.
  [[gnu::noinline]] void signal(Picoseconds time);
  /// The application's thread runs `Cluster::run_rank` from time zero.
  void start();
  void start_thread(std::function<void()> body);
  void join_thread();
  void lock();
  void unlock();
  [[nodiscard]] bool lock_is_wanted() const { return progress_->lock_waiter != nullptr; }
  /// Comes before anything that both threads touch, so that they do so in order of time.
  void meet_other_thread(Thread& self);

  /// The one that is running.
  [[nodiscard]] Thread& thread() {
    if (progress_ == nullptr || cluster.kernel.running() == &application) return application;
    return progress_->thread;
  }
  /// Null unless it has been started and has not ended.
  [[nodiscard]] const Thread* progress_thread() const {
    return progress_ != nullptr && progress_->running ? &progress_->thread : nullptr;
  }
  /// Returns once all that is visible at the thread's time is in the inbox.
  void await_arrivals(Thread& self) const { self.catch_up(cluster.network.lookahead()); }

 private:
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

  void check_duration(Picoseconds duration);
  [[gnu::noinline]] void pay_for_cold_engine(bool with_strategy);
  [[nodiscard]] Watch& watch_of(const Thread& thread) {
    return &thread == &application ? watch_ : progress_->watch;
  }
  static void run_application(void* host);
  static void run_second_thread(void* host);

  Rank rank_;
  std::unique_ptr<SecondThread> progress_;
  Watch watch_;

 public:
  Cluster& cluster;
  std::uint64_t requests_started = 0;
  Thread application;
  /// A parked poll that has to end when the other thread wants the lock.
  SkippedPoll* poll_holding_lock = nullptr;
  /// Those of the application's thread. Null without a working set, when they are always warm.
  std::unique_ptr<RankCaches> caches;
  Picoseconds computed_since_poll{0};
  /// Null unless the critical path is recorded.
  RankRecorder* recorder = nullptr;
  LateCopies late_copies;

 private:
  std::uint64_t interrupts_ = 0;
  const Reception& reception_;
  TestWatch& tests_;
};

inline void SimHost::charge(Work work, std::size_t units) {
  const Costs& costs = cluster.costs;
  const auto count = static_cast<std::int64_t>(units);
  warm_engine(work == Work::bookkeeping);
  switch (work) {
    case Work::request:
      ++requests_started;
      if (recorder != nullptr) recorder->on_request(thread());
      return thread().spend(Activity::matching,
                            count * (costs.hardware.request_cost + costs.hardware.library_cost));
    case Work::match:
      return thread().spend(Activity::matching, count * costs.hardware.match_cost);
    case Work::packet:
      return thread().spend(Activity::polling, count * costs.hardware.packet_cost);
    case Work::bookkeeping:
      return thread().spend(Activity::polling, count * costs.hardware.bookkeeping_cost);
    case Work::copy:
      return cluster.memory.stream(thread(), Activity::copying, units, costs.copying);
    case Work::block:
      return thread().spend(Activity::copying, count * costs.hardware.block_cost);
    case Work::reduce:
      return cluster.memory.stream(thread(), Activity::computing, units, costs.reducing);
  }
}

}  // namespace pollab::sim
