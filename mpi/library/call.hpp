// The way into the library. It finds the calling rank, and turns errors into what MPI says of them.
#pragma once

#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

/// Refers to the caller's lambda, so that the code around it is compiled once.
class Body {
 public:
  template <class Function>
  Body(const Function& function)
      : function_(&function), invoke_([](const void* target, Process& process) {
          (*static_cast<const Function*>(target))(process);
        }) {}

  void operator()(Process& process) const { invoke_(function_, process); }

 private:
  const void* function_;
  void (*invoke_)(const void*, Process&);
};

/// Runs the body of the function `name` and returns its error code, after the handler of `comm`.
int call(MPI_Comm comm, Body body, const char* name = __builtin_FUNCTION());
/// For a function that names no communicator.
inline int call(Body body, const char* name = __builtin_FUNCTION()) {
  return call(MPI_COMM_NULL, body, name);
}
/// For a function that is also allowed before MPI_Init and after MPI_Finalize.
int call_any_time(Body body, const char* name = __builtin_FUNCTION());

/// Gives an error to its communicator's handler, which may end the job.
void raise_error(Process& process, const Error& error, const char* name);

/// Whether a function waits for its work or hands out a request, where MPI has both forms.
struct Form {
  const char* name;
  bool blocking;
  MPI_Request* request;
  MPI_Status* status;

  /// Runs `start(process, activity)`, and then waits or hands the activity out.
  template <class Start>
  int run(MPI_Comm comm, const Start& start) const {
    const auto body = [&](Process& process) {
      if (!blocking) required(request) = MPI_REQUEST_NULL;
      Activity activity;
      start(process, activity);
      if (blocking) return activity.finish(process, status);
      *request = process.requests.add(std::move(activity));
    };
    return call(comm, body, name);
  }
};

inline Form blocking(MPI_Status* status = MPI_STATUS_IGNORE,
                     const char* name = __builtin_FUNCTION()) {
  return {name, true, nullptr, status};
}

inline Form non_blocking(MPI_Request* request, const char* name = __builtin_FUNCTION()) {
  return {name, false, request, nullptr};
}

}  // namespace pollab::mpi
