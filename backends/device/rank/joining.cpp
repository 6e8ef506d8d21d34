#include "pollab/backends/device/rank/joining.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <charconv>
#include <string_view>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/cycle_counter.hpp"
#include "pollab/backends/device/rank/lifetimes.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/spin_watch.hpp"
#include "pollab/backends/device/rank/system_calls.hpp"

namespace pollab::device::rank {
namespace {

constinit Channel* mapped_channel = nullptr;
constinit bool has_mpi = false;

void map_channel(char** environment) {
  const std::string prefix = std::string{channel_variable} + '=';
  for (; *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    if (!entry.starts_with(prefix)) continue;
    int descriptor = -1;
    std::from_chars(entry.begin() + prefix.size(), entry.end(), descriptor);
    // A process in between may have closed the descriptor, and used its number again.
    struct stat status {};
    if (to_kernel(SYS_fstat, descriptor, &status) < 0 || status.st_size != sizeof(Channel)) return;
    // Far from the libraries, whose detours need free addresses near them.
    constexpr long preferred_address = 0x2000'0000'0000;
    const long address =
        to_kernel(SYS_mmap, preferred_address, sizeof(Channel), PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    if (address < 0) return;
    to_kernel(SYS_madvise, address, sizeof(Channel), MADV_DONTDUMP);
    mapped_channel = reinterpret_cast<Channel*>(address);
  }
}

/// A program without MPI counts as a library from start to end.
bool join_at_depth(int library_depth) {
  if (this_thread != nullptr) return true;
  if (!is_in_job() || channel().process_id != 0) return false;
  channel().process_id = static_cast<int>(to_kernel(SYS_getpid));
  channel().has_joined = true;
  to_kernel(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);

  Thread& self = add_thread(channel().turn_start);
  this_thread = &self;
  limit_turn();
  self.kernel_id = static_cast<int>(to_kernel(SYS_gettid));
  self.library_depth = library_depth;
  handle_system_calls();
  emulate_cycle_counter();
  handle_samples();
  calibrate_stopwatch();
  begin_simulating(self);
  return true;
}

bool executable_needs_verbs() {
  const char* names = nullptr;
  for (const ElfW(Dyn)* entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = reinterpret_cast<const char*>(entry->d_un.d_ptr);
  }
  for (const ElfW(Dyn)* entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    if (std::string_view{names + entry->d_un.d_val}.starts_with("libibverbs.so")) return true;
  }
  return false;
}

/// SimGrid has MPI's functions too, and pollab's own executables link it without calling them.
bool links_mpi() {
  const void* function = dlsym(RTLD_NEXT, "PMPI_Init");
  Dl_info owner{};
  return function != nullptr && dladdr(function, &owner) != 0 &&
         std::string_view{owner.dli_fname}.find("/libsimgrid.so") == std::string_view::npos;
}

/// It loads MPI late, and has started threads by then.
bool is_python(std::string_view command) {
  return command.substr(command.rfind('/') + 1).starts_with("python");
}

// It runs before any other library's, even the C library's, which has no environment yet.
[[gnu::constructor]] void join_at_load(int count, char** words, char** environment) {
  map_channel(environment);
  if (!is_in_job()) return;
  if (links_mpi() || (count > 0 && is_python(words[0]))) {
    join_as_application();
  } else if (executable_needs_verbs()) {
    join();
  }
}

}  // namespace

Channel& channel() {
  return *mapped_channel;
}

bool is_in_job() {
  return mapped_channel != nullptr;
}

bool join() {
  return join_at_depth(1);
}

bool runs_mpi() {
  return has_mpi;
}

bool join_as_application() {
  has_mpi = true;
  return join_at_depth(0);
}

}  // namespace pollab::device::rank
