#include "pollab/launch/coordinating/control_line.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "pollab/engine/errors.hpp"

namespace pollab::launch {
namespace {

constexpr std::chrono::milliseconds check_period{100};

/// The parent's handlers mean nothing in a rank, but a signal that it ignores stays ignored.
void drop_signal_handlers() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace

Child::Child(const RankProcess& body) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw InputError{with_errno("cannot start a rank") + "; raise `ulimit -n`, or use fewer ranks"};
  socket_ = Socket{Descriptor{ends[0]}};
  Descriptor childs_end{ends[1]};

  // If it were ignored, the kernel would discard the child's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0)
    throw InputError{with_errno("cannot start a rank") + "; raise `ulimit -u`, or use fewer ranks"};
  if (pid_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  drop_signal_handlers();
  socket_ = {};
  // An exception must not unwind into the parent's code, which this process has a copy of.
  [&]() noexcept { body(childs_end.release()); }();
  _exit(1);
}

Child::~Child() {
  if (reaped_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Child::send(const ControlMessage& message) {
  constexpr std::chrono::seconds grace{1};
  socket_.send(message);
  if (message.kind == ControlMessage::Kind::stop)
    kill_at_ = std::min(kill_at_, std::chrono::steady_clock::now() + grace);
}

std::optional<ControlMessage> Child::next(bool readable) {
  if (readable) {
    if (std::optional<ControlMessage> message = socket_.receive()) return message;
    socket_ = {};
  }
  // The socket alone does not tell: the rank's own children may keep it open.
  const Instant now = std::chrono::steady_clock::now();
  if (reaped_ || (!impatient() && now < next_check_)) return std::nullopt;
  next_check_ = now + check_period;
  if (now >= kill_at_ && !std::exchange(killed_, true)) kill(pid_, SIGKILL);
  return reap();
}

std::optional<ControlMessage> Child::reap() {
  siginfo_t ended{};
  waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT);
  // Its last words come first.
  if (ended.si_pid == 0 || socket_.descriptor().await_input({})) return std::nullopt;
  int status = 0;
  waitpid(pid_, &status, 0);
  reaped_ = true;
  socket_ = {};
  // A kill from here is the job's end, and must not be taken for its cause.
  return ControlMessage{ControlMessage::Kind::exited, killed_ ? W_EXITCODE(1, 0) : status};
}

std::optional<ControlMessage> Remote::next(bool readable) {
  if (!readable && descriptor() >= 0) return std::nullopt;
  return receive();
}

ControlMessage Remote::receive() {
  if (std::optional<ControlMessage> message = socket_.receive()) return std::move(*message);
  socket_ = {};
  return {ControlMessage::Kind::lost};
}

void Remote::take_leave(std::chrono::milliseconds patience) {
  if (shutdown(descriptor(), SHUT_WR) != 0) return;
  while (socket_.descriptor().await_input(patience) && socket_.receive()) {
  }
}

std::vector<Arrival> await_messages(const std::vector<ControlLine*>& lines) {
  std::vector<pollfd> watched;
  std::chrono::milliseconds timeout = check_period;
  for (const ControlLine* line : lines) {
    watched.push_back({.fd = line != nullptr ? line->descriptor() : -1, .events = POLLIN});
    if (line != nullptr && line->impatient()) timeout = std::chrono::milliseconds{2};
  }
  ::poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));

  std::vector<Arrival> arrivals;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (lines[index] == nullptr) continue;
    if (std::optional<ControlMessage> message = lines[index]->next(watched[index].revents != 0))
      arrivals.push_back({index, std::move(*message)});
  }
  return arrivals;
}

}  // namespace pollab::launch
