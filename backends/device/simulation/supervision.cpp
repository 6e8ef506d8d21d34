#include "pollab/backends/device/simulation/supervision.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>

#include "pollab/launch/system.hpp"

namespace pollab::device {
namespace {

constexpr std::uint32_t given = 1;
constexpr std::uint32_t disturbed = 2;

std::atomic<std::atomic<std::uint32_t>*> awaited_turn = nullptr;
std::atomic<bool> has_child_ended = false;
std::atomic<bool> is_interrupted = false;

// It changes the futex, so that a sleep which is just beginning does not miss it.
void note_signal(int signal_number) {
  const int error_number = errno;
  (signal_number == SIGCHLD ? has_child_ended : is_interrupted) = true;
  if (std::atomic<std::uint32_t>* turn = awaited_turn) {
    turn->fetch_or(disturbed);
    syscall(SYS_futex, turn, FUTEX_WAKE, 1);
  }
  errno = error_number;
}

/// The claim is a name without a file, which lasts as long as this process.
bool claim_core(int core) {
  launch::Descriptor claim{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path + 1, "pollab-device-core-{}", core);
  if (bind(claim.number(), reinterpret_cast<sockaddr*>(&address), sizeof address) < 0) return false;
  claim.release();
  return true;
}

/// A turn passes several times as fast on one core as between two. Other jobs take other cores.
void keep_to_one_core() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) < 0) return;
  const int present = sched_getcpu();
  for (int offset = 0; offset < CPU_SETSIZE; ++offset) {
    const int core = (present + offset) % CPU_SETSIZE;
    if (!CPU_ISSET(core, &allowed) || !claim_core(core)) continue;
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    CPU_SET(core, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
    break;
  }
  // Whoever hands over is about to sleep, and need not be preempted.
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
}

}  // namespace

void begin_supervising() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal_number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(signal_number, &action, &before);
    // As under nohup, and in a script's background.
    const bool may_be_ignored = signal_number == SIGHUP || signal_number == SIGINT;
    if (may_be_ignored && before.sa_handler == SIG_IGN) sigaction(signal_number, &before, nullptr);
    sigaddset(&handled, signal_number);
  }
  sigprocmask(SIG_UNBLOCK, &handled, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  launch::allow_many_descriptors();
  keep_to_one_core();
  // The ranks inherit these. Libraries hash addresses, and huge pages cost some 80 MiB a rank.
  personality(ADDR_NO_RANDOMIZE);
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

Awakening await(std::atomic<std::uint32_t>& turn, std::optional<std::chrono::seconds> timeout) {
  const timespec limit{timeout.value_or(std::chrono::seconds{0}).count(), 0};
  awaited_turn = &turn;
  while (true) {
    if ((turn.exchange(0, std::memory_order_acquire) & given) != 0) return Awakening::turn;
    if (is_interrupted.load() && is_interrupted.exchange(false)) return Awakening::interrupted;
    if (has_child_ended.load() && has_child_ended.exchange(false)) return Awakening::child_ended;
    if (syscall(SYS_futex, &turn, FUTEX_WAIT, 0, timeout ? &limit : nullptr) < 0 &&
        errno == ETIMEDOUT) {
      return Awakening::timeout;
    }
  }
}

// The children of one that is killed become this process's.
void kill_descendants() {
  do {
    std::ifstream children{fmt::format("/proc/self/task/{}/children", getpid())};
    for (pid_t child = 0; children >> child;) kill(child, SIGKILL);
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  } while (waitpid(-1, nullptr, 0) > 0);
}

}  // namespace pollab::device
