#include "pollab/backends/device/rank/descriptors.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <vector>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/clocks.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/signals.hpp"
#include "pollab/backends/device/rank/spin_watch.hpp"

namespace pollab::device::rank {
namespace {

using std::chrono::milliseconds;

/// Who can make a descriptor ready.
enum class Reach : std::uint8_t { outside, rank, job };

constinit std::map<int, int>* other_ends_of_pipes = nullptr;

/// Opening a pipe again, through /proc, can give both its ends in one descriptor.
bool is_both_ends(int pipe) {
  struct statfs home {};
  return (to_kernel(SYS_fcntl, pipe, F_GETFL) & O_ACCMODE) == O_RDWR &&
         to_kernel(SYS_fstatfs, pipe, &home) == 0 && home.f_type == PIPEFS_MAGIC;
}

/// A pipe to a child process has had its other end closed.
bool has_both_ends(int pipe, const struct stat& status) {
  if (is_both_ends(pipe)) return true;
  if (other_ends_of_pipes == nullptr || !other_ends_of_pipes->contains(pipe)) return false;
  struct stat other {};
  return to_kernel(SYS_fstat, other_ends_of_pipes->at(pipe), &other) == 0 &&
         other.st_ino == status.st_ino;
}

Reach reach_of(int descriptor) {
  struct stat status {};
  if (descriptor <= STDERR_FILENO || to_kernel(SYS_fstat, descriptor, &status) < 0) {
    return Reach::outside;
  }
  if (S_ISSOCK(status.st_mode)) return Reach::job;
  // Events and epoll sets have no type. Nor have timers, which the host's clock sets off.
  itimerspec left{};
  const bool is_local =
      ((status.st_mode & S_IFMT) == 0 && to_kernel(SYS_timerfd_gettime, descriptor, &left) < 0) ||
      (S_ISFIFO(status.st_mode) && has_both_ends(descriptor, status));
  return is_local ? Reach::rank : Reach::outside;
}

/// The simulator then wakes this rank when the socket changes. Without delays, what is written can
/// be read by the time that the write returns.
void watch_socket(int socket) {
  const int on = 1;
  to_kernel(SYS_setsockopt, socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  epoll_event interest{.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET,
                       .data = {.u32 = static_cast<std::uint32_t>(channel().setup.rank)}};
  to_kernel(SYS_epoll_ctl, channel().setup.socket_watch, EPOLL_CTL_ADD, socket, &interest);
}

void pay_for_system_call() {
  spend(present_activity(*this_thread), channel().setup.costs.system_call);
  catch_up();
}

/// Sockets are used in the order of simulated time, through the whole job.
long act_on(Reach reach, const SystemCall& call) {
  if (reach == Reach::job) wait_for_job();
  const long result = pass_on(call);
  if (result == -EAGAIN) {
    note_empty_poll(static_cast<std::uintptr_t>(call.arguments[0]));
    return result;
  }
  note_progress();
  if (reach == Reach::job) tell_simulator(Request::used_socket);
  note_descriptor_ready();
  return result;
}

/// `attempt` never blocks, and gives zero if nothing is ready.
template <class Attempt>
long wait_for(std::span<pollfd> descriptors, Picoseconds deadline, const Attempt& attempt) {
  Thread& self = *this_thread;
  for (bool is_first = true;; is_first = false) {
    if (const long result = attempt(); result != 0) return result;
    if (self.clock >= deadline) {
      if (is_first) note_empty_poll(descriptors.size());
      return 0;
    }
    if (has_signal(self)) return -EINTR;
    for (const pollfd& one : descriptors) {
      if (is_first && reach_of(one.fd) == Reach::job) watch_socket(one.fd);
    }
    if (descriptors.empty() && deadline != never) note_busy(self, deadline - self.clock);
    sleep_in({.descriptors = descriptors}, deadline);
  }
}

long wait_in_poll(std::span<pollfd> descriptors, Picoseconds deadline) {
  return wait_for(descriptors, deadline,
                  [&] { return to_kernel(SYS_poll, descriptors.data(), descriptors.size(), 0); });
}

/// Simulated time stands still while a thread waits only for the world outside.
bool waits_for_outside(std::span<const pollfd> descriptors, Picoseconds timeout) {
  return timeout > Picoseconds{0} && !descriptors.empty() &&
         std::ranges::all_of(descriptors,
                             [](const pollfd& one) { return reach_of(one.fd) == Reach::outside; });
}

Picoseconds timeout_from_milliseconds(int count) {
  return count < 0 ? never : milliseconds{count};
}

template <class Time>
Picoseconds timeout_from(const Time* time) {
  return time == nullptr ? never : duration_of(*time);
}

bool blocks(int descriptor) {
  return (to_kernel(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) == 0;
}

}  // namespace

long pass_on(const SystemCall& call) {
  while (true) {
    const std::uint64_t samples = sample_count();
    const long result = to_kernel(call);
    if (result != -EINTR || sample_count() == samples) return result;
  }
}

bool wait_readable(int descriptor) {
  pollfd one{descriptor, POLLIN};
  return wait_in_poll({&one, 1}, never) > 0;
}

long transfer(const SystemCall& call, short events, int flags) {
  const Reach reach = reach_of(call.integer(0));
  if (reach == Reach::outside) return pass_on(call);
  pay_for_system_call();
  if ((flags & MSG_DONTWAIT) == 0 && blocks(call.integer(0))) {
    pollfd one{call.integer(0), events};
    if (const long ready = wait_in_poll({&one, 1}, never); ready < 0) return ready;
  }
  return act_on(reach, call);
}

long make_pipe(const SystemCall& call) {
  const long result = to_kernel(call);
  if (result < 0) return result;
  if (other_ends_of_pipes == nullptr) other_ends_of_pipes = new std::map<int, int>;
  const int* ends = call.pointer<const int>(0);
  (*other_ends_of_pipes)[ends[0]] = ends[1];
  (*other_ends_of_pipes)[ends[1]] = ends[0];
  return result;
}

long make_socket(const SystemCall& call) {
  const long socket = to_kernel(call);
  if (socket >= 0) watch_socket(static_cast<int>(socket));
  return socket;
}

long accept_connection(const SystemCall& call) {
  const long socket = transfer(call, POLLIN);
  if (socket >= 0) watch_socket(static_cast<int>(socket));
  return socket;
}

// A person starts a server before its client. Here both start together, so the client is patient.
long connect_socket(const SystemCall& call) {
  const Picoseconds gives_up_at = deadline_after(std::chrono::seconds{2});
  const bool is_patient =
      blocks(call.integer(0)) && call.pointer<const sockaddr>(1)->sa_family != AF_UNIX;
  while (true) {
    pay_for_system_call();
    const long result = act_on(Reach::job, call);
    if (result != -ECONNREFUSED || !is_patient || this_thread->clock >= gives_up_at) return result;
    sleep_until(deadline_after(milliseconds{1}), nullptr);
  }
}

long change_descriptor(const SystemCall& call) {
  const Reach reach = reach_of(call.integer(0));
  return reach == Reach::outside ? to_kernel(call) : act_on(reach, call);
}

long poll_descriptors(const SystemCall& call) {
  const std::span descriptors{call.pointer<pollfd>(0), static_cast<std::size_t>(call.arguments[1])};
  const Picoseconds timeout = call.number == SYS_poll ? timeout_from_milliseconds(call.integer(2))
                                                      : timeout_from(call.pointer<timespec>(2));
  if (waits_for_outside(descriptors, timeout)) return pass_on(call);
  pay_for_system_call();
  return wait_in_poll(descriptors, deadline_after(timeout));
}

long select_descriptors(const SystemCall& call) {
  constexpr std::array<short, 3> events_of_sets{POLLIN, POLLOUT, POLLPRI};
  std::vector<pollfd> descriptors;
  for (std::size_t set = 0; set < events_of_sets.size(); ++set) {
    const auto* members = call.pointer<const fd_set>(set + 1);
    for (int number = 0; members != nullptr && number < call.integer(0); ++number) {
      if (FD_ISSET(number, members)) descriptors.push_back({number, events_of_sets[set]});
    }
  }
  const Picoseconds timeout = call.number == SYS_select ? timeout_from(call.pointer<timeval>(4))
                                                        : timeout_from(call.pointer<timespec>(4));
  if (waits_for_outside(descriptors, timeout)) return pass_on(call);
  pay_for_system_call();
  if (const long ready = wait_in_poll(descriptors, deadline_after(timeout)); ready < 0)
    return ready;
  timeval at_once{};
  return to_kernel(SYS_select, call.arguments[0], call.arguments[1], call.arguments[2],
                   call.arguments[3], &at_once);
}

long wait_in_epoll(const SystemCall& call) {
  const bool takes_milliseconds = call.number == SYS_epoll_wait || call.number == SYS_epoll_pwait;
  const Picoseconds timeout = takes_milliseconds ? timeout_from_milliseconds(call.integer(3))
                                                 : timeout_from(call.pointer<timespec>(3));
  pay_for_system_call();
  pollfd set{call.integer(0), POLLIN};
  return wait_for({&set, 1}, deadline_after(timeout), [&] {
    return to_kernel(SYS_epoll_wait, call.arguments[0], call.arguments[1], call.arguments[2], 0);
  });
}

}  // namespace pollab::device::rank
