// The part of the transport that sleeps and wakes.
//
// A sleeper arms and then looks; a sender publishes and then looks for the armed flag. Each has a
// fence between its two steps, so at least one of them sees the other.
#include <poll.h>
#include <unistd.h>

#include <array>

#include "pollab/backends/shm/transport.hpp"

namespace pollab::shm {

void Transport::wake(Neighbour& peer, bool solicited) {
  launch::full_fence();
  if (crowded_) peer.signals->doze.raise();
  if (!solicited || !peer.signals->event.raise() || !peer.signals->watching) return;
  if (&peer != &node_.self() && !peer.opened_wake_pipe.is_open())
    peer.opened_wake_pipe = reopen(peer.pid, peer.wake_pipe);
  const launch::Descriptor& pipe =
      &peer == &node_.self() ? node_.wake_pipe() : peer.opened_wake_pipe;
  // If this fails, the pipe is full and so readable, or the peer has died.
  [[maybe_unused]] const ssize_t written = write(pipe.number(), "", 1);
}

EventTicket Transport::arm() {
  const EventTicket ticket = node_.self().signals->event.arm();
  // A half-written cell hides those behind it, whose events have been and gone.
  inbox_.await_claimed();
  return ticket;
}

void Transport::raise_event() {
  wake(node_.self(), true);
}

void Transport::wait_event(EventTicket ticket, Picoseconds deadline) {
  host_.note(launch::TimeUse::waiting);
  node_.self().signals->event.wait(ticket, host_.time_until(deadline));
  host_.note(launch::TimeUse::polling);
  count_wake_up(ticket);
}

// A thread cannot sleep on a futex and a descriptor at once. So one watches the descriptor and a
// pipe that stands in for the futex, and passes on what it sees.
void Transport::wait_event(EventTicket ticket, Picoseconds deadline, int descriptor,
                           const std::function<void()>& acknowledge) {
  Signals& signals = *node_.self().signals;
  ++waiting_threads_;
  if (signals.watching.exchange(true)) {
    wait_event(ticket, deadline);
    --waiting_threads_;
    return;
  }
  if (!signals.event.raised_since(ticket)) watch(ticket, deadline, descriptor, acknowledge);
  signals.watching = false;
  // The other thread has to take over the watch.
  if (--waiting_threads_ > 0) raise_event();
}

void Transport::watch(EventTicket ticket, Picoseconds deadline, int descriptor,
                      const std::function<void()>& acknowledge) {
  std::array watched{pollfd{.fd = descriptor, .events = POLLIN},
                     pollfd{.fd = node_.wake_pipe().number(), .events = POLLIN}};
  const timespec timeout = deadline == never
                               ? timespec{}
                               : launch::to_timespec(std::chrono::ceil<std::chrono::nanoseconds>(
                                     host_.time_until(deadline)));
  host_.note(launch::TimeUse::waiting);
  ppoll(watched.data(), watched.size(), deadline == never ? nullptr : &timeout, nullptr);
  host_.note(launch::TimeUse::polling);

  if (watched[1].revents != 0) {
    std::array<char, 64> knocks{};
    [[maybe_unused]] const ssize_t taken = read(watched[1].fd, knocks.data(), knocks.size());
  }
  if (watched[0].revents != 0) {
    acknowledge();
    // The other thread may hold a ticket that it has not slept on yet.
    node_.self().signals->event.raise();
  }
  count_wake_up(ticket);
}

/// Once for each event, however many threads it wakes.
void Transport::count_wake_up(EventTicket ticket) {
  if (node_.self().signals->event.raised_since(ticket) &&
      counted_ticket_.exchange(ticket) != ticket)
    host_.count_interrupt();
}

}  // namespace pollab::shm
