// What one process cannot give to each of its ranks. A rank that uses it is told so, or stopped.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <spawn.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "pollab/mpi/simulated/stand_ins/program_time.hpp"
#include "pollab/mpi/simulated/stand_ins/table.hpp"
#include "pollab/mpi/simulated/warnings.hpp"

namespace pollab::mpi {
namespace {

void warn_of(RankHost& rank, const std::string& what) {
  rank.warn(what, what + "; " + real_processes_remedy + ".");
}

[[noreturn]] void stop_for(RankHost& rank, const std::string& what) {
  rank.abort(1, what + "; " + real_processes_remedy);
}

void count_waits(RankHost& rank) {
  rank.count_waits_once();
}

void warn_of_program(RankHost& rank) {
  count_waits(rank);
  warn_of(rank,
          "it started another program, which runs in host time, sees this machine and no simulated "
          "node, and is the child of every simulated rank. Waits for its end count as computation");
}

// The stream has to come from the malloc that its buffer will.
std::FILE* open_pipe(RankHost& rank, const char* command, const char* mode) {
  warn_of_program(rank);
  const CallingAs program{&rank};
  return popen(command, mode);
}

int close_pipe(RankHost& rank, std::FILE* stream) {
  count_waits(rank);
  const CallingAs program{&rank};
  return pclose(stream);
}

void warn_of_fork(RankHost& rank) {
  warn_of(rank,
          "it forked. The child runs in host time, may not call MPI, and is the child of every "
          "simulated rank, so wait for it by its process ID");
}

void warn_of_affinity(RankHost& rank) {
  warn_of(rank,
          "it chose its CPUs, which binds the whole simulator and no simulated core. Place ranks "
          "with platform.ranks_per_node and platform.cores_per_node");
}

int choose_cpus(RankHost& rank, pid_t process, std::size_t bytes, const cpu_set_t* cpus) {
  warn_of_affinity(rank);
  return sched_setaffinity(real_process_id(rank, process), bytes, cpus);
}

void warn_of_record_lock(RankHost& rank) {
  warn_of(rank,
          "it locked a file with fcntl or lockf, which keeps out no other simulated rank, since "
          "they are one process. Order the writes with messages");
}

void stop_for_hash_table(RankHost& rank) {
  static const RankHost* const owner = &rank;
  if (owner != &rank)
    stop_for(rank, "all simulated ranks would share the table of hcreate. Use hcreate_r");
}

void stop_for_exec(RankHost& rank) {
  stop_for(rank, "it called exec, which would replace the whole simulator. Fork first");
}

void stop_for_thread_exit(RankHost& rank) {
  stop_for(rank, "it ended its main thread, which all simulated ranks share. Return from main");
}

void stop_for_daemon(RankHost& rank) {
  stop_for(rank, "it called daemon or chroot, which would take the whole simulator along");
}

void warn_of_user(RankHost& rank) {
  warn_of(rank, "it set its user or group, which changes that of every simulated rank");
}

/// A vfork would skip the handler that tells the child that it is no rank.
void* forking() {
  return preceded<::fork, warn_of_fork>();
}

int control_file(int descriptor, int command, void* argument) {
  if ((command == F_SETLK || command == F_SETLKW) && calling_rank != nullptr) {
    RankHost& rank = *calling_rank;
    const CallingAs simulator{nullptr};
    warn_of_record_lock(rank);
  }
  return fcntl(descriptor, command, argument);
}

/// For execl and execlp, which have their words as arguments.
template <auto with_list>
int execute_words(const char* program, const char* first, ...) {
  std::vector<char*> words{const_cast<char*>(first)};
  std::va_list rest;
  va_start(rest, first);
  while (words.back() != nullptr) words.push_back(va_arg(rest, char*));
  va_end(rest);
  return StandIn<with_list, Preceded<with_list, stop_for_exec>::call,
                 Serves{.helpers = true}>::call(program, words.data());
}

/// The kernel would find a simulated date long past. The flag has one value for both kinds.
template <auto Real, class Timer>
int start_host_timer(RankHost& rank, Timer timer, int flags, const itimerspec* setting,
                     itimerspec* earlier) {
  static_assert(TIMER_ABSTIME == int{TFD_TIMER_ABSTIME});
  warn_of_host_timer(rank);
  itimerspec real = *setting;
  if ((flags & TIMER_ABSTIME) != 0 && as_duration(real.it_value).count() != 0) {
    const clockid_t clock = clock_of(real.it_value);
    real.it_value = as_timespec(time_until(rank, clock, real.it_value) + read_host_time(clock));
  }
  return Real(timer, flags, &real, earlier);
}

// Clang makes "never returns" part of a function's type, which `preceded` could not take apart.
void exit_posix_thread(void* result) {
  ::pthread_exit(result);
}

void exit_c11_thread(int result) {
  ::thrd_exit(result);
}

}  // namespace

void warn_of_host_timer(RankHost& rank) {
  warn_of(rank,
          "it set a timer that runs in host time, and whose signal goes to whichever simulated "
          "rank is running. Use alarm, or setitimer with ITIMER_REAL");
}

StandInTable inseparable_stand_ins() {
  return {
      {"fork", forking()},
      {"vfork", forking()},
      {"system", preceded<::system, warn_of_program>()},
      {"posix_spawn", preceded<::posix_spawn, warn_of_program>()},
      {"posix_spawnp", preceded<::posix_spawnp, warn_of_program>()},
      {"popen", stand_in_unless_forked<::popen, open_pipe>()},
      {"pclose", stand_in_unless_forked<::pclose, close_pipe>()},
      {"wait", preceded<::wait, count_waits>()},
      {"waitpid", preceded<::waitpid, count_waits>()},
      {"waitid", preceded<::waitid, count_waits>()},
      {"wait3", preceded<::wait3, count_waits>()},
      {"wait4", preceded<::wait4, count_waits>()},
      {"execv", preceded<::execv, stop_for_exec>()},
      {"execve", preceded<::execve, stop_for_exec>()},
      {"execvp", preceded<::execvp, stop_for_exec>()},
      {"execvpe", preceded<::execvpe, stop_for_exec>()},
      {"execl", address_of(execute_words<::execv>)},
      {"execlp", address_of(execute_words<::execvp>)},
      {"pthread_exit", preceded<exit_posix_thread, stop_for_thread_exit>()},
      {"thrd_exit", preceded<exit_c11_thread, stop_for_thread_exit>()},
      {"daemon", preceded<::daemon, stop_for_daemon>()},
      {"chroot", preceded<::chroot, stop_for_daemon>()},
      {"hcreate", preceded<::hcreate, stop_for_hash_table>()},
      {"setuid", preceded<::setuid, warn_of_user>()},
      {"seteuid", preceded<::seteuid, warn_of_user>()},
      {"setgid", preceded<::setgid, warn_of_user>()},
      {"setegid", preceded<::setegid, warn_of_user>()},
      {"sched_setaffinity", stand_in_unless_forked<::sched_setaffinity, choose_cpus>()},
      {"pthread_setaffinity_np", preceded<::pthread_setaffinity_np, warn_of_affinity>()},
      {"lockf", preceded<::lockf, warn_of_record_lock>()},
      {"lockf64", preceded<::lockf, warn_of_record_lock>()},
      {"fcntl", address_of(control_file)},
      {"fcntl64", address_of(control_file)},
      {"timer_settime",
       stand_in_on_any_thread<::timer_settime, start_host_timer<::timer_settime, timer_t>>()},
      {"timerfd_settime",
       stand_in_on_any_thread<::timerfd_settime, start_host_timer<::timerfd_settime, int>>()},
  };
}

}  // namespace pollab::mpi
