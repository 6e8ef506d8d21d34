// Waits for a thread, a descriptor or a signal that give up after a while.
//
// What they wait for happens in host time, so each really waits for as long as its simulated
// deadline is away. If it then gives up, simulated time moves on to that deadline.
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <tuple>

#include "pollab/mpi/simulated/stand_ins/program_time.hpp"
#include "pollab/mpi/simulated/stand_ins/table.hpp"

namespace pollab::mpi {
namespace {

using std::chrono::nanoseconds;

// The ways in which a function says that it has given up.
bool returns_timed_out(long result) {
  return result == ETIMEDOUT;
}
bool returns_c11_timed_out(long result) {
  return result == thrd_timedout;
}
bool sets_timed_out(long result) {
  return result == -1 && errno == ETIMEDOUT;
}
bool sets_try_again(long result) {
  return result == -1 && errno == EAGAIN;
}
bool finds_none_ready(long result) {
  return result == 0;
}

/// `attempt(duration)` waits for at most that long in host time. If nothing in the host could end
/// the wait, it is only a sleep, during which another rank might.
template <auto gave_up, class Attempt>
auto wait_for(RankHost& rank, nanoseconds timeout, bool host_may_end_it, const Attempt& attempt) {
  if (calling_helper != nullptr || timeout <= nanoseconds{0}) return attempt(timeout);
  decltype(attempt(timeout)) result{};
  rank.wait_in_host([&] {
    result = attempt(host_may_end_it ? timeout : nanoseconds{0});
    return !gave_up(result);
  });
  if (!gave_up(result)) return result;
  const int error_number = errno;
  for (nanoseconds rest = timeout; rest > nanoseconds{0};) rest = sleep_for(rank, rest);
  errno = error_number;
  return host_may_end_it ? result : attempt(nanoseconds{0});
}

/// `attempt(deadline)` takes a deadline on the host's clock of the same name.
template <auto gave_up, class Attempt>
auto wait_until(RankHost& rank, clockid_t clock, const timespec* deadline, const Attempt& attempt) {
  if (deadline == nullptr || !has_valid_fraction(*deadline)) return attempt(deadline);
  return wait_for<gave_up>(rank, time_until(rank, clock, *deadline), rank.has_started_threads,
                           [&](nanoseconds duration) {
                             const timespec real = as_timespec(read_host_time(clock) + duration);
                             return attempt(&real);
                           });
}

/// For a function whose last argument is a deadline.
template <auto Real, auto gave_up, class Signature = decltype(Real)>
struct UntilDeadline;

template <auto Real, auto gave_up, class Result, class... Arguments, bool never_throws>
struct UntilDeadline<Real, gave_up, Result (*)(Arguments...) noexcept(never_throws)> {
  static Result call(RankHost& rank, Arguments... arguments) {
    std::tuple all{arguments...};
    const timespec*& deadline = std::get<sizeof...(Arguments) - 1>(all);
    const clockid_t clock = deadline != nullptr ? clock_of(*deadline) : CLOCK_REALTIME;
    const timespec* const simulated = deadline;
    return wait_until<gave_up>(rank, clock, simulated, [&](const timespec* real) {
      deadline = real;
      return std::apply(Real, all);
    });
  }
};

template <auto Real, auto gave_up>
void* until_deadline() {
  return stand_in_on_any_thread<Real, UntilDeadline<Real, gave_up>::call>();
}

// Futexes, which C++'s futures, semaphores and latches use.

long wait_on_futex(RankHost& rank, long word, long operation, long expected,
                   const timespec* deadline, long bits) {
  const clockid_t clock =
      (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  return wait_until<sets_timed_out>(rank, clock, deadline, [&](const timespec* real) {
    return syscall(SYS_futex, word, operation, expected, real, nullptr, bits);
  });
}

long make_system_call(long number, long a, long b, long c, long d, long e, long f) {
  RankHost* const rank = calling_rank;
  if (number != SYS_futex || (b & FUTEX_CMD_MASK & 0xff) != FUTEX_WAIT_BITSET || rank == nullptr ||
      RankHost::is_forked_child())
    return syscall(number, a, b, c, d, e, f);
  const CallingAs simulator{nullptr};
  return wait_on_futex(*rank, a, b, c, reinterpret_cast<const timespec*>(d), f);
}

/// The C++ library's own reads the host's clock. Says whether the wait ended in time.
template <int clock_flag>
bool wait_for_future(void* /*object*/, unsigned* word, unsigned expected, bool has_deadline,
                     std::chrono::seconds whole, nanoseconds fraction) {
  if (has_deadline && whole.count() < 0) return false;
  const timespec deadline{whole.count(), fraction.count()};
  return !sets_timed_out(make_system_call(
      SYS_futex, reinterpret_cast<long>(word), FUTEX_WAIT_BITSET | clock_flag, expected,
      has_deadline ? reinterpret_cast<long>(&deadline) : 0, 0, FUTEX_BITSET_MATCH_ANY));
}

// Descriptors and signals. With no descriptors to watch, these are old ways to sleep.

int poll_with_mask(RankHost& rank, pollfd* watched, nfds_t count, const timespec* timeout,
                   const sigset_t* mask) {
  if (timeout == nullptr) return ppoll(watched, count, timeout, mask);
  return wait_for<finds_none_ready>(rank, as_duration(*timeout), count > 0, [&](nanoseconds real) {
    const timespec duration = as_timespec(real);
    return ppoll(watched, count, &duration, mask);
  });
}

int poll_descriptors(RankHost& rank, pollfd* watched, nfds_t count, int timeout_ms) {
  const timespec timeout = as_timespec(std::chrono::milliseconds{timeout_ms});
  return poll_with_mask(rank, watched, count, timeout_ms >= 0 ? &timeout : nullptr, nullptr);
}

int select_with_mask(RankHost& rank, int count, fd_set* reading, fd_set* writing, fd_set* failing,
                     const timespec* timeout, const sigset_t* mask) {
  if (timeout == nullptr) return pselect(count, reading, writing, failing, timeout, mask);
  const bool watches =
      count != 0 && (reading != nullptr || writing != nullptr || failing != nullptr);
  return wait_for<finds_none_ready>(rank, as_duration(*timeout), watches, [&](nanoseconds real) {
    const timespec duration = as_timespec(real);
    return pselect(count, reading, writing, failing, &duration, mask);
  });
}

int select_descriptors(RankHost& rank, int count, fd_set* reading, fd_set* writing, fd_set* failing,
                       timeval* timeout) {
  if (timeout == nullptr) return select(count, reading, writing, failing, timeout);
  const timespec duration = as_timespec(as_duration(*timeout));
  const int ready = select_with_mask(rank, count, reading, writing, failing, &duration, nullptr);
  if (ready == 0) *timeout = {};
  return ready;
}

int wait_for_events(RankHost& rank, int set, epoll_event* events, int most, int timeout_ms) {
  using std::chrono::milliseconds;
  return wait_for<finds_none_ready>(rank, milliseconds{timeout_ms}, true, [&](nanoseconds real) {
    return epoll_wait(set, events, most, static_cast<int>(real / milliseconds{1}));
  });
}

int wait_for_signal(RankHost& rank, const sigset_t* signals, siginfo_t* found,
                    const timespec* timeout) {
  if (timeout == nullptr) return sigwaitinfo(signals, found);
  return wait_for<sets_try_again>(rank, as_duration(*timeout), true, [&](nanoseconds real) {
    const timespec duration = as_timespec(real);
    return sigtimedwait(signals, found, &duration);
  });
}

}  // namespace

StandInTable timed_wait_stand_ins() {
  constexpr auto posix = returns_timed_out;
  return {
      {"pthread_cond_timedwait", until_deadline<::pthread_cond_timedwait, posix>()},
      {"pthread_cond_clockwait", until_deadline<::pthread_cond_clockwait, posix>()},
      {"pthread_mutex_timedlock", until_deadline<::pthread_mutex_timedlock, posix>()},
      {"pthread_mutex_clocklock", until_deadline<::pthread_mutex_clocklock, posix>()},
      {"pthread_rwlock_timedrdlock", until_deadline<::pthread_rwlock_timedrdlock, posix>()},
      {"pthread_rwlock_clockrdlock", until_deadline<::pthread_rwlock_clockrdlock, posix>()},
      {"pthread_rwlock_timedwrlock", until_deadline<::pthread_rwlock_timedwrlock, posix>()},
      {"pthread_rwlock_clockwrlock", until_deadline<::pthread_rwlock_clockwrlock, posix>()},
      {"pthread_timedjoin_np", until_deadline<::pthread_timedjoin_np, posix>()},
      {"pthread_clockjoin_np", until_deadline<::pthread_clockjoin_np, posix>()},
      {"cnd_timedwait", until_deadline<::cnd_timedwait, returns_c11_timed_out>()},
      {"mtx_timedlock", until_deadline<::mtx_timedlock, returns_c11_timed_out>()},
      {"sem_timedwait", until_deadline<::sem_timedwait, sets_timed_out>()},
      {"sem_clockwait", until_deadline<::sem_clockwait, sets_timed_out>()},
      {"mq_timedsend", until_deadline<::mq_timedsend, sets_timed_out>()},
      {"mq_timedreceive", until_deadline<::mq_timedreceive, sets_timed_out>()},
      {"syscall", address_of(make_system_call)},
      {"_ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_untilEPjjbNSt6chrono8durationIlSt5ratio"
       "ILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE",
       address_of(wait_for_future<FUTEX_CLOCK_REALTIME>)},
      {"_ZNSt28__atomic_futex_unsigned_base26_M_futex_wait_until_steadyEPjjbNSt6chrono8durationIlSt"
       "5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE",
       address_of(wait_for_future<0>)},
      {"poll", stand_in_unless_forked<::poll, poll_descriptors>()},
      {"ppoll", stand_in_unless_forked<::ppoll, poll_with_mask>()},
      {"select", stand_in_unless_forked<::select, select_descriptors>()},
      {"pselect", stand_in_unless_forked<::pselect, select_with_mask>()},
      {"epoll_wait", stand_in_unless_forked<::epoll_wait, wait_for_events>()},
      {"sigtimedwait", stand_in_unless_forked<::sigtimedwait, wait_for_signal>()},
  };
}

}  // namespace pollab::mpi
