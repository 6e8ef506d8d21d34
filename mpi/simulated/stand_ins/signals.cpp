// Signals and alarms. The process has one handler for each signal, which calls the running rank's.
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <optional>

#include "pollab/mpi/simulated/stand_ins/program_time.hpp"
#include "pollab/mpi/simulated/stand_ins/table.hpp"
#include "pollab/mpi/simulated/warnings.hpp"

namespace pollab::mpi {
namespace {

using SignalAction = struct sigaction;

/// The simulator's own, for the signals that some rank has taken over.
std::array<std::optional<SignalAction>, NSIG> first_actions;

/// A program starts with no handlers, but goes on ignoring what its parent ignored.
SignalAction action_of(const RankHost& rank, int number) {
  const auto own = rank.own.signal_actions.find(number);
  if (own != rank.own.signal_actions.end()) return own->second;
  SignalAction action{};
  if (first_actions[number]->sa_handler == SIG_IGN) action.sa_handler = SIG_IGN;
  return action;
}

void take_default_action(int number, const siginfo_t& cause) {
  if (number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGCONT) return;
  SignalAction first = *first_actions[number];
  if (first.sa_handler == SIG_IGN) first.sa_handler = SIG_DFL;
  sigaction(number, &first, nullptr);
  // A fault comes again by itself, with its address.
  if (cause.si_code <= 0 || (number != SIGSEGV && number != SIGBUS)) raise(number);
}

void dispatch_signal(int number, siginfo_t* cause, void* context) {
  RankHost* const rank = calling_helper != nullptr ? &calling_helper->rank : RankHost::selected();
  const SignalAction action = rank != nullptr ? action_of(*rank, number) : SignalAction{};
  if (action.sa_handler == SIG_IGN) return;
  if (action.sa_handler == SIG_DFL) return take_default_action(number, *cause);
  if ((action.sa_flags & SA_RESETHAND) != 0) rank->own.signal_actions.at(number) = {};
  ++rank->own.handled_signals;
  const CallingAs program{rank};
  if ((action.sa_flags & SA_SIGINFO) != 0) return action.sa_sigaction(number, cause, context);
  action.sa_handler(number);
}

int set_action(RankHost& rank, int number, const SignalAction* action, SignalAction* earlier) {
  SignalAction real{};
  if (sigaction(number, nullptr, &real) != 0) return -1;
  if (!first_actions[number]) first_actions[number] = real;
  const SignalAction before = action_of(rank, number);
  if (action != nullptr) {
    real = *action;
    real.sa_sigaction = dispatch_signal;
    // The simulator reports a stack overflow from a stack of its own.
    const int stack_flag = first_actions[number]->sa_flags & SA_ONSTACK;
    real.sa_flags = (real.sa_flags & ~SA_RESETHAND) | SA_SIGINFO | stack_flag;
    if (action->sa_handler == SIG_IGN || action->sa_handler == SIG_DFL) real.sa_flags |= SA_RESTART;
    if (sigaction(number, &real, nullptr) != 0) return -1;
    rank.own.signal_actions[number] = *action;
  }
  if (earlier != nullptr) *earlier = before;
  return 0;
}

template <unsigned flags>
sighandler_t set_handler(RankHost& rank, int number, sighandler_t handler) {
  SignalAction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return set_action(rank, number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

/// With the signals that it holds back, which the next rank's mask would let through.
class SignalMask final : public ProcessState::Setting {
 public:
  SignalMask() { pthread_sigmask(SIG_BLOCK, nullptr, &mask_); }

  void exchange() override {
    const std::vector<int> held_back = std::exchange(pending_, take_pending());
    const sigset_t other = mask_;
    pthread_sigmask(SIG_SETMASK, &other, &mask_);
    for (const int number : held_back) raise(number);
  }

 private:
  static std::vector<int> take_pending() {
    sigset_t pending{};
    sigpending(&pending);
    std::vector<int> numbers;
    const timespec at_once{};
    for (int number = 0;
         sigisemptyset(&pending) == 0 && (number = sigtimedwait(&pending, nullptr, &at_once)) > 0;)
      numbers.push_back(number);
    return numbers;
  }

  sigset_t mask_{};
  std::vector<int> pending_;
};

/// Signal 0 only asks whether the process is there.
pid_t receiver_of(RankHost& rank, pid_t process, int number) {
  const pid_t real = real_process_id(rank, process);
  if (number != 0 && real == getpid() && process != process_id_of(rank)) {
    rank.abort(1, std::string{"it sent a signal to another rank, which would reach the sender, "
                              "since simulated ranks are one process. Send a message; "} +
                      real_processes_remedy);
  }
  return real;
}

int send_signal(RankHost& rank, pid_t process, int number) {
  return kill(receiver_of(rank, process, number), number);
}

int queue_signal(RankHost& rank, pid_t process, int number, sigval value) {
  return sigqueue(receiver_of(rank, process, number), number, value);
}

// Alarms, in simulated time.

int get_timer(RankHost& rank, __itimer_which_t which, itimerval* timer) {
  using std::chrono::microseconds;
  if (which != ITIMER_REAL) return getitimer(which, timer);
  const Picoseconds time = rank.now();
  const RankHost::Alarm alarm = rank.alarm();
  *timer = {.it_interval = as_timeval(duration_cast<microseconds>(alarm.interval))};
  if (alarm.due != never)
    timer->it_value = as_timeval(std::chrono::ceil<microseconds>(alarm.due - time));
  return 0;
}

int set_timer(RankHost& rank, __itimer_which_t which, const itimerval* timer, itimerval* earlier) {
  if (which != ITIMER_REAL) {
    warn_of_host_timer(rank);
    return setitimer(which, timer, earlier);
  }
  const auto capped = [](const timeval& time) -> Picoseconds {
    return std::min<std::chrono::nanoseconds>(as_duration(time), std::chrono::days{30});
  };
  const itimerval wanted = timer != nullptr ? *timer : itimerval{};
  if (earlier != nullptr) get_timer(rank, which, earlier);
  const Picoseconds delay = capped(wanted.it_value);
  rank.set_alarm(delay > Picoseconds{0}
                     ? RankHost::Alarm{rank.now() + delay, capped(wanted.it_interval)}
                     : RankHost::Alarm{});
  return 0;
}

unsigned set_alarm_seconds(RankHost& rank, unsigned seconds) {
  itimerval timer{.it_value = {.tv_sec = seconds}};
  set_timer(rank, ITIMER_REAL, &timer, &timer);
  return static_cast<unsigned>(
      std::chrono::ceil<std::chrono::seconds>(as_duration(timer.it_value)).count());
}

useconds_t set_alarm_microseconds(RankHost& rank, useconds_t delay, useconds_t interval) {
  itimerval timer{.it_interval = {.tv_usec = interval}, .it_value = {.tv_usec = delay}};
  set_timer(rank, ITIMER_REAL, &timer, &timer);
  return static_cast<useconds_t>(as_duration(timer.it_value) / std::chrono::microseconds{1});
}

int pause_until_signal(RankHost& rank) {
  if (rank.alarm().due == never) return pause();
  sleep_for(rank, std::chrono::days{30});
  errno = EINTR;
  return -1;
}

}  // namespace

StandInTable signal_stand_ins() {
  return {
      {"sigaction", stand_in_on_any_thread<::sigaction, set_action>()},
      {"signal", stand_in_on_any_thread<::signal, set_handler<SA_RESTART>>()},
      // What strict ISO C calls in its place.
      {"__sysv_signal",
       stand_in_on_any_thread<::__sysv_signal, set_handler<SA_RESETHAND | SA_NODEFER>>()},
      {"sigprocmask", preceded<::sigprocmask, claim<SignalMask>>()},
      {"pthread_sigmask", preceded<::pthread_sigmask, claim<SignalMask>>()},
      {"kill", stand_in_on_any_thread<::kill, send_signal>()},
      {"sigqueue", stand_in_on_any_thread<::sigqueue, queue_signal>()},
      {"getitimer", stand_in_unless_forked<::getitimer, get_timer>()},
      {"setitimer", stand_in_unless_forked<::setitimer, set_timer>()},
      {"alarm", stand_in_unless_forked<::alarm, set_alarm_seconds>()},
      {"ualarm", stand_in_unless_forked<::ualarm, set_alarm_microseconds>()},
      {"pause", stand_in_unless_forked<::pause, pause_until_signal>()},
  };
}

}  // namespace pollab::mpi
