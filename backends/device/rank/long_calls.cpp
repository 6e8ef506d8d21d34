#include "pollab/backends/device/rank/long_calls.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <span>

#include "pollab/backends/device/rank/clocks.hpp"
#include "pollab/backends/device/rank/descriptors.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/signals.hpp"

namespace pollab::device::rank {
namespace {

bool is_blocking_stream(int descriptor, int flags) {
  if ((flags & MSG_DONTWAIT) != 0) return false;
  struct stat status {};
  if (to_kernel(SYS_fstat, descriptor, &status) < 0) return false;
  int type = 0;
  socklen_t type_bytes = sizeof type;
  if (S_ISSOCK(status.st_mode)) {
    to_kernel(SYS_getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &type_bytes);
  }
  return (S_ISFIFO(status.st_mode) || type == SOCK_STREAM) &&
         (to_kernel(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) == 0;
}

/// `step` moves some of the bytes at an address, and returns how many.
template <class Step>
long in_steps(std::span<const iovec> parts, const Step& step) {
  long total = 0;
  for (const iovec& part : parts) {
    const auto bytes = static_cast<long>(part.iov_len);
    for (long done = 0; done < bytes;) {
      const long moved = step(reinterpret_cast<long>(part.iov_base) + done, bytes - done);
      if (moved <= 0) return total > 0 ? total : moved;
      done += moved;
      total += moved;
    }
  }
  return total;
}

iovec buffer_of(const SystemCall& call) {
  return {call.pointer<void>(1), static_cast<std::size_t>(call.arguments[2])};
}

}  // namespace

long write_all(const SystemCall& call, int flags) {
  const iovec buffer = buffer_of(call);
  std::span<const iovec> parts{&buffer, 1};
  if (call.number == SYS_writev) parts = {call.pointer<const iovec>(1), buffer.iov_len};
  if (call.number == SYS_sendmsg) {
    const msghdr& message = *call.pointer<const msghdr>(1);
    parts = {message.msg_iov, message.msg_controllen == 0 ? message.msg_iovlen : 0};
  }
  std::size_t bytes = 0;
  for (const iovec& part : parts) bytes += part.iov_len;
  if (bytes <= PIPE_BUF || !is_blocking_stream(call.integer(0), flags)) {
    return transfer(call, POLLOUT, flags);
  }
  // A descriptor that can be written to has room for PIPE_BUF bytes.
  const long number = flags == 0 ? SYS_write : SYS_sendto;
  return in_steps(parts, [&](long address, long left) {
    return transfer({number, {call.arguments[0], address, std::min<long>(left, PIPE_BUF), flags}},
                    POLLOUT);
  });
}

long receive_all(const SystemCall& call) {
  const int flags = call.integer(3);
  if ((flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL ||
      !is_blocking_stream(call.integer(0), flags)) {
    return transfer(call, POLLIN, flags);
  }
  const iovec buffer = buffer_of(call);
  return in_steps({&buffer, 1}, [&](long address, long left) {
    SystemCall step = call;
    step.arguments[1] = address;
    step.arguments[2] = left;
    step.arguments[3] = flags & ~MSG_WAITALL;
    return transfer(step, POLLIN);
  });
}

std::optional<long> lock_file(const SystemCall& call) {
  constexpr Picoseconds between_attempts = std::chrono::microseconds{50};
  const int command = call.integer(1);
  SystemCall attempt = call;
  if (call.number == SYS_flock && (command & (LOCK_NB | LOCK_UN)) == 0) {
    attempt.arguments[1] |= LOCK_NB;
  } else if (call.number == SYS_fcntl && (command == F_SETLKW || command == F_OFD_SETLKW)) {
    attempt.arguments[1] = command == F_SETLKW ? F_SETLK : F_OFD_SETLK;
  } else {
    return std::nullopt;
  }
  while (true) {
    wait_for_job();
    if (const long result = to_kernel(attempt); result != -EAGAIN) return result;
    if (has_signal(*this_thread)) return -EINTR;
    sleep_in({}, deadline_after(between_attempts));
  }
}

}  // namespace pollab::device::rank
