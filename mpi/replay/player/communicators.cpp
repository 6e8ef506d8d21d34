#include "pollab/mpi/replay/player/communicators.hpp"

#include <algorithm>

#include "pollab/mpi/host/replay_support.hpp"

namespace pollab::trace {
namespace {

MPI_Comm split_into(MPI_Comm parent, const Event& event, const std::vector<int>& members) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // Both sides of an intercommunicator must name the same color.
  const int color =
      members.empty() ? MPI_UNDEFINED : static_cast<int>(std::ranges::min(event.list));
  const auto key = static_cast<int>(std::ranges::find(members, rank) - members.begin());
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_split(parent, color, key, &made);
  return made;
}

MPI_Comm create_of(MPI_Comm parent, const Event& event, const std::vector<int>& members) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group group = MPI_GROUP_EMPTY;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  if (!members.empty())
    MPI_Group_incl(world, static_cast<int>(members.size()), members.data(), &group);
  MPI_Comm made = MPI_COMM_NULL;
  if (event.form_as<Making>() == Making::create) {
    MPI_Comm_create(parent, group, &made);
  } else {
    MPI_Comm_create_group(parent, group, event.tag, &made);
  }
  if (!members.empty()) MPI_Group_free(&group);
  MPI_Group_free(&world);
  return made;
}

/// The order is taken from the members, since the library chooses it if both sides ask alike.
MPI_Comm merge_into(MPI_Comm parent, const std::vector<int>& members) {
  MPI_Group remote = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_remote_group(parent, &remote);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  int first_in_remote = MPI_UNDEFINED;
  MPI_Group_translate_ranks(world, members.empty() ? 0 : 1, members.data(), remote,
                            &first_in_remote);
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Intercomm_merge(parent, first_in_remote != MPI_UNDEFINED ? 1 : 0, &made);
  MPI_Group_free(&remote);
  MPI_Group_free(&world);
  return made;
}

}  // namespace

void Communicators::make(const Event& event) {
  const MPI_Comm parent = at(event.comm);
  std::vector<int> members;
  if (event.request != 0) members.assign(event.list.begin(), event.list.begin() + event.unit);
  MPI_Comm made = MPI_COMM_NULL;
  switch (event.form_as<Making>()) {
    case Making::dup:
      MPI_Comm_dup(parent, &made);
      break;
    case Making::split:
      made = split_into(parent, event, members);
      break;
    case Making::create:
    case Making::create_group:
      made = create_of(parent, event, members);
      break;
    case Making::intercomm:
      MPI_Intercomm_create(parent, event.peer, at(event.address),
                           static_cast<int>(event.result_address), event.tag, &made);
      break;
    case Making::merge:
      made = merge_into(parent, members);
      break;
    case Making::given:
      made = pollab_mpi_assume_comm(members.data(), static_cast<int>(members.size()), event.tag);
  }
  if (event.request != 0) entry_of(handles_, event.request) = made;
}

}  // namespace pollab::trace
