#include "pollab/launch/vitals.hpp"

#include <pthread.h>

#include <algorithm>
#include <cassert>

#include "pollab/launch/system.hpp"

namespace pollab::launch {

TimeSplit::TimeSplit() {
  pthread_getcpuclockid(pthread_self(), &cpu_clock_);
  settled_wall_ = read_clock(CLOCK_MONOTONIC);
  settled_cpu_ = read_clock(cpu_clock_);
}

void TimeSplit::sample(TimeUse use) {
  const std::lock_guard lock{mutex_};
  if (use < TimeUse::sleeping) last_awake_ = use;
  settle(last_awake_);
}

void TimeSplit::close_interval() {
  const std::lock_guard lock{mutex_};
  settle(last_awake_);
}

void TimeSplit::credit(TimeUse use) {
  const std::lock_guard lock{mutex_};
  settle(use);
}

void TimeSplit::settle(TimeUse awake_use) {
  const std::chrono::nanoseconds cpu = read_clock(cpu_clock_);
  const std::chrono::nanoseconds wall = read_clock(CLOCK_MONOTONIC);
  assert(wall >= settled_wall_);
  // The two clocks are not read at one instant, so CPU time can seem to run ahead.
  const auto awake = std::clamp(cpu - settled_cpu_, {}, wall - settled_wall_);
  totals_[static_cast<std::size_t>(awake_use)] += awake;
  totals_[static_cast<std::size_t>(TimeUse::sleeping)] += wall - settled_wall_ - awake;
  settled_cpu_ += awake;
  settled_wall_ = wall;
}

void TimeSplit::read(Counters& counters) {
  const std::lock_guard lock{mutex_};
  settle(last_awake_);
  const auto total = [this](TimeUse use) {
    return static_cast<std::uint64_t>(totals_[static_cast<std::size_t>(use)].count());
  };
  counters.polling_ps = total(TimeUse::polling);
  counters.matching_ps = total(TimeUse::matching);
  counters.copying_ps = total(TimeUse::copying);
  counters.posting_ps = total(TimeUse::posting);
  counters.computing_ps = total(TimeUse::computing);
  counters.sleeping_ps = total(TimeUse::sleeping);
  counters.cpu_busy_ps = counters.polling_ps + counters.matching_ps + counters.copying_ps +
                         counters.posting_ps + counters.computing_ps;
}

}  // namespace pollab::launch
