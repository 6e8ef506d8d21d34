// Error codes and their handlers.
#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {

extern "C" {

int PMPI_Error_class(int code, int* error_class) {
  return call_any_time(
      [&](Process& process) { required(error_class) = process.error_codes.class_of(code); });
}

int PMPI_Error_string(int code, char* text, int* length) {
  return call_any_time([&](Process& process) {
    required(length) = copy_text(process.error_codes.describe(code), text, MPI_MAX_ERROR_STRING);
  });
}

int PMPI_Add_error_class(int* error_class) {
  return call([&](Process& process) { required(error_class) = process.error_codes.add_class(); });
}

int PMPI_Add_error_code(int error_class, int* code) {
  return call(
      [&](Process& process) { required(code) = process.error_codes.add_code(error_class); });
}

int PMPI_Add_error_string(int code, const char* text) {
  return call([&](Process& process) { process.error_codes.set_text(code, &required(text)); });
}

int PMPI_Comm_create_errhandler(MPI_Comm_errhandler_function* function, MPI_Errhandler* handler) {
  return call([&](Process& process) {
    required(handler) = process.error_handlers.add({.for_communicator = &required(function)});
  });
}

int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler) {
  return call(comm, [&](Process& process) {
    const ErrorHandler functions = process.error_handler(handler);
    if (!functions.is_predefined() && functions.for_communicator == nullptr)
      fail(MPI_ERR_ARG, "the error handler is not one for communicators");
    process.communicator(comm).error_handler = handler;
  });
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
    process.error_handler(required(handler));
    *handler = MPI_ERRHANDLER_NULL;
  });
}

}  // extern "C"
}  // namespace pollab::mpi
