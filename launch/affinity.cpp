#include "pollab/launch/affinity.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <cstdlib>
#include <mutex>
#include <optional>

#include "pollab/launch/system.hpp"

namespace pollab::launch {
namespace {

std::once_flag first_pinning;
std::optional<cpu_set_t> cpus_before_pinning;

void confine_this_thread(const std::vector<int>& cpus) {
  std::call_once(first_pinning,
                 [] { sched_getaffinity(0, sizeof(cpu_set_t), &cpus_before_pinning.emplace()); });
  cpu_set_t only{};
  for (const int cpu : cpus) CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
}

/// A runtime that is loaded has already sized its teams, by the CPUs that the process began with.
/// Asking it could make it bind threads.
std::ptrdiff_t openmp_team_size() {
  const int chosen = std::atoi(environment_value("OMP_NUM_THREADS").c_str());
  if (chosen > 0) return chosen;
  return dlsym(RTLD_DEFAULT, "omp_get_max_threads") != nullptr ? std::ssize(allowed_cpus()) : 1;
}

}  // namespace

std::vector<int> allowed_cpus() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

void pin_this_thread(int cpu) {
  if (cpu != unpinned) confine_this_thread({cpu});
}

void confine_program(const std::vector<int>& share) {
  if (!share.empty() && openmp_team_size() <= std::ssize(share)) confine_this_thread(share);
}

void unpin(std::thread& thread) {
  if (cpus_before_pinning)
    pthread_setaffinity_np(thread.native_handle(), sizeof(cpu_set_t), &*cpus_before_pinning);
}

}  // namespace pollab::launch
