// pollab's own threads in a rank's process.
#pragma once

#include <csignal>
#include <thread>
#include <utility>

#include "pollab/launch/affinity.hpp"

namespace pollab::launch {

/// The thread has all signals blocked, so that a program's handlers never run there, and is free to
/// leave the core on which its rank spins.
template <class... Arguments>
[[nodiscard]] std::thread start_side_thread(Arguments&&... arguments) {
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread{std::forward<Arguments>(arguments)...};
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  unpin(thread);
  return thread;
}

}  // namespace pollab::launch
