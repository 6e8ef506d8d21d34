// Making communicators, and asking about them.
#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/derive.hpp"

namespace pollab::mpi {
namespace {

const Remote& remote_of(const Communicator& comm) {
  if (!comm.remote) fail(MPI_ERR_COMM, "it is not an intercommunicator");
  return *comm.remote;
}

MPI_Comm duplicate(Process& process, Communicator& parent) {
  MPI_Comm handle = add_communicator(process, parent, agree_on_context(process, parent.next_team()),
                                     parent.members);
  Communicator& copy = process.communicator(handle);
  copy.remote = parent.remote;
  copy.grid = parent.grid;
  for (const Attribute attribute : std::vector{parent.attributes}) {
    const AttributeKey callbacks = process.keys.at(attribute.key);
    if (callbacks.copy == nullptr) continue;
    void* value = nullptr;
    int keep = 0;
    const int code = process.call_back(callbacks.copy, parent.handle, attribute.key,
                                       callbacks.state, attribute.value, &value, &keep);
    if (code != MPI_SUCCESS) {
      process.delete_attributes(copy);
      process.communicators.remove(handle);
      fail(code, "an attribute's copy function failed");
    }
    if (keep != 0) copy.attributes.push_back({attribute.key, value});
  }
  return handle;
}

MPI_Comm split_communicator(Process& process, Communicator& parent, int color, int key) {
  if (color < 0 && color != MPI_UNDEFINED) fail(MPI_ERR_ARG, "the color {} is negative", color);
  const Split part = split(process, parent, color, key);
  if (!parent.remote) return add_communicator(process, parent, part.context, part.members);
  return add_intercommunicator(process, parent, part.context,
                               part.members.filtered(parent.members, true),
                               part.members.filtered(parent.members, false));
}

Members subgroup(const Process& process, MPI_Group handle, const Communicator& comm) {
  const Members group = process.group(handle);
  for (Rank member = 0; member < group.size(); ++member) {
    if (!comm.members.contains(group[member]))
      fail(MPI_ERR_GROUP, "rank {} of the group is not in the communicator", member);
  }
  return group;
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

int PMPI_Comm_rank(MPI_Comm comm, int* rank) {
  return call(comm, [&](Process& process) { required(rank) = process.communicator(comm).self; });
}

int PMPI_Comm_size(MPI_Comm comm, int* size) {
  return call(
      comm, [&](Process& process) { required(size) = process.communicator(comm).members.size(); });
}

int PMPI_Comm_group(MPI_Comm comm, MPI_Group* group) {
  return call(comm, [&](Process& process) {
    required(group) = process.add_group(process.communicator(comm).members);
  });
}

int PMPI_Comm_compare(MPI_Comm first, MPI_Comm second, int* result) {
  return call([&](Process& process) {
    const Communicator& one = process.communicator(first);
    const Communicator& other = process.communicator(second);
    const int groups =
        std::max(one.members.compare(other.members), one.peers().compare(other.peers()));
    required(result) = groups == MPI_IDENT && first != second ? MPI_CONGRUENT : groups;
  });
}

int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    required(made) = MPI_COMM_NULL;
    *made = duplicate(process, process.communicator(comm));
  });
}

int PMPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    required(made) = split_communicator(process, process.communicator(comm), color, key);
  });
}

int PMPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info /*info*/, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    if (kind != MPI_COMM_TYPE_SHARED && kind != MPI_UNDEFINED)
      fail(MPI_ERR_ARG, "pollab can split only by MPI_COMM_TYPE_SHARED");
    const int color = kind == MPI_UNDEFINED ? MPI_UNDEFINED : process.host.node();
    required(made) = split_communicator(process, process.communicator(comm), color, key);
  });
}

int PMPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    Communicator& parent = process.communicator(comm);
    const Members members = subgroup(process, group, parent);
    if (parent.remote) {
      const Rank self = members.find(process.endpoint->rank());
      required(made) = split_communicator(process, parent, self == MPI_UNDEFINED ? self : 0, self);
    } else {
      required(made) =
          add_communicator(process, parent, agree_on_context(process, parent.next_team()), members);
    }
  });
}

int PMPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    const Communicator& parent = process.intracommunicator(comm);
    const Members members = subgroup(process, group, parent);
    if (tag < 0) fail(MPI_ERR_TAG, "the tag {} is negative", tag);
    required(made) = MPI_COMM_NULL;
    const Rank self = members.find(process.endpoint->rank());
    if (self == MPI_UNDEFINED) return;
    const collectives::Group team =
        members.team(self, parent.context + 1, tag | Communicator::collective_tags);
    *made = add_communicator(process, parent, agree_on_context(process, team), members);
  });
}

int PMPI_Comm_free(MPI_Comm* comm) {
  return call([&](Process& process) {
    Communicator& freed = process.communicator(required(comm));
    if (*comm == MPI_COMM_WORLD || *comm == MPI_COMM_SELF)
      fail(MPI_ERR_COMM, "the communicator is predefined");
    process.delete_attributes(freed);
    freed.handle = MPI_COMM_NULL;
    process.communicators.remove(*comm);
  });
}

int PMPI_Comm_get_name(MPI_Comm comm, char* name, int* length) {
  return call(comm, [&](Process& process) {
    required(length) = copy_text(process.communicator(comm).name, name, MPI_MAX_OBJECT_NAME);
  });
}

int PMPI_Comm_set_name(MPI_Comm comm, const char* name) {
  return call(comm, [&](Process& process) { process.communicator(comm).name = &required(name); });
}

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
