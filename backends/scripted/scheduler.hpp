// Decides what happens next in a scripted job: a thread runs, a post arrives, or time passes.
// Threads are fibers, so one thing happens at a time and a seed repeats the whole run.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "pollab/backends/scripted/dice.hpp"
#include "pollab/backends/scripted/network.hpp"

namespace pollab::scripted {

class Scheduler {
 public:
  struct Thread;
  using Condition = std::function<bool()>;
  enum class Role : std::uint8_t { program, progress };
  enum class StopReason : std::uint8_t { reached, hang, livelock };

  Scheduler(Network& network, std::optional<std::uint64_t> timing_seed, std::uint64_t most_steps);
  ~Scheduler();

  [[nodiscard]] Picoseconds now() const { return now_; }
  /// Every polling pass and every step takes one tick.
  void tick() { now_ += std::chrono::nanoseconds{100}; }

  Thread* spawn(Role role, std::function<void()> body);
  [[nodiscard]] static bool finished(const Thread* thread);
  /// Null when the caller is the script itself.
  [[nodiscard]] Thread* current() const { return current_; }

  // For threads. After `stop`, all but `park_unless_stopped` throw, to unwind the caller.
  /// Under hostile timing, perhaps lets other things happen first.
  void preempt();
  /// Lets other things happen first. A program that does little else has hung.
  void yield_after_empty_pass();
  /// Waits for `ready` or the deadline. The script may call this too: the job then runs meanwhile,
  /// and a hang throws RunError.
  void park(const Condition& ready, Picoseconds deadline = never);
  void park_unless_stopped(const Condition& ready, Picoseconds deadline = never);

  // For the script.
  /// Takes steps until `goal` or the deadline. Rethrows whatever a thread throws.
  StopReason run_until(const Condition& goal, Picoseconds deadline = never);
  /// Unwinds the threads that have not finished.
  void stop();

 private:
  void yield();
  std::uint64_t& empty_passes_of(Thread& thread) const;
  [[nodiscard]] bool has_work_since(Picoseconds time) const;
  bool step(Picoseconds deadline, bool idle);
  void list_runnable();
  [[nodiscard]] Picoseconds next_deadline() const;
  [[nodiscard]] std::size_t choose_in_turn();
  [[nodiscard]] std::size_t choose_at_random(bool idle);
  void resume(Thread& thread);
  void unwind_if_stopped() const;

  Network& network_;
  bool hostile_;
  Dice dice_;
  std::uint32_t preemption_percent_ = 0;
  std::uint32_t steps_per_mood_ = 1;
  std::uint64_t mood_ = 0;  ///< Seeds the weights that make some threads and lanes slow.
  std::uint64_t steps_left_;

  Picoseconds now_{0};
  std::vector<std::unique_ptr<Thread>> threads_;
  Thread* current_ = nullptr;
  std::size_t next_turn_ = 0;
  std::exception_ptr failure_;
  bool stopped_ = false;

  // What the current step chooses from, numbered lanes first.
  std::vector<Lane> deliverable_;
  std::vector<std::size_t> runnable_;
};

}  // namespace pollab::scripted
