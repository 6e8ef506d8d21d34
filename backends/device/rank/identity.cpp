#include "pollab/backends/device/rank/identity.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>

#include "pollab/backends/device/rank/clocks.hpp"
#include "pollab/backends/device/rank/joining.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"

namespace pollab::device::rank {

int simulated_process_id() {
  return 5'000'000 + channel().setup.rank;
}

int simulated_thread_id(const Thread& thread) {
  return thread.index == 0 ? simulated_process_id() : 9'000'000 + static_cast<int>(thread.index);
}

Thread* find_thread(long id) {
  const auto found = std::ranges::find_if(threads(), [id](const Thread* thread) {
    return thread->kernel_id == id || simulated_thread_id(*thread) == id;
  });
  return found == threads().end() ? nullptr : *found;
}

long name_machine(const SystemCall& call) {
  const long result = to_kernel(call);
  if (result == 0 && is_in_job()) {
    std::ranges::copy(channel().setup.node_name, call.pointer<utsname>(0)->nodename);
  }
  return result;
}

long read_affinity(const SystemCall& call) {
  const std::span mask{call.pointer<unsigned char>(2), static_cast<std::size_t>(call.arguments[1])};
  const std::uint32_t cores = channel().setup.cores;
  if (mask.size() * 8 < cores) return -EINVAL;
  std::ranges::fill(mask, 0);
  for (std::uint32_t core = 0; core < cores; ++core) mask[core / 8] |= 1U << core % 8;
  return static_cast<long>(mask.size());
}

// Nothing is really pinned, so this machine's limit on that does not apply.
long read_limit(const SystemCall& call) {
  SystemCall own = call;
  if (call.integer(0) == simulated_process_id()) own.arguments[0] = 0;
  if (call.integer(1) != RLIMIT_MEMLOCK) return to_kernel(own);
  if (auto* limit = call.pointer<rlimit>(3)) *limit = {RLIM_INFINITY, RLIM_INFINITY};
  return 0;
}

long read_usage(const SystemCall& call) {
  const long result = to_kernel(call);
  if (result < 0 || call.integer(0) == RUSAGE_CHILDREN) return result;
  auto& usage = *call.pointer<rusage>(1);
  usage.ru_utime = timeval_of(call.integer(0) == RUSAGE_THREAD ? this_thread->cpu_time
                                                               : channel().totals.cpu_time);
  usage.ru_stime = {};
  return result;
}

long read_random_bytes(const SystemCall& call) {
  static constinit std::mt19937_64* generator = nullptr;
  const RankSetup& setup = channel().setup;
  if (generator == nullptr) {
    generator = new std::mt19937_64{setup.seed << 24 ^ static_cast<std::uint64_t>(setup.rank)};
  }
  std::generate_n(call.pointer<unsigned char>(0), call.arguments[1],
                  [] { return static_cast<unsigned char>((*generator)()); });
  return call.arguments[1];
}

}  // namespace pollab::device::rank

// Scripts, and the commands that they run, are on the rank's node too.

POLLAB_STAND_IN int uname(utsname* names) noexcept {
  const long result =
      pollab::device::rank::name_machine({SYS_uname, {reinterpret_cast<long>(names)}});
  if (result < 0) errno = static_cast<int>(-result);
  return result < 0 ? -1 : 0;
}

POLLAB_STAND_IN int gethostname(char* name, std::size_t capacity) noexcept {
  utsname names{};
  uname(&names);
  const std::size_t bytes = std::strlen(names.nodename) + 1;
  std::memcpy(name, names.nodename, std::min(bytes, capacity));
  if (bytes <= capacity) return 0;
  errno = ENAMETOOLONG;
  return -1;
}
