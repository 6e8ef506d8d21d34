// A rank's helper threads, the waits for them, and the C++ library's state.
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <iostream>
#include <semaphore>
#include <shared_mutex>
#include <sstream>
#include <thread>

#include "check.h"

namespace {

using namespace std::chrono_literals;
using Duration = std::chrono::nanoseconds;

timespec after(Duration duration, clockid_t clock = CLOCK_REALTIME) {
  timespec time{};
  clock_gettime(clock, &time);
  const long nanoseconds = time.tv_nsec + duration.count();
  return {time.tv_sec + nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
}

/// `wait(duration)` says whether it ended in time, which only `release` allows. Both the main
/// thread and a helper wait in vain, and then `release` comes late, from the other thread.
void check_wait(const std::function<bool(Duration)>& wait, const std::function<void()>& release) {
  const auto wait_in_vain = [&] {
    const double start = MPI_Wtime();
    CHECK(!wait(2ms) && MPI_Wtime() - start >= 0.002);
  };
  wait_in_vain();
  std::thread{wait_in_vain}.join();
  std::jthread late{[&] { std::this_thread::sleep_for(5ms), release(); }};
  CHECK(wait(1000s));
}

void cxx_waits() {
  std::promise<void> promise, other_promise;
  const auto future = promise.get_future(), other_future = other_promise.get_future();
  constexpr auto ready = std::future_status::ready;
  check_wait([&](Duration time) { return future.wait_for(time) == ready; },
             [&] { promise.set_value(); });
  check_wait(
      [&](Duration time) {
        return other_future.wait_until(std::chrono::system_clock::now() + time) == ready;
      },
      [&] { other_promise.set_value(); });

  std::mutex mutex;
  std::condition_variable changed;
  bool released = false;
  check_wait(
      [&](Duration time) {
        std::unique_lock held{mutex};
        return changed.wait_for(held, time, [&] { return released; });
      },
      [&] { std::scoped_lock{mutex}, released = true, changed.notify_all(); });

  std::binary_semaphore semaphore{0};
  check_wait([&](Duration time) { return semaphore.try_acquire_for(time); },
             [&] { semaphore.release(); });
}

/// A third thread holds the lock.
template <class Lock, class Unlock>
void check_lock(Lock lock, Unlock unlock, const std::function<bool(Duration)>& try_lock) {
  std::promise<void> held, wanted;
  std::jthread holder{[&] { lock(), held.set_value(), wanted.get_future().wait(), unlock(); }};
  held.get_future().wait();
  check_wait(try_lock, [&] { wanted.set_value(); });
  unlock();
}

void timed_locks() {
  std::timed_mutex mutex;
  check_lock([&] { mutex.lock(); }, [&] { mutex.unlock(); },
             [&](Duration time) { return mutex.try_lock_for(time); });
  std::shared_timed_mutex shared;
  check_lock([&] { shared.lock(); }, [&] { shared.unlock(); },
             [&](Duration time) {
               return shared.try_lock_until(std::chrono::system_clock::now() + time);
             });
  mtx_t c11;
  mtx_init(&c11, mtx_timed);
  check_lock([&] { mtx_lock(&c11); }, [&] { mtx_unlock(&c11); },
             [&](Duration time) {
               const timespec deadline = after(time);
               return mtx_timedlock(&c11, &deadline) == thrd_success;
             });
}

void posix_waits() {
  static sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  const auto post = [] { sem_post(&semaphore); };
  check_wait(
      [](Duration time) {
        const timespec deadline = after(time);
        return sem_timedwait(&semaphore, &deadline) == 0;
      },
      post);

  pthread_t thread;
  pthread_create(
      &thread, nullptr, [](void* none) { return sem_wait(&semaphore), none; }, nullptr);
  check_wait(
      [&](Duration time) {
        const timespec deadline = after(time);
        return pthread_timedjoin_np(thread, nullptr, &deadline) == 0;
      },
      post);

  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_t changed;
  pthread_cond_init(&changed, &attributes);
  std::mutex mutex;
  bool released = false;
  check_wait(
      [&](Duration time) {
        const std::scoped_lock held{mutex};
        const timespec deadline = after(time, CLOCK_MONOTONIC);
        return released || pthread_cond_timedwait(&changed, mutex.native_handle(), &deadline) == 0;
      },
      [&] { std::scoped_lock{mutex}, released = true, pthread_cond_signal(&changed); });

  int ends[2];
  CHECK(pipe(ends) == 0);
  check_wait(
      [&](Duration time) {
        pollfd watched{.fd = ends[0], .events = POLLIN, .revents = 0};
        return poll(&watched, 1, static_cast<int>(time / 1ms)) == 1;
      },
      [&] { close(ends[1]); });
}

int sleep_until_deadline(void* main_threads_time) {
  const double start = MPI_Wtime();
  const timespec deadline = after(3ms);
  clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, nullptr);
  const double before = *static_cast<double*>(main_threads_time);
  return start >= before && start < before + 100 && MPI_Wtime() - start >= 0.003 ? -7 : 0;
}

void a_helpers_clock() {
  thrd_t thread;
  int result = 0;
  double time = MPI_Wtime();
  CHECK(thrd_create(&thread, sleep_until_deadline, &time) == thrd_success);
  CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

void a_helper_keeps_its_rank() {
  static thread_local int* own_rank = &rank;
  std::atomic<int> rounds = 0;
  std::jthread helper{[&](const std::stop_token& token) {
    for (int is_main = 1, found = -1; !token.stop_requested(); ++rounds) {
      MPI_Is_thread_main(&is_main), MPI_Comm_rank(WORLD, &found), MPI_Wtime();
      CHECK(!is_main && found == rank && *own_rank == rank);
      std::this_thread::sleep_for(20us);
    }
  }};
  for (int enough = 0, found = -1; !enough;) {
    enough = rounds > 50;
    MPI_Allreduce(MPI_IN_PLACE, &enough, 1, MPI_INT, MPI_LAND, WORLD);
    CHECK(MPI_Comm_rank(WORLD, &found) == MPI_SUCCESS && found == rank);
  }
}

void stream_state() {
  std::ostringstream text;
  std::streambuf* const first = std::cout.rdbuf(text.rdbuf());
  std::cout.precision(rank + 1);
  if (rank == 1) std::cout.setstate(std::ios::failbit);
  if (rank == 2) std::set_terminate(std::abort);
  MPI_Barrier(WORLD);
  std::cout << 1.0 / 3;
  CHECK(text.str() == (rank == 1 ? "" : "0." + std::string(rank + 1, '3')));
  CHECK((std::get_terminate() == std::abort) == (rank == 2));
  MPI_Barrier(WORLD);
  std::cout.rdbuf(first);
}

}  // namespace

int main() {
  void (*const cases[])() = {
      cxx_waits,    timed_locks, posix_waits, a_helpers_clock, a_helper_keeps_its_rank,
      stream_state, nullptr};
  return run_cases(cases);
}
