// A scripted rank's clock, threads and events. It also speaks for the other parts when the engine
// breaks a rule of engine/fabric.hpp.
#pragma once

#include <map>
#include <string_view>

#include "pollab/backends/scripted/conditions.hpp"
#include "pollab/backends/scripted/scheduler.hpp"
#include "pollab/job/job.hpp"

namespace pollab::scripted {

/// What each part of a scripted fabric is made from.
struct FabricSetup {
  Rank rank;
  const JobSpec& spec;
  const Conditions& conditions;
  Network& network;
  Scheduler& scheduler;
};

class Host {
 public:
  explicit Host(const FabricSetup& setup);

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Rank size() const { return size_; }
  [[nodiscard]] Rank node_of(Rank rank) const {
    return conditions_.node_of.at(static_cast<std::size_t>(rank));
  }
  [[nodiscard]] Picoseconds now() const { return scheduler_.now(); }
  void charge(Work work, std::size_t units);
  void compute(Picoseconds cpu_time);
  void sleep(Picoseconds duration);

  EventTicket arm();
  void wait_event(EventTicket ticket, Picoseconds deadline);
  void raise_event() { ++events_; }

  void start_thread(std::function<void()> body);
  void join_thread();
  void lock();
  void unlock() { ++lock_served_; }

  void read_counters(Counters& counters) const;

  // For the other parts.
  /// Throws RunError unless the rule was kept.
  void require(bool rule_kept, std::string_view complaint) const;
  /// Begins a call that the lock guards.
  void enter();
  [[nodiscard]] bool lock_is_wanted() const { return lock_tickets_ - lock_served_ > 1; }
  /// Parks the calling thread between two passes of a poll.
  void await(const Scheduler::Condition& ready, const PollLimit& limit);
  /// An event from the network, which counts as an interrupt if this rank has armed.
  void interrupt();
  void count_receiver_not_ready() { ++counters_.receiver_not_ready; }
  [[nodiscard]] Dice& dice() { return dice_; }

  // For scripts.
  [[nodiscard]] std::uint64_t charged(Work work) { return charged_[work]; }
  [[nodiscard]] std::uint64_t lock_count() const { return lock_tickets_; }
  /// Called as `arm` and `wait_event` begin, to make something happen at the worst moment.
  std::function<void()> before_arm;
  std::function<void()> before_wait;

 private:
  /// Parks the calling thread, and adds the time to `account` if it is the application's.
  void spend(std::uint64_t& account, const Scheduler::Condition& ready, Picoseconds deadline);

  Rank rank_;
  Rank size_;
  const Conditions& conditions_;
  Network& network_;
  Scheduler& scheduler_;
  Dice dice_;

  EventTicket events_ = 0;
  bool armed_ = false;

  Scheduler::Thread* progress_thread_ = nullptr;
  const Scheduler::Thread* lock_holder_ = nullptr;
  std::uint64_t lock_tickets_ = 0;
  std::uint64_t lock_served_ = 0;

  Counters counters_;
  std::map<Work, std::uint64_t> charged_;
};

}  // namespace pollab::scripted
