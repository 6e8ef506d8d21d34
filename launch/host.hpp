// The half of a real fabric that has nothing to do with its network: the clock, the threads, the
// polling loop and the accounts. A fabric derives from Host, and so meets FabricClock and
// FabricThreads and has `read_counters`.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

#include "pollab/engine/schedule.hpp"
#include "pollab/launch/bootstrap.hpp"
#include "pollab/launch/futex.hpp"
#include "pollab/launch/vitals.hpp"

namespace pollab::launch {

class Host {
 public:
  explicit Host(Bootstrap& bootstrap);

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Rank size() const { return size_; }
  [[nodiscard]] Picoseconds now() const { return std::chrono::steady_clock::now() - epoch_; }
  void charge(Work work, std::size_t /*units*/) { note(time_use_of(work)); }
  void compute(Picoseconds cpu_time);
  void sleep(Picoseconds duration);

  /// An exception that escapes `body` ends the job.
  void start_thread(std::function<void()> body);
  void join_thread();
  void lock();
  void unlock() { lock_.unlock(); }

  void read_counters(Counters& counters);

  /// Says what the calling thread does from now on, such as `posting` at the start of a post and
  /// `waiting` before a sleep in `wait_event`. A hang is noticed only in passes and in `waiting`.
  void note(TimeUse use) {
    if (!on_progress_thread) [[likely]]
      vitals_.time_use.store(use, std::memory_order_release);
  }
  /// The engine is about to return to its caller.
  void resume_application() { note(TimeUse::computing); }

  /// On a crowded machine a spinning rank dozes between passes. Raising `word` ends that early.
  void doze_on(EventWord& word) { doze_ = &word; }
  /// What is left until `deadline`, which may be `never`.
  [[nodiscard]] Picoseconds time_until(Picoseconds deadline) const {
    return deadline == never ? never : std::max(deadline - now(), Picoseconds{0});
  }

  /// Whether the last poll did not have to wait, so that more packets are likely to be there.
  [[nodiscard]] bool is_behind() const { return behind_; }

  /// Fabric::poll, with a prober as `run_pass` describes it. This counts the probes.
  template <class Prober>
  PollResult poll_with(Schedule& schedule, const PollLimit& limit, Prober& prober);

  /// These count a probe or a poll outside a schedule, and pass its answer on.
  bool count_ring_probe(bool found) {
    ++tally_.ring_probes;
    tally_.empty_ring_probes += found ? 0 : 1;
    return note_if_found(found);
  }
  bool count_completion_poll(bool found) {
    ++tally_.completion_polls;
    return note_if_found(found);
  }
  /// These two may be called without the lock.
  void count_interrupt() { interrupts_.fetch_add(1, std::memory_order_relaxed); }
  void count_receiver_not_ready() { receiver_not_ready_.fetch_add(1, std::memory_order_relaxed); }

 private:
  template <class Prober>
  struct CountingProber;

  /// The empty passes since the last hit, on a crowded machine.
  struct Idleness {
    std::uint64_t passes = 0;
    Picoseconds since{0};
    std::uint32_t ticket = 0;
    std::uint64_t doze_at_pass = 0;  ///< Zero until armed.
  };

  static constexpr TimeUse time_use_of(Work work) {
    if (work == Work::request || work == Work::match) return TimeUse::matching;
    if (work == Work::copy) return TimeUse::copying;
    return work == Work::reduce ? TimeUse::computing : TimeUse::polling;
  }

  bool note_if_found(bool found) {
    if (found) {
      vitals_.found_something.store(true, std::memory_order_relaxed);
      idleness_.passes = 0;
    }
    return found;
  }
  void note_empty_pass() {
    if (!on_progress_thread) vitals_.found_nothing.store(true, std::memory_order_relaxed);
    if (vitals_.description_wanted.load(std::memory_order_relaxed)) bootstrap_.describe_wait();
  }
  [[nodiscard]] std::uint64_t effort() const {
    return tally_.ring_probes + tally_.doorbell_probes / 8 + tally_.completion_polls;
  }
  void pause(const PollLimit& limit);
  void give_way(const Schedule& schedule, const PollLimit& limit);

  // The default model would make each access a function call in the MPI library.
  [[gnu::tls_model("initial-exec")]] static inline thread_local bool on_progress_thread = false;

  Bootstrap& bootstrap_;
  Vitals& vitals_;
  Rank rank_;
  Rank size_;
  bool crowded_;
  bool behind_ = false;
  std::chrono::steady_clock::time_point epoch_;
  Counters tally_;
  Idleness idleness_;
  EventWord own_doze_;
  EventWord* doze_ = &own_doze_;
  std::atomic<std::uint64_t> interrupts_ = 0;
  std::atomic<std::uint64_t> receiver_not_ready_ = 0;
  FairLock lock_;
  std::thread thread_;
  std::chrono::nanoseconds thread_cpu_time_{};  ///< Set as the thread ends.
};

template <class Prober>
struct Host::CountingProber {
  std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
    const std::size_t empty = prober.scan(segment, first, count);
    const std::size_t probes = empty < count ? empty + 1 : count;
    if (segment.source == Source::doorbells) {
      tally.doorbell_probes += probes;
    } else {
      tally.ring_probes += probes;
      tally.empty_ring_probes += empty;
    }
    return empty;
  }
  bool poll_completions() {
    ++tally.completion_polls;
    return prober.poll_completions();
  }

  Prober& prober;
  Counters& tally;
};

template <class Prober>
PollResult Host::poll_with(Schedule& schedule, const PollLimit& limit, Prober& prober) {
  // Reading the clock costs more than a short pass, so short passes share one reading.
  constexpr std::uint64_t probes_per_clock_reading = 32;

  note(TimeUse::polling);
  CountingProber<Prober> counting{prober, tally_};
  std::uint64_t clock_due = effort() + probes_per_clock_reading;
  for (std::uint64_t passes = 1;; ++passes) {
    const PollResult result = run_pass(schedule, counting);
    behind_ = passes == 1;
    if (note_if_found(result.found)) return result;

    note_empty_pass();
    if (crowded_ && limit.pause != PollLimit::Pause::sleep) give_way(schedule, limit);
    if (passes >= limit.passes || (limit.until_lock_wanted && lock_.wanted())) return {};
    const bool pauses = limit.pause != PollLimit::Pause::none;
    if (limit.deadline != never && (pauses || crowded_ || effort() >= clock_due)) {
      if (now() >= limit.deadline) return {};
      clock_due = effort() + probes_per_clock_reading;
    }
    if (pauses) pause(limit);
  }
}

}  // namespace pollab::launch
