// The threads of a simulated rank's program. Its main thread is the simulator's own, which all
// ranks take turns on. Any that it starts are helpers: real threads, which run in host time.
#pragma once

#include <pthread.h>

#include <chrono>
#include <cstddef>
#include <map>
#include <utility>

#include "pollab/engine/types.hpp"

namespace pollab::mpi {

class RankHost;

/// What each of a program's threads has to itself.
struct ThreadData {
  std::byte* thread_locals = nullptr;
  std::map<pthread_key_t, void*> key_values;
};

class HelperThread {
 public:
  /// Like pthread_create.
  static int start(RankHost& rank, pthread_t* thread, const pthread_attr_t* attributes,
                   void* (*function)(void*), void* argument);

  HelperThread(RankHost& its_rank, Picoseconds started_at);
  HelperThread(const HelperThread&) = delete;
  HelperThread& operator=(const HelperThread&) = delete;
  ~HelperThread();

  /// Runs at the host's pace from the time when the thread was started, and jumps ahead so as not
  /// to be behind what the main thread has read.
  [[nodiscard]] Picoseconds now(Picoseconds main_threads_reading);

  RankHost& rank;
  ThreadData data;

 private:
  Picoseconds origin_;
  std::chrono::steady_clock::time_point host_origin_ = std::chrono::steady_clock::now();
};

/// The rank whose program this thread is running. Null while it runs pollab's own code.
inline constinit thread_local RankHost* calling_rank = nullptr;
/// Null on the simulator's thread.
inline constinit thread_local HelperThread* calling_helper = nullptr;

/// Sets `calling_rank` for a while.
class CallingAs {
 public:
  explicit CallingAs(RankHost* rank) : earlier_(std::exchange(calling_rank, rank)) {}
  CallingAs(const CallingAs&) = delete;
  CallingAs& operator=(const CallingAs&) = delete;
  ~CallingAs() { calling_rank = earlier_; }

 private:
  RankHost* earlier_;
};

// Thread-specific values. The C library has only 1,024 keys, and one value of each for all ranks.
[[nodiscard]] pthread_key_t add_thread_key(void (*destructor)(void*));
void remove_thread_key(pthread_key_t key);
void set_thread_value(pthread_key_t key, void* value);
[[nodiscard]] void* thread_value(pthread_key_t key);

}  // namespace pollab::mpi
