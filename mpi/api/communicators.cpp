// Making communicators, and asking about them.
#include <algorithm>

#include "pollab/mpi/library/collective_call.hpp"
#include "pollab/mpi/library/derive.hpp"

namespace pollab::mpi {
namespace {

MPI_Comm duplicate(Process& process, Communicator& parent, Context context) {
  MPI_Comm handle = add_communicator(process, parent, context, parent.members);
  Communicator& copy = process.communicator(handle);
  copy.remote = parent.remote;
  copy.grid = parent.grid;
  copy.graph = parent.graph;
  if (const int code = copy_attributes(process, holder_of(parent), holder_of(copy))) {
    process.communicators.remove(handle);
    fail(code, "an attribute's copy function failed");
  }
  return handle;
}

int do_duplicate(MPI_Comm comm, MPI_Comm* made, const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Process& process) {
    Communicator& parent = process.communicator(comm);
    required(made) = MPI_COMM_NULL;
    *made = duplicate(process, parent, agree_on_context(process, parent.next_team()));
  };
  return call(comm, body, name);
}

void free_communicator(Process& process, MPI_Comm& handle) {
  Communicator& freed = process.communicator(handle);
  if (handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF)
    fail(MPI_ERR_COMM, "the communicator is predefined");
  delete_attributes(process, holder_of(freed));
  freed.handle = MPI_COMM_NULL;
  if (process.threads != nullptr && process.threads->has_waiters()) {
    process.freed_under_waiters.emplace_back(&freed);
  } else {
    process.freed_under_waiters.clear();
  }
  process.communicators.remove(handle);
}

/// Nodes are the only hardware that the library knows of.
bool splits_by_node(const Process& process, int kind, MPI_Info info) {
  if (kind == MPI_COMM_TYPE_SHARED || kind == MPI_COMM_TYPE_HW_UNGUIDED) return true;
  if (kind == MPI_UNDEFINED) return false;
  if (kind != MPI_COMM_TYPE_HW_GUIDED) fail(MPI_ERR_ARG, "{} is not a way to split", kind);
  const Info* hints = process.infos.find(info);
  const Info::value_type node{"mpi_hw_resource_type", "mpi_shared_memory"};
  return hints != nullptr && std::ranges::count(*hints, node) > 0;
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
  return do_duplicate(comm, made);
}

int PMPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info /*info*/, MPI_Comm* made) {
  return do_duplicate(comm, made);
}

// Two agreements that were under way at once could choose the same context, so the first member
// hands out one of its own.
int PMPI_Comm_idup(MPI_Comm comm, MPI_Comm* made, MPI_Request* request) {
  return non_blocking(request).run(comm, [&](Process& process, PendingCall& pending) {
    Communicator& parent = process.communicator(comm);
    const bool leads = parent.everyone()[0] == process.endpoint->rank();
    required(made) = MPI_COMM_NULL;
    *made = duplicate(process, parent, leads ? take_own_context(process) : 0);
    pending.comm = &process.communicator(*made);
    CollectiveCall{process, parent, pending}.start(
        collectives::broadcast, std::as_writable_bytes(std::span{&pending.comm->context, 1}), 0);
  });
}

int PMPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    required(made) = split_communicator(process, process.communicator(comm), color, key);
  });
}

int PMPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    Communicator& parent = process.communicator(comm);
    const int color = splits_by_node(process, kind, info) ? process.host.node() : MPI_UNDEFINED;
    required(made) = split_communicator(process, parent, color, key);
    // An unguided split has to give a smaller communicator, or none.
    if (kind == MPI_COMM_TYPE_HW_UNGUIDED && *made != MPI_COMM_NULL &&
        process.communicator(*made).members.size() == parent.members.size())
      free_communicator(process, *made);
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
  return call([&](Process& process) { free_communicator(process, required(comm)); });
}

int PMPI_Comm_disconnect(MPI_Comm* comm) {
  return call([&](Process& process) {
    collectives::run(*process.endpoint, process.communicator(required(comm)).next_team(),
                     collectives::barrier);
    free_communicator(process, *comm);
  });
}

int PMPI_Comm_get_parent(MPI_Comm* parent) {
  return call([&](Process&) { required(parent) = MPI_COMM_NULL; });
}

int PMPI_Comm_set_info(MPI_Comm comm, MPI_Info /*info*/) {
  return call(comm, [&](Process& process) { static_cast<void>(process.communicator(comm)); });
}

// It gives the hints that are in use, and none is.
int PMPI_Comm_get_info(MPI_Comm comm, MPI_Info* info) {
  return call(comm, [&](Process& process) {
    static_cast<void>(process.communicator(comm));
    required(info) = process.infos.add({});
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

}  // extern "C"
}  // namespace pollab::mpi
