#include "pollab/backends/device/rank/system_calls.hpp"

#include <sys/socket.h>

#include <optional>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/clocks.hpp"
#include "pollab/backends/device/rank/descriptors.hpp"
#include "pollab/backends/device/rank/futexes.hpp"
#include "pollab/backends/device/rank/identity.hpp"
#include "pollab/backends/device/rank/lifetimes.hpp"
#include "pollab/backends/device/rank/long_calls.hpp"
#include "pollab/backends/device/rank/overlay.hpp"
#include "pollab/backends/device/rank/signals.hpp"

namespace pollab::device::rank {
namespace {

using Answer = std::optional<long>;

Answer about_descriptors(const SystemCall& call) {
  // clang-format off
  switch (call.number) {
    case SYS_read: case SYS_readv: return transfer(call, POLLIN);
    case SYS_recvfrom: return receive_all(call);
    case SYS_recvmsg: return transfer(call, POLLIN, call.integer(2));
    case SYS_write: case SYS_writev: return write_all(call);
    case SYS_sendto: return write_all(call, call.integer(3));
    case SYS_sendmsg: return write_all(call, call.integer(2));
    case SYS_flock: case SYS_fcntl: return lock_file(call);
    case SYS_pipe: case SYS_pipe2: return make_pipe(call);
    case SYS_socket: return make_socket(call);
    case SYS_accept: case SYS_accept4: return accept_connection(call);
    case SYS_connect: return connect_socket(call);
    case SYS_close: case SYS_shutdown: case SYS_epoll_ctl: return change_descriptor(call);
    case SYS_poll: case SYS_ppoll: return poll_descriptors(call);
    case SYS_select: case SYS_pselect6: return select_descriptors(call);
    case SYS_epoll_wait: case SYS_epoll_pwait: case SYS_epoll_pwait2: return wait_in_epoll(call);

    case SYS_open: case SYS_stat: case SYS_lstat: case SYS_access: case SYS_readlink:
    case SYS_unlink: case SYS_mkdir: case SYS_rmdir: case SYS_chmod: case SYS_statfs:
    case SYS_creat: case SYS_truncate: case SYS_chdir: case SYS_mknod:
      return use_paths(call, {0});
    case SYS_openat: case SYS_newfstatat: case SYS_statx: case SYS_faccessat: case SYS_faccessat2:
    case SYS_readlinkat: case SYS_unlinkat: case SYS_mkdirat: case SYS_mknodat:
    case SYS_fchmodat: case SYS_utimensat: case SYS_symlink:
      return use_paths(call, {1});
    case SYS_link: case SYS_rename: return use_paths(call, {0, 1});
    case SYS_linkat: case SYS_renameat: case SYS_renameat2: return use_paths(call, {1, 3});
    default: return std::nullopt;
  }
  // clang-format on
}

long yield_core() {
  spend(present_activity(*this_thread), channel().setup.costs.system_call);
  note_empty_poll(SYS_sched_yield);
  return 0;
}

long sleep_on_clock(const SystemCall& call) {
  const timespec& time = *call.pointer<const timespec>(2);
  if ((call.integer(1) & TIMER_ABSTIME) != 0) {
    return sleep_until(deadline_at(call.integer(0), time), nullptr);
  }
  return sleep_until(deadline_after(duration_of(time)), call.pointer<timespec>(3));
}

Answer about_time(const SystemCall& call) {
  switch (call.number) {
    case SYS_futex:
      spend(present_activity(*this_thread), channel().setup.costs.system_call);
      return use_futex(call);
    case SYS_sched_yield:
      return yield_core();
    case SYS_clock_gettime:
      return read_clock(call.integer(0), *call.pointer<timespec>(1));
    case SYS_nanosleep:
      return sleep_until(deadline_after(duration_of(*call.pointer<const timespec>(0))),
                         call.pointer<timespec>(1));
    case SYS_clock_nanosleep:
      return sleep_on_clock(call);
    case SYS_pause:
      return sleep_until(never, nullptr);
    case SYS_alarm:
      return set_alarm(call);
    case SYS_setitimer:
      return call.integer(0) == ITIMER_REAL ? Answer{set_interval_timer(call)} : std::nullopt;
    default:
      return std::nullopt;
  }
}

Answer signal_own_thread(long id, int signal_number) {
  Thread* thread = find_thread(id);
  return thread != nullptr ? Answer{signal_thread(*thread, signal_number)} : std::nullopt;
}

Answer about_process(const SystemCall& call, ucontext_t& context) {
  // clang-format off
  switch (call.number) {
    case SYS_rt_sigaction: return set_signal_action(call);
    case SYS_rt_sigprocmask: return set_signal_mask(call, context);
    case SYS_sigaltstack: return set_signal_stack(call, context);
    case SYS_kill: case SYS_tkill: return signal_own_thread(call.integer(0), call.integer(1));
    case SYS_tgkill: return signal_own_thread(call.integer(1), call.integer(2));

    case SYS_fork: case SYS_clone: case SYS_clone3: return fork_process(call);
    case SYS_execve: case SYS_execveat: return replace_program(call);
    case SYS_exit: return end_thread(call);
    case SYS_exit_group: return end_process(call);

    case SYS_getpid: return simulated_process_id();
    case SYS_gettid: return simulated_thread_id(*this_thread);
    case SYS_uname: return name_machine(call);
    case SYS_sched_getaffinity: return read_affinity(call);
    case SYS_sched_setaffinity: return 0;
    case SYS_prlimit64: return read_limit(call);
    case SYS_getrusage: return read_usage(call);
    case SYS_getrandom: return read_random_bytes(call);
    default: return std::nullopt;
  }
  // clang-format on
}

long answer(const SystemCall& call, ucontext_t& context) {
  if (const Answer result = about_descriptors(call)) return *result;
  if (const Answer result = about_time(call)) return *result;
  if (const Answer result = about_process(call, context)) return *result;
  auto& passed_on = channel().passed_on_calls;
  if (static_cast<std::size_t>(call.number) < passed_on.size())
    passed_on.set(static_cast<std::size_t>(call.number));
  return pass_on(call);
}

bool is_clone(long number) {
  return number == SYS_clone || number == SYS_clone3 || number == SYS_fork || number == SYS_vfork;
}

/// These come from inside allocators and their hooks, and no other thread may run meanwhile.
bool manages_memory(long number) {
  return number == SYS_mmap || number == SYS_munmap || number == SYS_mprotect ||
         number == SYS_brk || number == SYS_madvise || number == SYS_mremap;
}

void on_system_call(int signal_number, siginfo_t* cause, void* context_address) {
  constexpr int by_user_dispatch = 2;
  if (cause->si_code != by_user_dispatch) {
    return pass_to_program(signal_number, cause, context_address);
  }
  auto& context = *static_cast<ucontext_t*>(context_address);
  greg_t* registers = context.uc_mcontext.gregs;
  const SystemCall call{registers[REG_RAX],
                        {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                         registers[REG_R10], registers[REG_R8], registers[REG_R9]}};
  ++this_thread->entries;
  if (call.number == SYS_rt_sigreturn) return return_from_signal_afterwards(context);
  if (is_clone(call.number) && shares_memory(call)) return clone_afterwards(context);
  if (manages_memory(call.number)) {
    registers[REG_RAX] = to_kernel(call);
    return;
  }
  const Call inside;
  registers[REG_RAX] = answer(call, context);
}

}  // namespace

void handle_system_calls() {
  reserve_signal(SIGSYS, on_system_call);
}

}  // namespace pollab::device::rank
