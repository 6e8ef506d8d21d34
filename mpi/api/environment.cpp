// Starting and ending, time and memory.
#include <cstdarg>
#include <cstdlib>

#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {

extern "C" {

int PMPI_Init(int* /*argc*/, char*** /*argv*/) {
  return call_any_time([&](Process& process) { process.initialize(MPI_THREAD_SINGLE); });
}

int PMPI_Init_thread(int* /*argc*/, char*** /*argv*/, int required, int* provided) {
  return call_any_time([&](Process& process) {
    process.initialize(required);
    mpi::required(provided) = process.thread_level;
  });
}

int PMPI_Initialized(int* flag) {
  return call_any_time([&](Process& process) { required(flag) = process.initialized; });
}

int PMPI_Finalize() {
  return call([&](Process& process) { process.finalize(); });
}

int PMPI_Finalized(int* flag) {
  return call_any_time([&](Process& process) {
    required(flag) = process.initialized && process.endpoint == nullptr;
  });
}

int PMPI_Abort(MPI_Comm /*comm*/, int code) {
  return call_any_time([&](Process& process) {
    // Only the low byte reaches a shell, and an aborted job must not look successful.
    const int status = code & 0xff;
    process.host.abort(status != 0 ? status : 1,
                       fmt::format("MPI_Abort was called with code {}", code));
  });
}

int PMPI_Query_thread(int* provided) {
  return call([&](Process& process) { required(provided) = process.thread_level; });
}

int PMPI_Is_thread_main(int* flag) {
  return call([&](Process& process) {
    required(flag) = pthread_equal(pthread_self(), process.main_thread) != 0;
  });
}

int PMPI_Get_processor_name(char* name, int* length) {
  return call([&](Process& process) {
    required(length) = copy_text(process.host.node_name(), name, MPI_MAX_PROCESSOR_NAME);
  });
}

int PMPI_Get_version(int* version, int* subversion) {
  return call_any_time([&](Process&) {
    required(version) = MPI_VERSION;
    required(subversion) = MPI_SUBVERSION;
  });
}

int PMPI_Get_library_version(char* text, int* length) {
  return call_any_time([&](Process&) {
    required(length) = copy_text("pollab " POLLAB_VERSION, text, MPI_MAX_LIBRARY_VERSION_STRING);
  });
}

int PMPI_Alloc_mem(MPI_Aint size, MPI_Info /*info*/, void* address) {
  return call([&](Process& process) {
    if (size < 0) fail(MPI_ERR_ARG, "the size {} is negative", size);
    void*& memory = required(static_cast<void**>(address));
    constexpr std::size_t cache_line_bytes = 64;
    if (posix_memalign(&memory, cache_line_bytes, static_cast<std::size_t>(size)) != 0)
      fail(MPI_ERR_NO_MEM, "there is no room for {} bytes", size);
    process.allocations[memory] = static_cast<std::size_t>(size);
  });
}

int PMPI_Free_mem(void* memory) {
  return call([&](Process& process) {
    if (memory == nullptr) return;
    const auto allocation = process.allocations.extract(memory);
    if (allocation.empty()) fail(MPI_ERR_ARG, "the memory did not come from MPI_Alloc_mem");
    process.endpoint->forget_memory({static_cast<std::byte*>(memory), allocation.mapped()});
    std::free(memory);
  });
}

int PMPI_Pcontrol(const int level, ...) {
  const char* phase = nullptr;
  int done = 0;
  int all = 0;
  std::va_list further;
  va_start(further, level);
  if (level == POLLAB_PHASE) phase = va_arg(further, const char*);
  if (level == POLLAB_PROGRESS) {
    done = va_arg(further, int);
    all = va_arg(further, int);
  }
  va_end(further);
  return call_any_time([&](Process& process) {
    if (level == POLLAB_PROGRESS) return process.host.note_progress(done, all);
    if (process.endpoint == nullptr) return;
    if (level == POLLAB_PHASE) return process.endpoint->name_phase(phase != nullptr ? phase : "");
    process.region.control(*process.endpoint, level);
  });
}

double PMPI_Wtime() {
  double seconds = 0;
  call_any_time([&](Process& process) { seconds = process.host.read_clock(); });
  return seconds;
}

double PMPI_Wtick() {
  return 1e-9;
}

}  // extern "C"
}  // namespace pollab::mpi
