// A group of ranks with a space of messages of its own.
#pragma once

#include <mpi.h>

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <string>

#include "pollab/mpi/library/attributes.hpp"
#include "pollab/mpi/library/members.hpp"
#include "pollab/mpi/library/topology.hpp"

namespace pollab::mpi {

/// The other side of an intercommunicator.
struct Remote {
  Members members;
  /// Both sides, in an order that they agree on.
  Members everyone;
};

/// Requests keep it alive. The count is not atomic, since every non-blocking call changes it.
struct Communicator : boost::intrusive_ref_counter<Communicator, boost::thread_unsafe_counter> {
  /// Each takes two: one for the program's messages, and the next for collectives.
  static constexpr Context contexts_used = 2;
  /// Collectives count up to this and wrap round. Higher tags are for making communicators.
  static constexpr Tag collective_tags = 1 << 30;

  Members members;
  Rank self = 0;
  Context context = 0;
  Tag next_tag = 0;
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Errhandler error_handler = MPI_ERRORS_ARE_FATAL;
  std::shared_ptr<const Remote> remote;
  std::shared_ptr<const Grid> grid;
  std::shared_ptr<const Graph> graph;
  Attributes attributes;
  std::string name;

  /// Those whom a send or receive can name.
  [[nodiscard]] const Members& peers() const { return remote ? remote->members : members; }
  /// Those who take part in a collective.
  [[nodiscard]] const Members& everyone() const { return remote ? remote->everyone : members; }

  /// Every member calls this once for each collective, and so gets the same tag.
  [[nodiscard]] collectives::Group next_team() {
    next_tag = (next_tag + 1) % collective_tags;
    return everyone().team(remote ? everyone().find(members[self]) : self, context + 1, next_tag);
  }
};

using SharedCommunicator = boost::intrusive_ptr<Communicator>;

}  // namespace pollab::mpi
