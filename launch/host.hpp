// A real fabric's host: the clock, the CPU, the threads and their events.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

#include "pollab/engine/config.hpp"
#include "pollab/launch/bootstrap.hpp"
#include "pollab/launch/events.hpp"

namespace pollab::launch {

/// What each part of a real fabric is made from. Both outlive the fabric.
struct FabricSetup {
  Bootstrap& bootstrap;
  const EngineConfig& engine;
};

class Host {
 public:
  explicit Host(const FabricSetup& setup);

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Rank size() const { return size_; }
  [[nodiscard]] Rank node_of(Rank rank) const {
    return bootstrap_.placement().node_of[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] Picoseconds now() const {
    if (meter_ != nullptr) [[unlikely]]
      return meter_->now();
    return std::chrono::steady_clock::now() - epoch_;
  }
  /// What is left until `deadline`, which may be `never`.
  [[nodiscard]] Picoseconds time_until(Picoseconds deadline) const {
    return deadline == never ? never : std::max(deadline - now(), Picoseconds{0});
  }

  void charge(Work work, std::size_t units) {
    vitals_.note(time_use_of(work));
    if (meter_ != nullptr) [[unlikely]]
      meter_->charge(work, units);
  }
  void charge_queue_search(std::size_t entries) {
    if (meter_ != nullptr) [[unlikely]]
      meter_->charge(meter_->prices().queue_entry, entries);
  }
  /// Null except on the simulated device.
  [[nodiscard]] const Meter* meter() const { return meter_; }
  void compute(Picoseconds cpu_time);
  void sleep(Picoseconds duration);
  /// The engine is about to return to its caller.
  void resume_application() { vitals_.note(TimeUse::computing); }

  /// An exception that escapes `body` ends the job.
  void start_thread(std::function<void()> body);
  void join_thread();
  void lock();
  void unlock() {
    meet_other_thread();
    lock_.unlock();
  }
  [[nodiscard]] bool lock_is_wanted() const {
    meet_other_thread();
    return lock_.wanted();
  }

  EventTicket arm() { return events_.arm(); }
  void wait_event(EventTicket ticket, Picoseconds deadline) {
    events_.wait(ticket, time_until(deadline));
  }
  void raise_event() { events_.raise(); }
  [[nodiscard]] Events& events() { return events_; }

  /// Any thread may call this, without the lock.
  void count_receiver_not_ready() { receiver_not_ready_.fetch_add(1, std::memory_order_relaxed); }
  void read_counters(Counters& counters);

 private:
  /// Simulated threads have clocks of their own, and must use the lock in order of time.
  void meet_other_thread() const {
    if (meter_ != nullptr) [[unlikely]]
      meter_->cpu().meet_threads();
  }

  Bootstrap& bootstrap_;
  Vitals& vitals_;
  const Meter* meter_;
  Rank rank_;
  Rank size_;
  std::chrono::steady_clock::time_point epoch_;
  FairLock lock_;
  Events events_;
  std::atomic<std::uint64_t> receiver_not_ready_ = 0;
  std::thread thread_;
  std::chrono::nanoseconds thread_cpu_time_{};  ///< Set as the thread ends.
};

}  // namespace pollab::launch
