#include "pollab/launch/host.hpp"

#include <pthread.h>
#include <sched.h>

#include "pollab/launch/system.hpp"

namespace pollab::launch {

Host::Host(Bootstrap& bootstrap)
    : bootstrap_(bootstrap),
      vitals_(bootstrap.vitals()),
      rank_(bootstrap.rank()),
      size_(bootstrap.size()),
      crowded_(bootstrap.crowded()),
      epoch_(bootstrap.epoch()),
      lock_(!crowded_) {}

void Host::compute(Picoseconds cpu_time) {
  // The thread's CPU clock takes a system call to read, which would swamp shorter work.
  constexpr Picoseconds shortest_metered = std::chrono::microseconds{50};
  const auto spin_for = [this](Picoseconds duration) {
    for (const Picoseconds end = now() + duration; now() < end;) {
    }
  };

  if (cpu_time < shortest_metered) {
    note(TimeUse::computing);
    return spin_for(cpu_time);
  }
  const Picoseconds end = read_clock(CLOCK_THREAD_CPUTIME_ID) + cpu_time;
  vitals_.time_split.close_interval();
  note(TimeUse::computing);
  for (Picoseconds left = cpu_time; left.count() > 0;
       left = end - read_clock(CLOCK_THREAD_CPUTIME_ID))
    spin_for(left);
  vitals_.time_split.credit(TimeUse::computing);
}

void Host::sleep(Picoseconds duration) {
  note(TimeUse::sleeping);
  std::this_thread::sleep_for(std::chrono::ceil<std::chrono::nanoseconds>(duration));
  note(TimeUse::computing);
}

void Host::start_thread(std::function<void()> body) {
  thread_ = std::thread{[this, body = std::move(body)] {
    on_progress_thread = true;
    bootstrap_.pin_progress_thread();
    try {
      body();
    } catch (const std::exception& error) {
      bootstrap_.fail(error);
    }
    thread_cpu_time_ = read_clock(CLOCK_THREAD_CPUTIME_ID);
  }};
}

void Host::join_thread() {
  thread_.join();
}

void Host::lock() {
  lock_.lock([this] {
    note(TimeUse::waiting);
    doze_->raise();
  });
  note(TimeUse::computing);
}

void Host::read_counters(Counters& counters) {
  counters.ring_probes = tally_.ring_probes;
  counters.empty_ring_probes = tally_.empty_ring_probes;
  counters.doorbell_probes = tally_.doorbell_probes;
  counters.completion_polls = tally_.completion_polls;
  counters.receiver_not_ready = receiver_not_ready_.load(std::memory_order_relaxed);
  counters.interrupts = interrupts_.load(std::memory_order_relaxed);
  vitals_.time_split.read(counters);

  clockid_t thread_clock{};
  const bool running =
      thread_.joinable() && pthread_getcpuclockid(thread_.native_handle(), &thread_clock) == 0;
  const Picoseconds thread_time = running ? read_clock(thread_clock) : thread_cpu_time_;
  counters.cpu_busy_ps += static_cast<std::uint64_t>(thread_time.count());
}

void Host::pause(const PollLimit& limit) {
  if (limit.pause == PollLimit::Pause::yield) {
    sched_yield();
    return;
  }
  note(TimeUse::waiting);
  std::this_thread::sleep_for(std::chrono::ceil<std::chrono::nanoseconds>(limit.sleep_interval));
  note(TimeUse::polling);
}

// Yielding would do among ranks alone, but it gives any other busy program a whole time slice for
// each message. A sleeper is let back on the core as soon as it is woken.
void Host::give_way(const Schedule& schedule, const PollLimit& limit) {
  constexpr Picoseconds spin_time = std::chrono::microseconds{10};
  constexpr Picoseconds shortest_doze = std::chrono::microseconds{50};
  constexpr Picoseconds longest_doze = std::chrono::milliseconds{4};
  constexpr std::uint64_t tests_between_dozes = 32;

  if (idleness_.passes++ == 0) idleness_ = {.passes = 1, .since = now()};
  // A caller that only tests may have other work to go back to.
  const bool testing = limit.passes != PollLimit::unlimited;
  if (idleness_.doze_at_pass == 0) {
    if (now() - idleness_.since < spin_time) return;
    idleness_.ticket = doze_->arm();
    idleness_.doze_at_pass =
        idleness_.passes + schedule.passes_to_cover() + (testing ? tests_between_dozes : 0);
  }
  if (idleness_.passes < idleness_.doze_at_pass) return;

  // A device wakes nobody, so the doze is kept short beside the wait so far.
  const Picoseconds doze =
      testing ? shortest_doze
              : std::clamp((now() - idleness_.since) / 4, shortest_doze, longest_doze);
  if (limit.until_lock_wanted && lock_.wanted()) return;
  note(TimeUse::waiting);
  doze_->wait(idleness_.ticket, std::min(doze, time_until(limit.deadline)));
  note(TimeUse::polling);
  idleness_.doze_at_pass = 0;
}

}  // namespace pollab::launch
