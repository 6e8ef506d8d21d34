#include "pollab/launch/placement.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/message.hpp"

namespace pollab::launch {
namespace {

/// So many ranks for each of some consecutive nodes in turn, and all of that so many times.
struct Deal {
  std::int32_t first_node;
  std::int32_t nodes;
  Rank ranks_each;
  std::int32_t rounds;
};

}  // namespace

Placement Placement::in_blocks(Rank ranks, Rank ranks_per_node) {
  Placement placement;
  for (Rank rank = 0; rank < ranks; ++rank) placement.node_of.push_back(rank / ranks_per_node);
  return placement;
}

std::string Placement::encode() const {
  std::vector<Deal> deals;
  auto next = node_of.begin();
  const auto ranks_ahead_on = [&](std::int32_t node) {
    return static_cast<Rank>(
        std::find_if(next, node_of.end(), [node](std::int32_t each) { return each != node; }) -
        next);
  };
  while (next != node_of.end()) {
    Deal deal{*next, 0, ranks_ahead_on(*next), 1};
    for (; ranks_ahead_on(deal.first_node + deal.nodes) == deal.ranks_each; ++deal.nodes)
      next += deal.ranks_each;
    if (!deals.empty() && deals.back().first_node == deal.first_node &&
        deals.back().nodes == deal.nodes && deals.back().ranks_each == deal.ranks_each) {
      ++deals.back().rounds;
    } else {
      deals.push_back(deal);
    }
  }
  return to_bytes(deals);
}

Placement Placement::decode(const std::string& bytes) {
  Placement placement;
  for (const Deal& deal : from_bytes<Deal>(bytes)) {
    for (std::int32_t turn = 0; turn < deal.rounds * deal.nodes; ++turn) {
      placement.node_of.insert(placement.node_of.end(), static_cast<std::size_t>(deal.ranks_each),
                               deal.first_node + turn % deal.nodes);
    }
  }
  return placement;
}

std::vector<Rank> Placement::neighbours(Rank rank) const {
  std::vector<Rank> ranks;
  for (Rank other = 0; other < std::ssize(node_of); ++other) {
    if (same_node(rank, other)) ranks.push_back(other);
  }
  return ranks;
}

Rank Placement::most_ranks_per_node() const {
  std::vector<Rank> counts(node_of.size());
  Rank most = 0;
  for (const std::int32_t node : node_of)
    most = std::max(most, ++counts[static_cast<std::size_t>(node)]);
  return most;
}

Seating seat_ranks(Rank ranks, Rank ranks_per_node, const std::vector<std::int32_t>& machine_of) {
  const auto wanted = static_cast<std::size_t>(ranks);
  if (wanted > machine_of.size()) {
    throw InputError{"this point has " + std::to_string(ranks) +
                     " ranks, but the launcher started " + std::to_string(machine_of.size()) +
                     " processes; start it with -n " + std::to_string(ranks)};
  }
  std::vector<std::vector<Rank>> machines(
      static_cast<std::size_t>(*std::max_element(machine_of.begin(), machine_of.end())) + 1);
  for (std::size_t process = 0; process < machine_of.size(); ++process)
    machines[static_cast<std::size_t>(machine_of[process])].push_back(static_cast<Rank>(process));

  Seating seating{.process_of = std::vector<Rank>(wanted)};
  std::iota(seating.process_of.begin(), seating.process_of.end(), 0);
  if (ranks_per_node == 0) {
    seating.placement.node_of.assign(machine_of.begin(), machine_of.begin() + ranks);
    return seating;
  }
  seating.placement = Placement::in_blocks(ranks, ranks_per_node);
  // A single machine is divided into nodes, as in a local launch.
  if (machines.size() == 1) return seating;

  seating.process_of.clear();
  for (const std::vector<Rank>& processes : machines) {
    const Rank block =
        std::min(ranks_per_node, ranks - static_cast<Rank>(seating.process_of.size()));
    if (std::ssize(processes) >= block)
      seating.process_of.insert(seating.process_of.end(), processes.begin(),
                                processes.begin() + block);
  }
  if (seating.process_of.size() < wanted) {
    const std::string nodes = std::to_string(seating.placement.node_of.back() + 1);
    const std::string each = std::to_string(std::min(ranks, ranks_per_node));
    throw InputError{"this point needs " + nodes + " node(s) with " + each +
                     " rank(s) on each, but the allocation has " + std::to_string(machines.size()) +
                     " nodes with at most " +
                     std::to_string(Placement{machine_of}.most_ranks_per_node()) +
                     " processes on each; launch with -N " + nodes + " --ntasks-per-node " + each};
  }
  return seating;
}

}  // namespace pollab::launch
