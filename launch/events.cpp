#include "pollab/launch/events.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <string>

#include "pollab/engine/errors.hpp"

namespace pollab::launch {
namespace {

/// Both ends of a pipe in one descriptor.
Descriptor make_wake_pipe() {
  std::array<int, 2> ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw InputError{with_errno("cannot make a pipe")};
  const Descriptor read_end{ends[0]};
  const Descriptor write_end{ends[1]};
  const std::string path = "/proc/self/fd/" + std::to_string(read_end.number());
  return Descriptor{open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)};
}

}  // namespace

// If it fails, earlier knocks are still unread, or the rank has died. One socket for all peers
// could be filled by knocks that others have not read.
void Knocker::knock(const LocalSocket::Name& door) {
  if (!socket_ && !socket_.emplace().connect(door)) return;
  send(socket_->descriptor().number(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

Events::Events(Vitals& vitals, bool crowded)
    : vitals_(vitals), crowded_(crowded), wake_pipe_(make_wake_pipe()) {}

void Events::watch(int descriptor, std::function<void()> acknowledge) {
  watched_ = descriptor;
  acknowledge_ = std::move(acknowledge);
}

void Events::raise() {
  if (!words_->raise(crowded_, true)) return;
  // If this fails, the pipe is full and so readable.
  [[maybe_unused]] const ssize_t written = write(wake_pipe_.number(), "", 1);
}

// A thread cannot sleep on a futex and a descriptor at once. So one watches the descriptor and a
// pipe that stands in for the futex, and passes on what it sees.
void Events::wait(EventTicket ticket, Picoseconds timeout) {
  if (watched_ < 0) return sleep_on_word(ticket, timeout);
  ++waiting_threads_;
  if (words_->watching.exchange(true)) {
    sleep_on_word(ticket, timeout);
    --waiting_threads_;
    return;
  }
  if (!words_->event.raised_since(ticket)) sleep_on_descriptors(ticket, timeout);
  words_->watching = false;
  // The other thread has to take over the watch.
  if (--waiting_threads_ > 0) raise();
}

void Events::sleep_on_word(EventTicket ticket, Picoseconds timeout) {
  vitals_.note(TimeUse::waiting);
  words_->event.wait(ticket, timeout);
  vitals_.note(TimeUse::polling);
  count_wake_up(ticket);
}

void Events::sleep_on_descriptors(EventTicket ticket, Picoseconds timeout) {
  std::array watched{pollfd{.fd = watched_, .events = POLLIN},
                     pollfd{.fd = wake_pipe_.number(), .events = POLLIN},
                     pollfd{.fd = door_ ? door_->descriptor().number() : -1, .events = POLLIN}};
  const timespec limit = timeout == never
                             ? timespec{}
                             : to_timespec(std::chrono::ceil<std::chrono::nanoseconds>(timeout));
  vitals_.note(TimeUse::waiting);
  ppoll(watched.data(), watched.size(), timeout == never ? nullptr : &limit, nullptr);
  vitals_.note(TimeUse::polling);

  for (const pollfd& knocked : {watched[1], watched[2]}) {
    if (knocked.revents == 0) continue;
    std::array<char, 64> knocks{};
    [[maybe_unused]] const ssize_t taken = read(knocked.fd, knocks.data(), knocks.size());
  }
  if (watched[0].revents != 0) {
    acknowledge_();
    // The other thread may hold a ticket that it has not slept on yet.
    words_->event.raise();
  }
  count_wake_up(ticket);
}

/// Once for each event, however many threads it wakes.
void Events::count_wake_up(EventTicket ticket) {
  if (words_->event.raised_since(ticket) && counted_ticket_.exchange(ticket) != ticket)
    interrupts_.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace pollab::launch
