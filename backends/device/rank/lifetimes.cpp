#include "pollab/backends/device/rank/lifetimes.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/next_definition.hpp"
#include "pollab/backends/device/rank/polling.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/signals.hpp"
#include "pollab/backends/device/rank/spin_watch.hpp"

namespace pollab::device::rank {
namespace {

/// A new thread reads this from its creator's stack, which waits until it has.
struct ThreadStart {
  void* (*body)(void*);
  void* argument;
  std::atomic<std::uint32_t> is_alive = 0;
  std::atomic<Thread*> thread = nullptr;
};

// Until the thread is parked, it and its creator really run side by side.
void* run_thread(void* start_address) {
  auto& start = *static_cast<ThreadStart*>(start_address);
  const auto body = start.body;
  void* const argument = start.argument;
  Thread* self = nullptr;
  while ((self = start.thread.load()) == nullptr) to_kernel(SYS_sched_yield);
  self->kernel_id = static_cast<int>(to_kernel(SYS_gettid));
  start.is_alive = 1;
  to_kernel(SYS_futex, &start.is_alive, FUTEX_WAKE_PRIVATE, 1);

  this_thread = self;
  await_first_turn(*self);
  begin_simulating(*self);
  return body(argument);
}

void adopt(ThreadStart& start) {
  Thread& creator = *this_thread;
  Thread& thread = add_thread(creator.clock + channel().setup.costs.wakeup);
  thread.is_helper = creator.library_depth > 0;
  thread.library_depth = thread.is_helper ? 1 : 0;
  start.thread = &thread;
  while (start.is_alive == 0) to_kernel(SYS_futex, &start.is_alive, FUTEX_WAIT_PRIVATE, 0, nullptr);
}

/// Whichever process comes next goes on from here.
void give_up_rank() {
  end_idle_loop();
  wait_for_job();
  tell_simulator(Request::none);
  channel().process_id = 0;
}

}  // namespace

void begin_simulating(Thread& self) {
  unblock_reserved_signals();
  if (!trap_system_calls(self.gate)) fail("needs Linux 5.11 or later, for syscall user dispatch");
  trap_cycle_counter(true);
  start_spin_watch();
  start_charging(self);
  self.gate = Gate::shut;
}

bool shares_memory(const SystemCall& clone) {
  if (clone.number == SYS_fork || clone.number == SYS_vfork) return clone.number == SYS_vfork;
  const long flags = clone.number == SYS_clone ? clone.arguments[0] : *clone.pointer<const long>(0);
  return (flags & CLONE_VM) != 0;
}

long fork_process(const SystemCall& call) {
  const long child = to_kernel(call);
  if (child == 0) {
    this_thread = nullptr;
    trap_cycle_counter(false);
  }
  return child;
}

long replace_program(const SystemCall& call) {
  const int process_id = channel().process_id;
  give_up_rank();
  stop_spin_watch();
  trap_cycle_counter(false);
  const long failure = to_kernel(call);
  trap_cycle_counter(true);
  start_spin_watch();
  channel().process_id = process_id;
  return failure;
}

long end_thread(const SystemCall& call) {
  if (threads().size() == 1) return end_process(call);
  stop_spin_watch();
  leave_for_good(*this_thread);
  return to_kernel(call);
}

long end_process(const SystemCall& call) {
  give_up_rank();
  return to_kernel(call);
}

}  // namespace pollab::device::rank

POLLAB_STAND_IN int pthread_create(pthread_t* id, const pthread_attr_t* attributes,
                                   void* (*body)(void*), void* argument) noexcept {
  using namespace pollab::device::rank;
  const auto create = POLLAB_NEXT_DEFINITION(pthread_create);
  if (!is_simulated()) return create(id, attributes, body, argument);
  ThreadStart start{body, argument};
  const int error = create(id, attributes, run_thread, &start);
  if (error != 0) return error;
  const Call call;
  adopt(start);
  return 0;
}
