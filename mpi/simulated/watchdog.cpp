#include "pollab/mpi/simulated/watchdog.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>

#include "pollab/mpi/simulated/rank_host.hpp"
#include "pollab/mpi/simulated/warnings.hpp"

namespace pollab::mpi {
namespace {

constexpr std::chrono::milliseconds watchdog_tick{50};
/// engine.stall_timeout may be microseconds, which suits only simulated time.
constexpr Picoseconds least_patience = std::chrono::seconds{1};

bool waits_for_lock(const std::string& thread_id) {
  long call = -1;
  std::ifstream{"/proc/self/task/" + thread_id + "/syscall"} >> call;
  return call == SYS_futex || call == SYS_flock || call == SYS_semop || call == SYS_semtimedop;
}

}  // namespace

Watchdog::Watchdog(Picoseconds stall_timeout) : patience_(std::max(stall_timeout, least_patience)) {
  // The thread inherits the mask, and so takes none of the ranks' signals.
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  std::thread{[this] { watch(); }}.detach();
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

void Watchdog::set_alarm(Picoseconds delay, Picoseconds interval) {
  alarm_interval_ = interval;
  alarm_delay_ = delay;
}

bool Watchdog::cancel_alarm() {
  alarm_delay_ = never;
  return has_rung_.exchange(false);
}

// Ticks are counted, and no clock is read, so that time for which the job was suspended is left
// out.
void Watchdog::watch() {
  const double patience_s = std::chrono::duration<double>{patience_}.count();
  std::uint64_t last_stay = 0;
  Picoseconds stayed{0};
  Picoseconds locked{0};
  for (;;) {
    std::this_thread::sleep_for(watchdog_tick);
    RankHost* const rank = rank_;
    if (const std::uint64_t stay = stays_;
        std::exchange(last_stay, stay) != stay || rank == nullptr) {
      stayed = locked = {};
      continue;
    }
    stayed += watchdog_tick;
    ring_if_due(stayed);
    locked = all_threads_wait_for_locks() ? locked + watchdog_tick : Picoseconds{0};
    if (locked >= patience_) {
      rank->abort_from_thread(
          1, fmt::format("it has waited on a lock or a semaphore for {:g} s of host time "
                         "(engine.stall_timeout). Simulated ranks take turns in one process, so no "
                         "other rank can release it. Do not hold one across an MPI call; {}",
                         patience_s, real_processes_remedy));
    }
    if (stayed >= patience_ && locked == Picoseconds{0}) {
      rank->warn("long stay",
                 fmt::format("it has not called MPI for {:g} s of host time, and no other "
                             "simulated rank runs until it does. If it waits for one through a "
                             "pipe, a file or shared memory, this is a hang; {}.",
                             patience_s, real_processes_remedy));
    }
  }
}

void Watchdog::ring_if_due(Picoseconds stayed) {
  Picoseconds delay = alarm_delay_;
  const Picoseconds interval = alarm_interval_;
  const Picoseconds next = interval > Picoseconds{0} ? stayed + interval : never;
  if (stayed < delay || !alarm_delay_.compare_exchange_strong(delay, next)) return;
  has_rung_ = true;
  pthread_kill(thread_, SIGALRM);
}

bool Watchdog::all_threads_wait_for_locks() const {
  if (!waits_for_lock(std::to_string(thread_id_))) return false;
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task", ignored}) {
    const std::string thread_id = task.path().filename();
    if (thread_id != std::to_string(gettid()) && !waits_for_lock(thread_id)) return false;
  }
  return true;
}

}  // namespace pollab::mpi
