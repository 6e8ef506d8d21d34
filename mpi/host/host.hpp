// The seam between the MPI library and whatever runs a rank: its own process, or the simulator.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "pollab/engine/endpoint.hpp"

namespace pollab::mpi {

class SharedEndpoint;

using MemoryVisitor = std::function<void(const void* address, std::size_t bytes)>;

/// Everything that the library knows about one rank.
struct LibraryState {
  virtual ~LibraryState() = default;
  /// For a rank that exits with status 0 and has not called MPI_Finalize, which MPICH lets pass.
  virtual void finalize_at_exit() = 0;
  /// Names the memory that a small message touches, for a simulator to prefetch.
  virtual void visit_working_set(const MemoryVisitor& visit) const = 0;
  /// The same for an empty test or probe.
  virtual void visit_testing_set(const MemoryVisitor& visit) const = 0;
};

class Host {
 public:
  virtual ~Host() = default;

  /// Called by MPI_Init.
  virtual Endpoint& join() = 0;
  /// In the place of `join`, for MPI_THREAD_MULTIPLE. Null if this host cannot grant that.
  virtual SharedEndpoint* join_with_threads() { return nullptr; }
  /// Called by MPI_Finalize, once the endpoint has finalized.
  virtual void finish(std::string report) = 0;
  /// Ends the whole job with this exit status. The host adds the rank to `why`.
  [[noreturn]] virtual void abort(int exit_status, const std::string& why) = 0;
  /// Ranks that share memory have the same number. Valid after `join`.
  [[nodiscard]] virtual int node() = 0;
  [[nodiscard]] virtual std::string node_name() = 0;
  /// Seconds on a clock that can be read before `join` and after `finish`.
  [[nodiscard]] virtual double read_clock() = 0;

  /// The tests and probes so far were no wait, so none of them may stand for others.
  virtual void note_work() {}
  /// Comes before the library touches memory that other ranks may be using, so that ranks with
  /// clocks of their own do so in order of time.
  virtual void meet_other_ranks() {}
  /// The program can now store to memory that other ranks see.
  virtual void note_shared_memory() {}
  /// The program says that it has done so many of all its steps.
  virtual void note_progress(int /*done*/, int /*all*/) {}

  // With `hears_calls`, a host hears whenever control changes hands.
  /// `function` is the PMPI_ name of what the program has called.
  virtual void enter_library(const char* /*function*/) {}
  virtual void leave_library() {}
  // Around a function of the program's that the library runs, which may call the library again.
  virtual void enter_callback() {}
  virtual void leave_callback() {}

  const bool shares_process;
  /// While it has any, other ranks can change the program's memory without a message.
  int shared_windows = 0;
  /// Set if the process has other ranks, or threads that call the library at once.
  std::atomic<bool> hears_calls;
  std::unique_ptr<LibraryState> library;

 protected:
  explicit Host(bool shares) : shares_process(shares), hears_calls(shares) {}
};

}  // namespace pollab::mpi

/// Where the library looks for the host of the rank that the calling thread runs. If nobody has put
/// one there by the thread's first call, the process is a rank of its own.
extern "C" pollab::mpi::Host** pollab_mpi_running_host();
