#include "pollab/launch/affinity.hpp"

#include <pthread.h>
#include <sched.h>

#include <mutex>
#include <optional>

namespace pollab::launch {
namespace {

std::once_flag first_pinning;
std::optional<cpu_set_t> cpus_before_pinning;

}  // namespace

void pin_this_thread(int cpu) {
  if (cpu == unpinned) return;
  std::call_once(first_pinning,
                 [] { sched_getaffinity(0, sizeof(cpu_set_t), &cpus_before_pinning.emplace()); });
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
}

void unpin(std::thread& thread) {
  if (cpus_before_pinning)
    pthread_setaffinity_np(thread.native_handle(), sizeof(cpu_set_t), &*cpus_before_pinning);
}

}  // namespace pollab::launch
