// What an MPI_Win stands for.
#pragma once

#include <optional>
#include <string>

#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/window/epochs.hpp"
#include "pollab/mpi/window/memory.hpp"

namespace pollab::mpi {

/// The arguments of one put, get or accumulate. The program's own buffers have been checked.
struct OneSidedCall {
  int rank = MPI_PROC_NULL;
  MPI_Aint displacement = 0;
  int count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  /// As in a Change.
  MPI_Op op = MPI_NO_OP;
  /// False for a put or a get.
  bool is_atomic = true;
  std::optional<Data> origin;
  std::optional<Data> result;
};

class Window {
 public:
  /// Collective.
  Window(Process& its_process, Communicator& parent, WindowOrder order, MPI_Info info);

  /// Throws unless it is one of the window's ranks.
  [[nodiscard]] Rank member(int rank) const;
  /// Null if there was nothing to do.
  SharedAccess start(const OneSidedCall& call);
  /// Keeps those that it knows. Some count only when the window is made.
  void change_hints(MPI_Info info);
  [[nodiscard]] AttributeHolder holder() { return {handle, attributes, HolderKind::window}; }

  Process& process;
  Info hints;
  const SharedCommunicator comm;
  WindowMemory memory;
  Epochs epochs;
  MPI_Win handle = MPI_WIN_NULL;
  MPI_Errhandler error_handler = MPI_ERRORS_ARE_FATAL;
  Attributes attributes;
  std::string name;

 private:
  void issue(Access& access, const Change& change, const WindowMemory::Place& place, Bytes fetched,
             bool is_atomic);
};

/// As `call`, for a function whose errors go to a window's handler. `body` gets the window.
template <class Function>
int call_for_window(MPI_Win handle, const Function& body, const char* name = __builtin_FUNCTION()) {
  const auto blaming_window = [&](Process& process) {
    const std::shared_ptr<Window> window = process.windows.at(handle);
    try {
      body(*window);
    } catch (Error& error) {
      error.window = handle;
      throw;
    }
  };
  return call(blaming_window, name);
}

}  // namespace pollab::mpi
