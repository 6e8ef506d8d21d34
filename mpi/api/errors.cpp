// Error codes and their handlers.
#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

std::string_view checked_description(int code) {
  const std::string_view text = describe_error(code);
  if (text.empty()) fail(MPI_ERR_ARG, "{} is not an error code", code);
  return text;
}

void check_handler(const Process& process, MPI_Errhandler handler) {
  const bool predefined = handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_RETURN ||
                          handler == MPI_ERRORS_ABORT;
  if (!predefined && process.error_handlers.find(handler) == nullptr)
    fail(MPI_ERR_ARG, "{:#x} is not an error handler", static_cast<unsigned>(handler));
}

}  // namespace

extern "C" {

int PMPI_Error_class(int code, int* error_class) {
  return call_any_time([&](Process&) {
    checked_description(code);
    required(error_class) = code;
  });
}

int PMPI_Error_string(int code, char* text, int* length) {
  return call_any_time([&](Process&) {
    required(length) = copy_text(checked_description(code), text, MPI_MAX_ERROR_STRING);
  });
}

int PMPI_Comm_create_errhandler(MPI_Comm_errhandler_function* function, MPI_Errhandler* handler) {
  return call([&](Process& process) {
    required(handler) = process.error_handlers.add(&required(function));
  });
}

int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler) {
  return call(comm, [&](Process& process) {
    check_handler(process, handler);
    process.communicator(comm).error_handler = handler;
  });
}

int PMPI_Errhandler_set(MPI_Comm comm, MPI_Errhandler handler) {
  return PMPI_Comm_set_errhandler(comm, handler);
}

int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* handler) {
  return call(comm, [&](Process& process) {
    required(handler) = process.communicator(comm).error_handler;
  });
}

int PMPI_Comm_call_errhandler(MPI_Comm comm, int code) {
  return call(comm, [&](Process& process) {
    raise_error(process, {code, "the program raised an error", process.communicator(comm).handle},
                "PMPI_Comm_call_errhandler");
  });
}

int PMPI_Errhandler_free(MPI_Errhandler* handler) {
  return call_any_time([&](Process& process) {
    check_handler(process, required(handler));
    *handler = MPI_ERRHANDLER_NULL;
  });
}

}  // extern "C"
}  // namespace pollab::mpi
