// Clocks, sleeps and yields, in simulated time.
#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <threads.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <thread>

#include "pollab/mpi/simulated/stand_ins/program_time.hpp"
#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {
namespace {

using std::chrono::microseconds;
using std::chrono::nanoseconds;
using std::chrono::seconds;

// Clocks.

int get_clock(RankHost& rank, clockid_t clock, timespec* reading) {
  *reading = as_timespec(read_time(rank, clock));
  return 0;
}

int get_timespec(RankHost& rank, timespec* reading, int base) {
  get_clock(rank, CLOCK_REALTIME, reading);
  return base;
}

int get_time_of_day(RankHost& rank, timeval* reading, void* /*zone*/) {
  if (reading != nullptr) *reading = as_timeval(read_time(rank, CLOCK_REALTIME));
  return 0;
}

int get_milliseconds(timeb* reading) {
  timespec time{};
  StandIn<::clock_gettime, get_clock, Serves{.helpers = true}>::call(CLOCK_REALTIME, &time);
  *reading = {.time = time.tv_sec,
              .millitm = static_cast<unsigned short>(time.tv_nsec / 1'000'000)};
  return 0;
}

std::time_t get_seconds(RankHost& rank, std::time_t* copy) {
  const std::time_t time = read_time(rank, CLOCK_REALTIME) / seconds{1};
  if (copy != nullptr) *copy = time;
  return time;
}

std::clock_t get_ticks(RankHost& rank) {
  static_assert(CLOCKS_PER_SEC == std::micro::den);
  return rank.cpu_time() / microseconds{1};
}

int get_usage(RankHost& rank, __rusage_who_t who, rusage* usage) {
  const int result = getrusage(who, usage);
  if (result != 0 || who == RUSAGE_CHILDREN) return result;
  usage->ru_utime = as_timeval(read_time(rank, CLOCK_PROCESS_CPUTIME_ID));
  usage->ru_stime = {};
  return 0;
}

std::clock_t get_process_times(RankHost& rank, tms* used) {
  const nanoseconds tick = nanoseconds{seconds{1}} / sysconf(_SC_CLK_TCK);
  if (used != nullptr) *used = {.tms_utime = rank.cpu_time() / tick};
  return rank.now() / tick;
}

template <class Clock, clockid_t clock>
typename Clock::time_point get_time_point(RankHost& rank) {
  return typename Clock::time_point{read_time(rank, clock)};
}

// Sleeps.

/// Helpers work in host time, so a loop that sleeps until one is done has to give them that time.
nanoseconds sleep_beside_helpers(RankHost& rank, nanoseconds duration) {
  if (calling_helper != nullptr || rank.live_helpers == 0) return sleep_for(rank, duration);
  constexpr nanoseconds slice = std::chrono::milliseconds{10};
  nanoseconds real = duration;
  if (const Picoseconds due = rank.alarm().due; due != never)
    real = std::min(real, duration_cast<nanoseconds>(due - rank.now()));
  rank.wait_in_host([&] {
    for (; real > nanoseconds{0} && rank.live_helpers > 0; real -= slice)
      std::this_thread::sleep_for(std::min(real, slice));
    return false;
  });
  return sleep_for(rank, duration);
}

int sleep_on_clock(RankHost& rank, clockid_t clock, int flags, const timespec* time,
                   timespec* left) {
  if (time->tv_sec < 0 || !has_valid_fraction(*time)) return EINVAL;
  const bool is_absolute = (flags & TIMER_ABSTIME) != 0;
  const nanoseconds rest =
      sleep_beside_helpers(rank, is_absolute ? time_until(rank, clock, *time) : as_duration(*time));
  if (rest == nanoseconds{0}) return 0;
  if (left != nullptr && !is_absolute) *left = as_timespec(rest);
  return EINTR;
}

int sleep_nanoseconds(RankHost& rank, const timespec* duration, timespec* left) {
  const int error = sleep_on_clock(rank, CLOCK_MONOTONIC, 0, duration, left);
  if (error != 0) errno = error;
  return error != 0 ? -1 : 0;
}

unsigned sleep_seconds(RankHost& rank, unsigned count) {
  return static_cast<unsigned>(sleep_beside_helpers(rank, seconds{count}) / seconds{1});
}

int sleep_microseconds(RankHost& rank, unsigned count) {
  const timespec duration = as_timespec(microseconds{count});
  return sleep_nanoseconds(rank, &duration, nullptr);
}

int sleep_thread(RankHost& rank, const timespec* duration, timespec* left) {
  constexpr int interrupted = -1;
  constexpr int failed = -2;
  const int error = sleep_on_clock(rank, CLOCK_MONOTONIC, 0, duration, left);
  if (error == 0) return 0;
  return error == EINTR ? interrupted : failed;
}

template <class Result>
Result yield_core(RankHost& rank) {
  rank.yield();
  return Result();
}

}  // namespace

StandInTable time_stand_ins() {
  using Steady = std::chrono::steady_clock;
  using System = std::chrono::system_clock;
  return {
      {"clock_gettime", stand_in_on_any_thread<::clock_gettime, get_clock>()},
      {"timespec_get", stand_in_on_any_thread<::timespec_get, get_timespec>()},
      {"gettimeofday", stand_in_on_any_thread<::gettimeofday, get_time_of_day>()},
      {"ftime", address_of(get_milliseconds)},
      {"time", stand_in_on_any_thread<::time, get_seconds>()},
      {"clock", stand_in_unless_forked<::clock, get_ticks>()},
      {"getrusage", stand_in_unless_forked<::getrusage, get_usage>()},
      {"times", stand_in_unless_forked<::times, get_process_times>()},
      {"_ZNSt6chrono3_V212steady_clock3nowEv",
       stand_in_on_any_thread<Steady::now, get_time_point<Steady, CLOCK_MONOTONIC>>()},
      {"_ZNSt6chrono3_V212system_clock3nowEv",
       stand_in_on_any_thread<System::now, get_time_point<System, CLOCK_REALTIME>>()},
      {"sleep", stand_in_unless_forked<::sleep, sleep_seconds>()},
      {"usleep", stand_in_unless_forked<::usleep, sleep_microseconds>()},
      {"nanosleep", stand_in_unless_forked<::nanosleep, sleep_nanoseconds>()},
      {"clock_nanosleep", stand_in_on_any_thread<::clock_nanosleep, sleep_on_clock>()},
      {"thrd_sleep", stand_in_unless_forked<::thrd_sleep, sleep_thread>()},
      {"sched_yield", stand_in_unless_forked<::sched_yield, yield_core<int>>()},
      {"thrd_yield", stand_in_unless_forked<::thrd_yield, yield_core<void>>()},
  };
}

}  // namespace pollab::mpi
