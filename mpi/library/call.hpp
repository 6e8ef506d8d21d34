// The way into the library. It finds the calling rank, and turns errors into what MPI says of them.
#pragma once

#include "pollab/mpi/library/message_path.hpp"
#include "pollab/mpi/library/process_host.hpp"

namespace pollab::mpi {

/// A simulated rank's threads run at the same time as other ranks. With this model, reading it
/// costs no more than reading a global.
[[gnu::visibility("hidden"),
  gnu::tls_model("initial-exec")]] inline constinit thread_local Host* running_host = nullptr;

/// One call's stay in the library.
class CallScope {
 public:
  explicit CallScope(const char* function)
      : host_(running_host != nullptr ? *running_host : adopt_process_host()),
        is_heard_(host_.hears_calls.load(std::memory_order_acquire)) {
    if (is_heard_) [[unlikely]]
      host_.enter_library(function);
    if (!host_.library) [[unlikely]]
      make_process(host_);
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    if (is_heard_) [[unlikely]]
      host_.leave_library();
  }

  [[nodiscard]] Process& process() const { return static_cast<Process&>(*host_.library); }

 private:
  [[gnu::noinline]] static Host& adopt_process_host();
  [[gnu::noinline]] static void make_process(Host& host);

  Host& host_;
  bool is_heard_;
};

// In two steps, because a handler may block, and simulated ranks must not do so inside a `catch`.
[[gnu::cold, gnu::noinline]] void keep_failure(Process& process) noexcept;
[[gnu::cold, gnu::noinline]] int handle_failure(Process& process, MPI_Comm comm, const char* name);

/// What `call` does, for the few functions whose speed is worth a copy of it.
template <class Function>
int run_body(MPI_Comm comm, const Function& body, const char* name, bool needs_endpoint = true) {
  const CallScope scope{name};
  Process& process = scope.process();
  try {
    if (needs_endpoint && process.endpoint == nullptr) {
      fail(MPI_ERR_OTHER, "it was called {}",
           process.initialized ? "after MPI_Finalize" : "before MPI_Init");
    }
    body(process);
    return MPI_SUCCESS;
  } catch (...) {
    keep_failure(process);
  }
  return handle_failure(process, comm, name);
}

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

  /// Runs `start(process, pending)`, and then waits or hands the call out.
  template <class Start>
  int run(MPI_Comm comm, const Start& start) const {
    return call(
        comm, [&](Process& process) { carry_out(process, start); }, name);
  }

  template <class Start>
  void carry_out(Process& process, const Start& start) const {
    if (blocking) {
      PendingCall pending;
      start(process, pending);
      return pending.finish(process, status);
    }
    required(request) = MPI_REQUEST_NULL;
    *request = process.requests.add_with([&](PendingCall& pending) { start(process, pending); });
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
