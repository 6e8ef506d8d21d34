// What an MPI_Request stands for. A blocking call keeps one on its stack.
#pragma once

#include <memory>

#include "pollab/mpi/library/communicator.hpp"
#include "pollab/mpi/library/error.hpp"
#include "pollab/mpi/library/staging.hpp"

namespace pollab::mpi {

class Access;
struct Process;

inline constexpr std::string_view truncation_detail =
    "the message is longer than the receive's buffer";

enum class Mode : std::uint8_t { send, synchronous_send, buffered_send, receive };

/// The checked arguments of one send or receive.
struct Transfer {
  /// What MPI_PROC_NULL becomes in an envelope.
  static constexpr Rank nobody = -2;

  Mode mode = Mode::send;
  Data data;
  Envelope envelope;
};

/// What each MPI_Start of a persistent request does.
struct Recipe {
  Transfer transfer;
  SharedDatatype type;
};

/// A request that the program itself completes.
struct Generalized {
  MPI_Grequest_query_function* query = nullptr;
  MPI_Grequest_free_function* release = nullptr;
  MPI_Grequest_cancel_function* cancel = nullptr;
  void* state = nullptr;
  bool complete = false;
  bool freed = false;
  bool is_fortran = false;

  // Each runs one of the program's functions, and returns its error code.
  int run_query(Process& process, MPI_Status* status) const;
  int run_release(Process& process) const;
  int run_cancel(Process& process) const;
};

/// The inline members are defined in message_path.hpp.
struct PendingCall {
  enum class Kind : std::uint8_t {
    inactive,
    send,
    buffered_send,
    receive,
    collective,
    generalized,
    file,
    one_sided
  };

  Kind kind = Kind::inactive;
  /// A send or receive that uses only `request` and `comm`, and so is quick to conclude.
  bool plain = false;
  /// A buffered send is complete at once, unless the answer to MPI_Cancel is outstanding.
  bool cancelling = false;
  /// Null if the peer is MPI_PROC_NULL.
  Request request = nullptr;
  /// The send of a combined send and receive.
  Request companion = nullptr;
  SharedCommunicator comm;
  Staging staging;
  std::unique_ptr<Recipe> recipe;
  std::unique_ptr<Generalized> generalized;
  /// Of a one-sided call. It owns `request`, since a flush may wait for that too.
  std::shared_ptr<Access> access;
  /// What an access to a file has moved. It is complete from the start.
  std::size_t file_bytes = 0;

  inline void start(Process& process, const Transfer& transfer);
  /// With `in_place`, the two share their memory.
  void start_both(Process& process, const Transfer& send, const Transfer& receive, bool in_place);
  void cancel(Process& process);

  [[nodiscard]] bool needs_no_wait() const { return kind == Kind::buffered_send && !cancelling; }
  /// The engine's request that keeps this from being complete, or null.
  [[nodiscard]] Request obstacle(Endpoint& endpoint) const;
  [[nodiscard]] bool awaits_program() const { return generalized && !generalized->complete; }
  [[nodiscard]] bool is_complete(Endpoint& endpoint) const {
    return !awaits_program() && obstacle(endpoint) == nullptr;
  }
  /// Adds what a wait for this has to wait for.
  inline void list_awaited(std::vector<Request>& awaited) const;

  // These two need a complete call. They deliver its data, and return its error code.
  int inspect(Process& process, MPI_Status* status);
  /// Also makes it inactive.
  inline int conclude(Process& process, MPI_Status* status);

  /// For a plain call that is complete. False, with nothing written, unless all went well.
  /// The status is null if it is not wanted.
  inline bool report_success(MPI_Status* status) const;
  /// Makes a plain call as good as new. Its request is left for the caller to release.
  inline void clear_plain();

  /// Waits and concludes, for a blocking call. Throws if there is an error code.
  inline void finish(Process& process, MPI_Status* status);
  [[nodiscard]] Error error(int code) const;

 private:
  inline int report(Endpoint& endpoint, const Status& outcome, MPI_Status* status);
};

}  // namespace pollab::mpi
