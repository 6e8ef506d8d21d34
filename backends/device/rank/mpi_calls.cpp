// Stands between the application and any MPI library, to tell whose code is running. Only the calls
// that can communicate or wait are here; the rest count as the application's computation.
#include <dlfcn.h>
#include <link.h>

#include <string_view>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/joining.hpp"
#include "pollab/backends/device/rank/polling.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"

namespace pollab::device::rank {
namespace {

// No MPI function has more arguments, or one that is not an integer or a pointer. So whatever the
// library's types are, this passes them on.
#define POLLAB_PARAMETERS                                                                         \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, \
      long m
#define POLLAB_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

enum class Role : std::uint8_t { communicates, reads_clock, initialises, finalises, controls };

void* find_in_library(const char* name) {
  if (void* found = dlsym(RTLD_NEXT, name)) return found;
  // Python keeps the library's names to the module that loaded it.
  for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
    if (std::string_view{object->l_name}.find("/libmpi") == std::string_view::npos) continue;
    void* library = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (void* found = library != nullptr ? dlsym(library, name) : nullptr) return found;
  }
  return nullptr;
}

class InLibrary {
 public:
  InLibrary(Role role, long first_argument) : role_(role) {
    if (role == Role::initialises) join_as_application();
    is_outermost_ = is_simulated() && this_thread->library_depth == 0;
    if (!is_outermost_) return;
    const Call call;
    this_thread->library_depth = 1;
    end_idle_loop();
    const int level = static_cast<int>(first_argument);
    if (role == Role::finalises) mark(Request::finalising);
    if (role == Role::controls && level == 0) mark(Request::stop_timing);
    if (role == Role::controls && level == 1) mark(Request::start_timing);
    if (role == Role::communicates && !code_is_counted()) {
      spend(sim::Activity::matching, channel().setup.costs.mpi_call);
    }
  }
  InLibrary(const InLibrary&) = delete;
  InLibrary& operator=(const InLibrary&) = delete;

  ~InLibrary() {
    if (!is_outermost_ || !is_simulated()) return;
    const Call call;
    end_idle_loop();
    if (role_ == Role::initialises) mark(Request::initialised);
    this_thread->library_depth = 0;
  }

 private:
  static void mark(Request request) {
    wait_for_job();
    tell_simulator(request);
  }

  Role role_;
  bool is_outermost_;
};

template <class Result>
Result call_library(void*& function, const char* name, Role role, POLLAB_PARAMETERS) {
  const InLibrary in_library{role, a};
  if (function == nullptr) function = find_in_library(name);
  if (function == nullptr) fail(std::string{"calls "} + name + ", which its MPI library lacks");
  return reinterpret_cast<Result (*)(POLLAB_PARAMETERS)>(function)(POLLAB_ARGUMENTS);
}

}  // namespace

#define POLLAB_FORWARD(Result, name, role)                                      \
  POLLAB_STAND_IN Result name(POLLAB_PARAMETERS) {                              \
    static constinit void* function = nullptr;                                  \
    return call_library<Result>(function, #name, Role::role, POLLAB_ARGUMENTS); \
  }
// Fortran's bindings, and tools, call the second name.
#define POLLAB_MPI_AS(Result, name, role) \
  POLLAB_FORWARD(Result, MPI_##name, role) POLLAB_FORWARD(Result, PMPI_##name, role)
#define POLLAB_MPI(name) POLLAB_MPI_AS(int, name, communicates)

POLLAB_MPI_AS(int, Init, initialises)
POLLAB_MPI_AS(int, Init_thread, initialises)
POLLAB_MPI_AS(int, Finalize, finalises)
POLLAB_MPI_AS(int, Pcontrol, controls)
POLLAB_MPI_AS(double, Wtime, reads_clock)
#include "pollab/backends/device/rank/mpi_calls.inc"

}  // namespace pollab::device::rank
