// pollab's own threads in a rank's process.
#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace pollab::launch {

/// The thread has all signals blocked, so that a program's handlers never run there.
template <class... Arguments>
[[nodiscard]] std::thread start_side_thread(Arguments&&... arguments) {
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread{std::forward<Arguments>(arguments)...};
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace pollab::launch
