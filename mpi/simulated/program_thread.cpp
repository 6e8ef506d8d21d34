#include "pollab/mpi/simulated/program_thread.hpp"

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "pollab/mpi/simulated/rank_host.hpp"
#include "pollab/mpi/simulated/warnings.hpp"

namespace pollab::mpi {
namespace {

using KeyDestructor = void (*)(void*);

/// Lower ones are the C library's, which a library's constructor got before it had stand-ins.
constexpr pthread_key_t first_own_key = PTHREAD_KEYS_MAX;

std::mutex keys_lock;
/// From `first_own_key` on.
std::vector<KeyDestructor> key_destructors;

KeyDestructor destructor_of(pthread_key_t key) {
  const std::scoped_lock held{keys_lock};
  return key_destructors.at(key - first_own_key);
}

std::map<pthread_key_t, void*>& values_of_this_thread() {
  if (calling_helper != nullptr) return calling_helper->data.key_values;
  if (calling_rank != nullptr) return calling_rank->own.thread.key_values;
  thread_local std::map<pthread_key_t, void*> of_no_rank;
  return of_no_rank;
}

struct HelperStart {
  RankHost& rank;
  Picoseconds time;
  void* (*function)(void*);
  void* argument;
};

void* run_helper(void* owned_start) {
  const HelperStart start = *std::unique_ptr<HelperStart>{static_cast<HelperStart*>(owned_start)};
  // Made before the program's thread-local objects, and so destroyed after them.
  thread_local const std::unique_ptr helper =
      std::make_unique<HelperThread>(start.rank, start.time);
  calling_rank = &helper->rank;
  return start.function(start.argument);
}

}  // namespace

int HelperThread::start(RankHost& rank, pthread_t* thread, const pthread_attr_t* attributes,
                        void* (*function)(void*), void* argument) {
  rank.warn(
      "threads",
      std::string{
          "it started a thread. Threads run in host time, and the rank's waits for them count "
          "as its computation. They see the folder, environment and standard streams of "
          "whichever rank is running. Use one thread (OMP_NUM_THREADS=1, and no num_threads "
          "clause); "} +
          real_processes_remedy + ".");
  const Picoseconds time = rank.now();
  const CallingAs simulator{nullptr};
  auto* start = new HelperStart{rank, time, function, argument};
  rank.has_started_threads = true;
  ++rank.live_helpers;
  const int error = pthread_create(thread, attributes, run_helper, start);
  if (error == 0) return 0;
  --rank.live_helpers;
  delete start;
  if (error == EAGAIN) {
    rank.warn("too many threads",
              "it cannot start a thread, since all simulated ranks share one process's limit; use "
              "fewer threads, or raise `ulimit -u` and vm.max_map_count.");
  }
  return error;
}

HelperThread::HelperThread(RankHost& its_rank, Picoseconds started_at)
    : rank(its_rank), origin_(started_at) {
  calling_helper = this;
  rank.adopt_thread();
}

HelperThread::~HelperThread() {
  // A destructor may set other values.
  while (!data.key_values.empty()) {
    calling_rank = nullptr;
    const auto [key, value] = *data.key_values.begin();
    data.key_values.erase(key);
    const KeyDestructor destructor = destructor_of(key);
    calling_rank = &rank;
    if (value != nullptr && destructor != nullptr) destructor(value);
  }
  calling_rank = nullptr;
  std::free(data.thread_locals);
  --rank.live_helpers;
}

Picoseconds HelperThread::now(Picoseconds main_threads_reading) {
  const Picoseconds elapsed = std::chrono::steady_clock::now() - host_origin_;
  origin_ = std::max(origin_, main_threads_reading - elapsed);
  return origin_ + elapsed;
}

pthread_key_t add_thread_key(KeyDestructor destructor) {
  const CallingAs simulator{nullptr};
  const std::scoped_lock held{keys_lock};
  key_destructors.push_back(destructor);
  return first_own_key + static_cast<pthread_key_t>(key_destructors.size() - 1);
}

void remove_thread_key(pthread_key_t key) {
  const std::scoped_lock held{keys_lock};
  if (key - first_own_key < key_destructors.size()) key_destructors[key - first_own_key] = nullptr;
}

void set_thread_value(pthread_key_t key, void* value) {
  const bool is_main_thread = calling_rank != nullptr && calling_helper == nullptr;
  auto& values = values_of_this_thread();
  const CallingAs simulator{nullptr};
  if (key < first_own_key && !is_main_thread) {
    pthread_setspecific(key, value);
  } else {
    values[key] = value;
  }
}

void* thread_value(pthread_key_t key) {
  const auto& values = values_of_this_thread();
  if (const auto found = values.find(key); found != values.end()) return found->second;
  return key < first_own_key ? pthread_getspecific(key) : nullptr;
}

}  // namespace pollab::mpi
