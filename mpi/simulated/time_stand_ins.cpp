// Clocks, sleeps and yields, in simulated time.
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/times.h>
#include <threads.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "pollab/mpi/simulated/stand_in_table.hpp"

namespace pollab::mpi {
namespace {

using std::chrono::duration_cast;
using std::chrono::microseconds;
using std::chrono::nanoseconds;
using std::chrono::seconds;

/// Every run starts on 1 January 2000, so that one which seeds from the time repeats.
constexpr seconds calendar_start{946'684'800};

// Clocks.

nanoseconds read_time(RankHost& rank, clockid_t clock) {
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
    return duration_cast<nanoseconds>(rank.cpu_time());
  const bool is_calendar =
      clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  return duration_cast<nanoseconds>(rank.now()) + (is_calendar ? calendar_start : seconds{0});
}

timeval as_timeval(nanoseconds time) {
  return {time / seconds{1}, time % seconds{1} / microseconds{1}};
}

int get_clock(RankHost& rank, clockid_t clock, timespec* reading) {
  const nanoseconds time = read_time(rank, clock);
  *reading = {time / seconds{1}, (time % seconds{1}).count()};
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

/// The fabric refuses what passes the end of simulated time, but a longer sleep would overflow
/// first.
void sleep_for(RankHost& rank, std::chrono::duration<double> duration) {
  if (duration > std::chrono::days{30}) rank.abort(1, "it sleeps for more than 30 days");
  if (duration.count() > 0) rank.sleep(std::chrono::round<Picoseconds>(duration));
}

int sleep_on_clock(RankHost& rank, clockid_t clock, int flags, const timespec* time,
                   timespec* /*left*/) {
  if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= std::nano::den) return EINVAL;
  const nanoseconds start = (flags & TIMER_ABSTIME) != 0 ? read_time(rank, clock) : nanoseconds{0};
  const std::chrono::duration<double> whole = seconds{time->tv_sec} - duration_cast<seconds>(start);
  sleep_for(rank, whole + (nanoseconds{time->tv_nsec} - start % seconds{1}));
  return 0;
}

int sleep_nanoseconds(RankHost& rank, const timespec* duration, timespec* left) {
  const int error = sleep_on_clock(rank, CLOCK_MONOTONIC, 0, duration, left);
  if (error != 0) errno = error;
  return error != 0 ? -1 : 0;
}

template <class Result, class Unit>
Result sleep_units(RankHost& rank, unsigned count) {
  sleep_for(rank, Unit{count});
  return 0;
}

int sleep_thread(RankHost& rank, const timespec* duration, timespec* left) {
  constexpr int failed = -2;  // -1 would mean a signal.
  return sleep_nanoseconds(rank, duration, left) == 0 ? 0 : failed;
}

// With no descriptors to watch, these two are old ways to sleep.

int sleep_or_select(RankHost& rank, int count, fd_set* reading, fd_set* writing, fd_set* failing,
                    timeval* timeout) {
  const bool watches =
      count != 0 && (reading != nullptr || writing != nullptr || failing != nullptr);
  if (watches || timeout == nullptr) return select(count, reading, writing, failing, timeout);
  sleep_for(rank, std::chrono::duration<double>{timeout->tv_sec} + microseconds{timeout->tv_usec});
  *timeout = {};
  return 0;
}

int sleep_or_poll(RankHost& rank, pollfd* watched, nfds_t count, int timeout_ms) {
  if (count > 0 || timeout_ms < 0) return poll(watched, count, timeout_ms);
  sleep_for(rank, std::chrono::milliseconds{timeout_ms});
  return 0;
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
      {"clock_gettime", timed_stand_in<::clock_gettime, get_clock>()},
      {"timespec_get", timed_stand_in<::timespec_get, get_timespec>()},
      {"gettimeofday", timed_stand_in<::gettimeofday, get_time_of_day>()},
      {"time", timed_stand_in<::time, get_seconds>()},
      {"clock", timed_stand_in<::clock, get_ticks>()},
      {"getrusage", timed_stand_in<::getrusage, get_usage>()},
      {"times", timed_stand_in<::times, get_process_times>()},
      {"_ZNSt6chrono3_V212steady_clock3nowEv",
       timed_stand_in<Steady::now, get_time_point<Steady, CLOCK_MONOTONIC>>()},
      {"_ZNSt6chrono3_V212system_clock3nowEv",
       timed_stand_in<System::now, get_time_point<System, CLOCK_REALTIME>>()},
      {"sleep", timed_stand_in<::sleep, sleep_units<unsigned, seconds>>()},
      {"usleep", timed_stand_in<::usleep, sleep_units<int, microseconds>>()},
      {"nanosleep", timed_stand_in<::nanosleep, sleep_nanoseconds>()},
      {"clock_nanosleep", timed_stand_in<::clock_nanosleep, sleep_on_clock>()},
      {"thrd_sleep", timed_stand_in<::thrd_sleep, sleep_thread>()},
      {"select", timed_stand_in<::select, sleep_or_select>()},
      {"poll", timed_stand_in<::poll, sleep_or_poll>()},
      {"sched_yield", timed_stand_in<::sched_yield, yield_core<int>>()},
      {"thrd_yield", timed_stand_in<::thrd_yield, yield_core<void>>()},
  };
}

}  // namespace pollab::mpi
