#include "pollab/launch/calling_threads.hpp"

#include <sys/stat.h>

#include <algorithm>

namespace pollab::launch {
namespace {

std::atomic<const std::atomic<int>*> waiting_threads = nullptr;
std::atomic<int> library_threads = 0;

}  // namespace

int count_threads() {
  // A folder has two links of its own, and one for each folder inside it.
  struct stat tasks {};
  return stat("/proc/self/task", &tasks) == 0 ? static_cast<int>(tasks.st_nlink) - 2 : 0;
}

void allow_calling_threads(const std::atomic<int>& waiting, int threads_of_library) {
  library_threads = threads_of_library;
  waiting_threads = &waiting;
}

bool another_thread_may_call() {
  const std::atomic<int>* waiting = waiting_threads;
  if (waiting == nullptr) return false;
  const int threads = count_threads() - library_threads;
  // A lone thread that does not wait may be in a loop of tests. Less than one means no /proc.
  return threads < 1 || threads > std::max(1, waiting->load());
}

}  // namespace pollab::launch
