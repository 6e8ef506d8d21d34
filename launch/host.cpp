#include "pollab/launch/host.hpp"

#include <pthread.h>

#include "pollab/launch/system.hpp"

namespace pollab::launch {

Host::Host(const FabricSetup& setup)
    : bootstrap_(setup.bootstrap),
      vitals_(bootstrap_.vitals()),
      meter_(bootstrap_.meter()),
      rank_(bootstrap_.rank()),
      size_(bootstrap_.size()),
      epoch_(bootstrap_.epoch()),
      lock_(!bootstrap_.crowded(), meter_ != nullptr ? &meter_->cpu() : nullptr),
      events_(vitals_, bootstrap_.crowded()) {}

void Host::compute(Picoseconds cpu_time) {
  if (meter_ != nullptr) {
    meter_->spend(TimeUse::computing, std::max(cpu_time, Picoseconds{0}));
    return;
  }
  // The thread's CPU clock takes a system call to read, which would swamp shorter work.
  constexpr Picoseconds shortest_metered = std::chrono::microseconds{50};
  const auto spin_for = [this](Picoseconds duration) {
    for (const Picoseconds end = now() + duration; now() < end;) bootstrap_.working_set().step();
  };

  if (cpu_time < shortest_metered) {
    vitals_.note(TimeUse::computing);
    return spin_for(cpu_time);
  }
  const Picoseconds end = read_clock(CLOCK_THREAD_CPUTIME_ID) + cpu_time;
  vitals_.time_split.close_interval();
  vitals_.note(TimeUse::computing);
  for (Picoseconds left = cpu_time; left.count() > 0;
       left = end - read_clock(CLOCK_THREAD_CPUTIME_ID))
    spin_for(left);
  vitals_.time_split.credit(TimeUse::computing);
}

void Host::sleep(Picoseconds duration) {
  vitals_.note(TimeUse::sleeping);
  std::this_thread::sleep_for(std::chrono::ceil<std::chrono::nanoseconds>(duration));
  vitals_.note(TimeUse::computing);
}

void Host::start_thread(std::function<void()> body) {
  thread_ = std::thread{[this, body = std::move(body)] {
    Vitals::become_progress_thread();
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
  if (meter_ != nullptr) meter_->charge(meter_->prices().lock, 1);
  meet_other_thread();
  lock_.lock([this] {
    vitals_.note(TimeUse::waiting);
    events_.doze().raise();
  });
  vitals_.note(TimeUse::computing);
}

void Host::read_counters(Counters& counters) {
  counters.receiver_not_ready = receiver_not_ready_.load(std::memory_order_relaxed);
  counters.interrupts = events_.interrupts();
  if (meter_ != nullptr) return meter_->read_times(counters);
  vitals_.time_split.read(counters);

  clockid_t thread_clock{};
  const bool running =
      thread_.joinable() && pthread_getcpuclockid(thread_.native_handle(), &thread_clock) == 0;
  const Picoseconds thread_time = running ? read_clock(thread_clock) : thread_cpu_time_;
  counters.cpu_busy_ps += static_cast<std::uint64_t>(thread_time.count());
}

}  // namespace pollab::launch
