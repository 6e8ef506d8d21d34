#include "pollab/mpi/library/call.hpp"

#include <utility>

#include "pollab/mpi/io/file.hpp"
#include "pollab/mpi/window/window.hpp"

namespace pollab::mpi {
namespace {

/// The program knows the function by its name without the P.
std::string failure_text(const char* name, std::string_view cause) {
  return fmt::format("{} failed: {}", name + 1, cause);
}

/// An error that belongs to no valid communicator belongs to the world.
const Communicator& blamed_communicator(const Process& process, MPI_Comm handle) {
  if (handle == MPI_COMM_SELF) return *process.self;
  const SharedCommunicator* made = process.communicators.find(handle);
  return made != nullptr ? **made : *process.world;
}

}  // namespace

void keep_failure(Process& process) noexcept {
  process.failure = std::current_exception();
}

int handle_failure(Process& process, MPI_Comm comm, const char* name) {
  Error error;
  try {
    std::rethrow_exception(std::exchange(process.failure, nullptr));
  } catch (const Error& thrown) {
    error = thrown;
  } catch (const std::exception& thrown) {
    // The engine cannot go on after this, whatever the handler.
    process.host.abort(1, failure_text(name, thrown.what()));
  }
  if (error.comm == MPI_COMM_NULL) error.comm = comm;
  raise_error(process, error, name);
  return error.code;
}

Host& CallScope::adopt_process_host() {
  // With its state, since two threads may make the first call at once.
  static Host* const host = [] {
    Host* const made = make_process_host();
    made->library = std::make_unique<Process>(*made);
    return made;
  }();
  return *(running_host = host);
}

void CallScope::make_process(Host& host) {
  host.library = std::make_unique<Process>(host);
}

int call(MPI_Comm comm, Body body, const char* name) {
  return run_body(comm, body, name, true);
}

int call_any_time(Body body, const char* name) {
  return run_body(MPI_COMM_NULL, body, name, false);
}

void raise_error(Process& process, const Error& error, const char* name) {
  if (process.endpoint != nullptr) {
    const Communicator& comm = blamed_communicator(process, error.comm);
    const std::shared_ptr<Window>* window = process.windows.find(error.window);
    MPI_Errhandler handler = window != nullptr ? (*window)->error_handler : comm.error_handler;
    if (error.file) handler = file_error_handler(process, *error.file);
    if (handler == MPI_ERRORS_RETURN) return;
    if (const ErrorHandler* own = process.error_handlers.find(handler)) {
      MPI_Comm handle = comm.handle;
      MPI_File file = error.file.value_or(MPI_FILE_NULL);
      MPI_Win win = error.window;
      int code = error.code;
      if (window != nullptr) return process.call_back(own->for_window, &win, &code);
      return error.file ? process.call_back(own->for_file, &file, &code)
                        : process.call_back(own->for_communicator, &handle, &code);
    }
  }
  const std::string kind = process.error_codes.describe(error.code);
  process.host.abort(1, failure_text(name, fmt::format("{} ({})", error.detail, kind)));
}

}  // namespace pollab::mpi

pollab::mpi::Host** pollab_mpi_running_host() {
  return &pollab::mpi::running_host;
}
