// The communicators of a replayed rank, made by the calls that made the recorded ones.
#pragma once

#include <mpi.h>

#include <vector>

#include "pollab/mpi/replay/format/event.hpp"

namespace pollab::trace {

class Communicators {
 public:
  [[nodiscard]] MPI_Comm at(std::int64_t number) const {
    return handles_[static_cast<std::size_t>(number)];
  }
  void make(const Event& event);
  void free(std::int64_t number) { MPI_Comm_free(&entry_of(handles_, number)); }

 private:
  std::vector<MPI_Comm> handles_{MPI_COMM_WORLD, MPI_COMM_SELF};
};

}  // namespace pollab::trace
