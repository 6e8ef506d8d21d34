// Simulated time, in the forms that the C library has for it.
#pragma once

#include <sys/time.h>

#include <algorithm>
#include <chrono>
#include <ctime>

#include "pollab/mpi/simulated/rank_host.hpp"

namespace pollab::mpi {

/// Every run starts on 1 January 2000, so that one which seeds from the time repeats.
inline constexpr std::chrono::seconds calendar_start{946'684'800};

[[nodiscard]] inline bool has_valid_fraction(const timespec& time) {
  return time.tv_nsec >= 0 && time.tv_nsec < std::nano::den;
}

/// Programs give the largest time that there is for "never", which would overflow.
[[nodiscard]] inline std::chrono::nanoseconds as_duration(const timespec& time) {
  constexpr std::chrono::seconds longest = std::chrono::years{150};
  return std::clamp(std::chrono::seconds{time.tv_sec}, -longest, longest) +
         std::chrono::nanoseconds{time.tv_nsec};
}

[[nodiscard]] inline std::chrono::nanoseconds as_duration(const timeval& time) {
  return as_duration(timespec{time.tv_sec, 0}) + std::chrono::microseconds{time.tv_usec};
}

[[nodiscard]] inline timespec as_timespec(std::chrono::nanoseconds time) {
  return {time / std::chrono::seconds{1}, (time % std::chrono::seconds{1}).count()};
}

[[nodiscard]] inline timeval as_timeval(std::chrono::nanoseconds time) {
  const timespec parts = as_timespec(time);
  return {parts.tv_sec, parts.tv_nsec / 1000};
}

[[nodiscard]] inline std::chrono::nanoseconds read_host_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return as_duration(time);
}

[[nodiscard]] inline std::chrono::nanoseconds read_time(RankHost& rank, clockid_t clock) {
  using std::chrono::nanoseconds;
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) {
    return calling_helper != nullptr ? read_host_time(CLOCK_THREAD_CPUTIME_ID)
                                     : duration_cast<nanoseconds>(rank.cpu_time());
  }
  const bool is_calendar =
      clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  return duration_cast<nanoseconds>(rank.now()) + (is_calendar ? calendar_start : nanoseconds{0});
}

[[nodiscard]] inline std::chrono::nanoseconds time_until(RankHost& rank, clockid_t clock,
                                                         const timespec& deadline) {
  return std::max(as_duration(deadline) - read_time(rank, clock), std::chrono::nanoseconds{0});
}

/// For a function whose clock was chosen earlier. No simulation runs for 30 years.
[[nodiscard]] inline clockid_t clock_of(const timespec& deadline) {
  return deadline.tv_sec >= calendar_start.count() / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

/// Returns what is left of it, if a signal's handler has cut the sleep short.
inline std::chrono::nanoseconds sleep_for(RankHost& rank, std::chrono::nanoseconds duration) {
  // The fabric refuses what passes the end of simulated time, but this would overflow first.
  if (duration > std::chrono::days{30}) rank.abort(1, "it sleeps for more than 30 days");
  if (duration.count() <= 0) return {};
  return std::chrono::ceil<std::chrono::nanoseconds>(rank.sleep(duration));
}

}  // namespace pollab::mpi
