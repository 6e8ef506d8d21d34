#include "pollab/backends/device/rank/clocks.hpp"

#include <cerrno>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/next_definition.hpp"
#include "pollab/backends/device/rank/polling.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/signals.hpp"

namespace pollab::device::rank {
namespace {

using std::chrono::seconds;

constexpr seconds longest_duration = std::chrono::days{40};

bool is_calendar(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
}

/// What the clock shows when the job starts. Libraries take a time near zero for "not yet set".
std::time_t first_second(clockid_t clock) {
  return is_calendar(clock) ? 1'700'000'000 : 1000;
}

timespec timespec_of(Picoseconds duration) {
  return {duration / seconds{1}, duration % seconds{1} / std::chrono::nanoseconds{1}};
}

int read_for_program(clockid_t clock, timespec* time, const void* place) {
  if (this_thread == nullptr) return POLLAB_NEXT_DEFINITION(clock_gettime)(clock, time);
  const Call call;
  return static_cast<int>(read_clock(clock, *time, place));
}

timespec calendar_time(const void* place) {
  timespec time{};
  read_for_program(CLOCK_REALTIME, &time, place);
  return time;
}

}  // namespace

Picoseconds duration_of(const timespec& time) {
  if (time.tv_sec > longest_duration.count()) return never;
  if (time.tv_sec < 0) return Picoseconds{0};
  return seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

Picoseconds duration_of(const timeval& time) {
  return duration_of(
      timespec{time.tv_sec + time.tv_usec / 1'000'000, time.tv_usec % 1'000'000 * 1000});
}

timeval timeval_of(Picoseconds duration) {
  const timespec time = timespec_of(duration);
  return {time.tv_sec, time.tv_nsec / 1000};
}

Picoseconds deadline_after(Picoseconds duration) {
  return duration == never ? never : this_thread->clock + duration;
}

Picoseconds deadline_at(clockid_t clock, const timespec& time) {
  return duration_of(timespec{time.tv_sec - first_second(clock), time.tv_nsec});
}

void sleep_in(const Wait& wait, Picoseconds deadline) {
  end_idle_loop();
  block(wait, deadline);
  spend(sim::Activity::waking, channel().setup.costs.wakeup);
  catch_up();
}

long read_clock(clockid_t clock, timespec& time, const void* place) {
  spend(present_activity(*this_thread), channel().setup.costs.clock_read);
  note_clock_read(place);
  // A negative clock is the CPU time of a given thread or process.
  if (clock == CLOCK_THREAD_CPUTIME_ID || clock < 0) {
    time = timespec_of(this_thread->cpu_time);
  } else if (clock == CLOCK_PROCESS_CPUTIME_ID) {
    time = timespec_of(channel().totals.cpu_time);
  } else {
    time = timespec_of(this_thread->clock);
    time.tv_sec += first_second(clock);
  }
  return 0;
}

long sleep_until(Picoseconds deadline, timespec* left) {
  Thread& self = *this_thread;
  if (deadline != never && deadline > self.clock) note_busy(self, deadline - self.clock);
  while (self.clock < deadline) {
    if (has_signal(self)) {
      if (left != nullptr) *left = timespec_of(deadline - self.clock);
      return -EINTR;
    }
    sleep_in({}, deadline);
  }
  return 0;
}

}  // namespace pollab::device::rank

// The C library reads clocks without a system call.
using namespace pollab::device::rank;

POLLAB_STAND_IN int clock_gettime(clockid_t clock, timespec* time) noexcept {
  return read_for_program(clock, time, __builtin_return_address(0));
}

POLLAB_STAND_IN int gettimeofday(timeval* time, void* zone) noexcept {
  const timespec now = calendar_time(__builtin_return_address(0));
  // It is declared never to be null, but the kernel allows that.
  if (timeval* volatile wanted = time; wanted != nullptr) *time = {now.tv_sec, now.tv_nsec / 1000};
  if (zone != nullptr) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

POLLAB_STAND_IN std::time_t time(std::time_t* result) noexcept {
  const std::time_t now = calendar_time(__builtin_return_address(0)).tv_sec;
  if (result != nullptr) *result = now;
  return now;
}

POLLAB_STAND_IN int timespec_get(timespec* time, int base) noexcept {
  if (base != TIME_UTC) return 0;
  *time = calendar_time(__builtin_return_address(0));
  return base;
}
