// Making communicators from others. Every function here that takes a parent is collective over it.
#pragma once

#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

/// Marks a context as used, with all below it, and returns it.
Context take_context(Process& process, Context context);
/// A context that none of the team has used.
[[nodiscard]] Context agree_on_context(Process& process, collectives::Group team);

/// A context that no other rank can hand out, so that there is nothing to agree on.
[[nodiscard]] Context take_own_context(Process& process);

/// Gives the calling rank a handle, or MPI_COMM_NULL if it is not one of `members`.
[[nodiscard]] MPI_Comm add_communicator(Process& process, const Communicator& parent,
                                        Context context, const Members& members);
/// The handle is null as well if `remote` is empty.
[[nodiscard]] MPI_Comm add_intercommunicator(Process& process, const Communicator& parent,
                                             Context context, const Members& members,
                                             const Members& remote);

struct Split {
  Context context = 0;
  /// Empty for the color MPI_UNDEFINED.
  Members members;
};

/// Divides both sides of the parent by color, in the order of their keys. One rank sorts, and no
/// other ever holds more than its subtree's wishes and its own new group.
[[nodiscard]] Split split(Process& process, Communicator& parent, int color, int key);

}  // namespace pollab::mpi
