#include "pollab/backends/device/rank/turns.hpp"

#include <linux/futex.h>

#include <algorithm>
#include <utility>

#include "pollab/backends/device/rank/stack.hpp"

namespace pollab::device::rank {
namespace {

constinit Thread* departing = nullptr;

void give(std::atomic<std::uint32_t>& turn) {
  turn.store(1, std::memory_order_release);
  to_kernel(SYS_futex, &turn, FUTEX_WAKE, 1);
}

void take(std::atomic<std::uint32_t>& turn) {
  while (turn.exchange(0, std::memory_order_acquire) == 0) {
    to_kernel(SYS_futex, &turn, FUTEX_WAIT, 0, nullptr);
  }
}

void write_text(const std::string& text) {
  auto& space = channel().text;
  space[text.copy(space.data(), space.size() - 1)] = '\0';
}

void see_off(const Thread* thread) {
  const long process = to_kernel(SYS_getpid);
  // A process's first thread lingers as long as any other.
  while (thread->kernel_id != process &&
         to_kernel(SYS_tgkill, process, thread->kernel_id, 0) == 0) {
    to_kernel(SYS_sched_yield);
  }
  delete thread;
}

}  // namespace

void hand_to_simulator(Thread& self, Picoseconds due, Request request) {
  Channel& shared = channel();
  shared.due = due;
  shared.request = request;
  shared.next_thread = self.index;
  give(shared.simulator_turn);
  await_turn(self);
}

void hand_to_thread(const Thread& next) {
  give(channel().thread_turns[next.index]);
}

void await_turn(Thread& self) {
  Channel& shared = channel();
  take(shared.thread_turns[self.index]);
  while (shared.wants_description) {
    write_text(describe_stack() + '\f' + landings::describe_unread());
    if (shared.setup.is_debugged) to_kernel(SYS_tkill, self.kernel_id, SIGTRAP);
    give(shared.simulator_turn);
    take(shared.thread_turns[self.index]);
  }
  if (departing != nullptr && departing != &self) see_off(std::exchange(departing, nullptr));
}

void note_departure(Thread& self) {
  departing = &self;
}

void fail(const std::string& cause) {
  write_text(cause);
  channel().request = Request::failed;
  give(channel().simulator_turn);
  while (true) to_kernel(SYS_pause);
}

}  // namespace pollab::device::rank
