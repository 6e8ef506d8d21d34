#include "pollab/backends/scripted/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "pollab/backends/scripted/fiber.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::scripted {
namespace {

/// Unwinds a thread of a stopped job. It is no std::exception, so that programs do not catch it.
struct Unwind {};

// A thread that loops on `test` or `iprobe` never parks. After a few steps each in which no packet
// moves, the job counts as idle and is treated fairly. After many, it is looked at for a hang.
constexpr std::uint64_t idle_steps_per_thread = 8;
constexpr std::uint64_t review_steps_per_thread = 4000;
/// Enough to sweep several hundred rings, one to a pass.
constexpr std::uint64_t hung_empty_passes = 1000;
/// For a program that waits without ever polling, as on a progress thread that has stopped.
constexpr std::uint64_t most_still_steps = 4'000'000;

}  // namespace

struct Scheduler::Thread {
  Thread(Role own_role, std::function<void()> body) : role(own_role), fiber(std::move(body)) {}

  Role role;
  Fiber fiber;
  const Condition* ready = nullptr;  ///< Set while it is parked.
  Picoseconds deadline = never;
  Picoseconds resumed_at{0};
  /// Since the network's count of actions was `last_actions`.
  std::uint64_t empty_passes = 0;
  std::uint64_t last_actions = 0;
};

Scheduler::Scheduler(Network& network, std::optional<std::uint64_t> timing_seed,
                     std::uint64_t most_steps)
    : network_(network),
      hostile_(timing_seed.has_value()),
      dice_(timing_seed.value_or(0)),
      steps_left_(most_steps) {
  if (!hostile_) return;
  preemption_percent_ = dice_.among({5U, 30U, 80U});
  steps_per_mood_ = dice_.among({5U, 30U, 300U});
  mood_ = dice_.next();
}

Scheduler::~Scheduler() {
  stop();
}

Scheduler::Thread* Scheduler::spawn(Role role, std::function<void()> body) {
  threads_.push_back(std::make_unique<Thread>(role, [this, body = std::move(body)] {
    try {
      unwind_if_stopped();
      body();
    } catch (...) {
      if (!stopped_) failure_ = std::current_exception();
    }
  }));
  return threads_.back().get();
}

bool Scheduler::finished(const Thread* thread) {
  return thread->fiber.finished();
}

void Scheduler::preempt() {
  if (dice_.percent(preemption_percent_)) yield();
  unwind_if_stopped();
}

void Scheduler::yield() {
  if (current_ != nullptr && !stopped_) current_->fiber.suspend();
  unwind_if_stopped();
}

void Scheduler::yield_after_empty_pass() {
  if (current_ != nullptr) ++empty_passes_of(*current_);
  yield();
}

void Scheduler::park(const Condition& ready, Picoseconds deadline) {
  park_unless_stopped(ready, deadline);
  unwind_if_stopped();
}

void Scheduler::park_unless_stopped(const Condition& ready, Picoseconds deadline) {
  if (stopped_) return;
  if (current_ == nullptr) {
    if (run_until(ready, deadline) != StopReason::reached) {
      throw RunError("the script waits for something that will never happen");
    }
    return;
  }
  Thread& thread = *current_;
  thread.ready = &ready;
  thread.deadline = deadline;
  thread.fiber.suspend();
  thread.ready = nullptr;
  thread.deadline = never;
}

Scheduler::StopReason Scheduler::run_until(const Condition& goal, Picoseconds deadline) {
  std::uint64_t still_steps = 0;
  std::uint64_t reviewed_steps = 0;
  Picoseconds reviewed_at = now_;
  while (!goal() && now_ < deadline) {
    if (steps_left_ == 0) return StopReason::livelock;
    --steps_left_;
    const std::uint64_t actions = network_.actions();
    const std::uint64_t busy_threads = runnable_.size() + 1;
    if (!step(deadline, still_steps > idle_steps_per_thread * busy_threads))
      return StopReason::hang;
    if (network_.actions() != actions) {
      still_steps = reviewed_steps = 0;
      reviewed_at = now_;
    } else if (++still_steps - reviewed_steps > review_steps_per_thread * busy_threads) {
      if (still_steps > most_still_steps || !has_work_since(reviewed_at)) return StopReason::hang;
      reviewed_steps = still_steps;
      reviewed_at = now_;
    }
  }
  return StopReason::reached;
}

std::uint64_t& Scheduler::empty_passes_of(Thread& thread) const {
  if (std::exchange(thread.last_actions, network_.actions()) != network_.actions())
    thread.empty_passes = 0;
  return thread.empty_passes;
}

// Steps alone do not tell. A program may compute, or free its requests, for any number of them
// while other threads poll in vain, and each call that takes a contended lock costs several.
bool Scheduler::has_work_since(Picoseconds time) const {
  return std::any_of(threads_.begin(), threads_.end(), [&](const auto& thread) {
    return thread->role == Role::program && thread->resumed_at > time &&
           empty_passes_of(*thread) < hung_empty_passes;
  });
}

void Scheduler::stop() {
  stopped_ = true;
  for (const auto& thread : threads_) {
    if (!finished(thread.get())) resume(*thread);
  }
}

bool Scheduler::step(Picoseconds deadline, bool idle) {
  tick();
  network_.list_deliverable(deliverable_);
  list_runnable();

  // A timer may also fire early, which is how a slow network looks to a rank.
  const bool nothing_ready = deliverable_.empty() && runnable_.empty();
  if (nothing_ready || (idle && deliverable_.empty()) || (hostile_ && dice_.percent(2))) {
    const Picoseconds timer = std::min(deadline, next_deadline());
    if (timer != never) now_ = std::max(now_, timer);
    if (nothing_ready) return timer != never;
  }

  const std::size_t choice = hostile_ ? choose_at_random(idle) : choose_in_turn();
  if (choice < deliverable_.size()) return network_.deliver(deliverable_[choice]);
  resume(*threads_[runnable_[choice - deliverable_.size()]]);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return true;
}

void Scheduler::list_runnable() {
  runnable_.clear();
  for (std::size_t index = 0; index < threads_.size(); ++index) {
    const Thread& thread = *threads_[index];
    if (finished(&thread)) continue;
    if (thread.ready == nullptr || now_ >= thread.deadline || (*thread.ready)()) {
      runnable_.push_back(index);
    }
  }
}

Picoseconds Scheduler::next_deadline() const {
  Picoseconds next = never;
  for (const auto& thread : threads_) next = std::min(next, thread->deadline);
  return next;
}

std::size_t Scheduler::choose_in_turn() {
  if (!deliverable_.empty()) return 0;
  auto next = std::lower_bound(runnable_.begin(), runnable_.end(), next_turn_);
  if (next == runnable_.end()) next = runnable_.begin();
  next_turn_ = *next + 1;
  return static_cast<std::size_t>(next - runnable_.begin());
}

// Even odds would seldom leave one packet in flight while another rank runs far ahead. So for a
// while, each thread and lane has a speed of its own.
std::size_t Scheduler::choose_at_random(bool idle) {
  const std::size_t choices = deliverable_.size() + runnable_.size();
  if (idle) return dice_.below(choices);
  if (dice_.below(steps_per_mood_) == 0) mood_ = dice_.next();

  std::size_t chosen = 0;
  std::uint64_t total_speed = 0;
  for (std::size_t choice = 0; choice < choices; ++choice) {
    std::uint64_t identity = 0;
    if (choice < deliverable_.size()) {
      const Lane& lane = deliverable_[choice];
      identity = (static_cast<std::uint64_t>(lane.from + 1) << 32) +
                 static_cast<std::uint64_t>(lane.to) * 2 + (lane.ordered ? 1 : 0);
    } else {
      identity = runnable_[choice - deliverable_.size()];
    }
    const std::uint64_t speed = Dice(mood_ ^ identity).among({1U, 8U, 64U, 64U});
    total_speed += speed;
    if (dice_.below(total_speed) < speed) chosen = choice;
  }
  return chosen;
}

void Scheduler::resume(Thread& thread) {
  current_ = &thread;
  thread.resumed_at = now_;
  thread.fiber.resume();
  current_ = nullptr;
}

void Scheduler::unwind_if_stopped() const {
  if (stopped_ && current_ != nullptr) throw Unwind{};
}

}  // namespace pollab::scripted
