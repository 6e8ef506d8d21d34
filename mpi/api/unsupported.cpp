// The functions that the table marks as unsupported. Programs link and load, and a call fails.
#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

int unsupported(const char* name = __builtin_FUNCTION()) {
  const auto body = [](Process&) {
    fail(MPI_ERR_UNSUPPORTED_OPERATION,
         "it is unsupported in pollab's MPI library; to run the program on another library, use "
         "--backend device");
  };
  return call_any_time(body, name);
}

}  // namespace

extern "C" {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define POLLAB_TWINS(result, name, parameters)
#define POLLAB_LARGE(name, served_by, parameters)
#define POLLAB_UNSUPPORTED(result, name, parameters) \
  result PMPI_##name parameters {                    \
    return unsupported();                            \
  }
#define POLLAB_EXPORTED(symbol) \
  int P##symbol() {             \
    return unsupported();       \
  }
#include <mpi_functions.h>
#pragma GCC diagnostic pop

}  // extern "C"
}  // namespace pollab::mpi
