// Makes the collective that an event describes.
#pragma once

#include <mpi.h>

#include <map>

#include "pollab/mpi/replay/format/event.hpp"
#include "pollab/mpi/replay/player/memory.hpp"

namespace pollab::trace {

class Collectives {
 public:
  explicit Collectives(Memory& memory) : memory_(memory) {}

  /// pollab's blocking collectives are the non-blocking ones and a wait.
  void start(const Event& event, MPI_Comm comm, MPI_Request* request);

 private:
  void start_moving(const Event& event, MPI_Comm comm, MPI_Request* request);
  void start_reducing(const Event& event, MPI_Comm comm, MPI_Request* request);
  [[nodiscard]] MPI_Op own_operation(bool commutes);

  Memory& memory_;
  std::map<bool, MPI_Op> operations_;
};

}  // namespace pollab::trace
