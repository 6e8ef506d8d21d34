// Groups, which each rank makes by itself.
#include <algorithm>

#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

Rank checked_member(const Members& group, int member) {
  if (member < 0 || member >= group.size())
    fail(MPI_ERR_RANK, "there is no rank {} in a group of {}", member, group.size());
  return group[member];
}

Members chosen(const Members& group, std::span<const int> members) {
  std::vector<bool> taken(static_cast<std::size_t>(group.size()));
  std::vector<Rank> ranks;
  for (const int member : members) {
    ranks.push_back(checked_member(group, member));
    if (taken[static_cast<std::size_t>(member)])
      fail(MPI_ERR_RANK, "rank {} is named twice", member);
    taken[static_cast<std::size_t>(member)] = true;
  }
  return Members::of(std::move(ranks));
}

Members chosen(const Members& group, std::span<int[3]> ranges) {
  std::vector<int> members;
  for (const auto& [first, last, stride] : ranges) {
    if (stride == 0) fail(MPI_ERR_ARG, "a range has a stride of zero");
    for (long member = first; stride > 0 ? member <= last : member >= last; member += stride) {
      checked_member(group, static_cast<int>(member));
      members.push_back(static_cast<int>(member));
    }
  }
  return chosen(group, members);
}

}  // namespace

extern "C" {

int PMPI_Group_size(MPI_Group group, int* size) {
  return call([&](Process& process) { required(size) = process.group(group).size(); });
}

int PMPI_Group_rank(MPI_Group group, int* rank) {
  return call([&](Process& process) {
    required(rank) = process.group(group).find(process.endpoint->rank());
  });
}

int PMPI_Group_translate_ranks(MPI_Group from, int count, const int ranks[], MPI_Group to,
                               int translated[]) {
  return call([&](Process& process) {
    const Members source = process.group(from);
    const Members target = process.group(to);
    std::ranges::transform(
        required(ranks, count), required(translated, count).begin(), [&](int member) {
          return member == MPI_PROC_NULL ? member : target.find(checked_member(source, member));
        });
  });
}

int PMPI_Group_compare(MPI_Group first, MPI_Group second, int* result) {
  return call([&](Process& process) {
    required(result) = process.group(first).compare(process.group(second));
  });
}

int PMPI_Group_union(MPI_Group first, MPI_Group second, MPI_Group* made) {
  return call([&](Process& process) {
    const Members members = process.group(first);
    required(made) =
        process.add_group(members.followed_by(process.group(second).filtered(members, false)));
  });
}

int PMPI_Group_intersection(MPI_Group first, MPI_Group second, MPI_Group* made) {
  return call([&](Process& process) {
    required(made) = process.add_group(process.group(first).filtered(process.group(second), true));
  });
}

int PMPI_Group_difference(MPI_Group first, MPI_Group second, MPI_Group* made) {
  return call([&](Process& process) {
    required(made) = process.add_group(process.group(first).filtered(process.group(second), false));
  });
}

int PMPI_Group_incl(MPI_Group group, int count, const int ranks[], MPI_Group* made) {
  return call([&](Process& process) {
    required(made) = process.add_group(chosen(process.group(group), required(ranks, count)));
  });
}

int PMPI_Group_excl(MPI_Group group, int count, const int ranks[], MPI_Group* made) {
  return call([&](Process& process) {
    const Members all = process.group(group);
    required(made) = process.add_group(all.filtered(chosen(all, required(ranks, count)), false));
  });
}

int PMPI_Group_range_incl(MPI_Group group, int count, int ranges[][3], MPI_Group* made) {
  return call([&](Process& process) {
    required(made) = process.add_group(chosen(process.group(group), required(ranges, count)));
  });
}

int PMPI_Group_range_excl(MPI_Group group, int count, int ranges[][3], MPI_Group* made) {
  return call([&](Process& process) {
    const Members all = process.group(group);
    required(made) = process.add_group(all.filtered(chosen(all, required(ranges, count)), false));
  });
}

int PMPI_Group_free(MPI_Group* group) {
  return call([&](Process& process) {
    if (required(group) != MPI_GROUP_EMPTY) process.groups.remove(*group);
    *group = MPI_GROUP_NULL;
  });
}

}  // extern "C"
}  // namespace pollab::mpi
