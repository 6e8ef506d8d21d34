// Communicators between two groups.
#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/derive.hpp"

namespace pollab::mpi {
namespace {

const Remote& remote_of(const Communicator& comm) {
  if (!comm.remote) fail(MPI_ERR_COMM, "it is not an intercommunicator");
  return *comm.remote;
}

/// The leaders of two groups swap a list of ranks, and each tells its own group what it heard.
class LeaderExchange {
 public:
  LeaderExchange(Process& process, Communicator& local, int leader, std::optional<Envelope> other)
      : endpoint_(*process.endpoint), local_(local), leader_(leader), other_(other) {}

  template <class T>
  void swap(std::span<const T> own, std::span<T> theirs) {
    const Bytes heard = std::as_writable_bytes(theirs);
    if (other_) {
      const Request send = endpoint_.isend(std::as_bytes(own), *other_);
      endpoint_.recv(heard, *other_);
      endpoint_.wait(send);
      endpoint_.forget_memory(std::as_bytes(own));
    }
    collectives::run(endpoint_, local_.next_team(), collectives::broadcast, heard, leader_);
    endpoint_.forget_memory(heard);
  }

 private:
  Endpoint& endpoint_;
  Communicator& local_;
  int leader_;
  /// Only the leader has this.
  std::optional<Envelope> other_;
};

MPI_Comm join_groups(Process& process, Communicator& local, int leader,
                     std::optional<Envelope> other) {
  struct Outline {
    Context context;
    Rank size, first, stride;
  };
  const Members& members = local.members;
  LeaderExchange exchange{process, local, leader, other};
  const Outline own{agree_on_context(process, local.next_team()), members.size(), members[0],
                    members.stride()};
  Outline theirs{};
  exchange.swap<Outline>({&own, 1}, {&theirs, 1});
  const Context context = take_context(process, std::max(own.context, theirs.context));

  Members remote{theirs.size, theirs.first, theirs.stride};
  if (own.stride == 0 || theirs.stride == 0) {
    const auto listing = Members::room_for(context, theirs.first, theirs.size);
    exchange.swap<Rank>(other ? members.ranks() : std::vector<Rank>{}, listing->ranks);
    remote = Members::of(listing->ranks);
  }
  if (members.contains(remote[0])) fail(MPI_ERR_COMM, "the two groups overlap");
  return add_intercommunicator(process, local, context, members, remote);
}

}  // namespace

extern "C" {

int PMPI_Comm_test_inter(MPI_Comm comm, int* flag) {
  return call(comm, [&](Process& process) {
    required(flag) = process.communicator(comm).remote != nullptr;
  });
}

int PMPI_Comm_remote_size(MPI_Comm comm, int* size) {
  return call(comm, [&](Process& process) {
    required(size) = remote_of(process.communicator(comm)).members.size();
  });
}

int PMPI_Comm_remote_group(MPI_Comm comm, MPI_Group* group) {
  return call(comm, [&](Process& process) {
    required(group) = process.add_group(remote_of(process.communicator(comm)).members);
  });
}

int PMPI_Intercomm_create(MPI_Comm local, int local_leader, MPI_Comm bridge, int remote_leader,
                          int tag, MPI_Comm* made) {
  return call(local, [&](Process& process) {
    Communicator& own = process.intracommunicator(local);
    if (local_leader < 0 || local_leader >= own.members.size())
      fail(MPI_ERR_RANK, "the leader {} is not in the group", local_leader);
    std::optional<Envelope> other;
    if (own.self == local_leader) {
      other = address(process.communicator(bridge), remote_leader, tag, false);
      // Out of reach of the program's own wildcard receives.
      *other = {other->peer, tag | Communicator::collective_tags, other->context + 1};
    }
    required(made) = join_groups(process, own, local_leader, other);
  });
}

int PMPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    Communicator& parent = process.communicator(comm);
    remote_of(parent);
    const Split merged = split(process, parent, 0, high != 0 ? 1 : 0);
    required(made) = add_communicator(process, parent, merged.context, merged.members);
  });
}

}  // extern "C"
}  // namespace pollab::mpi
