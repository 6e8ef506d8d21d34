#include <vector>

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/engine/collectives/levels.hpp"
#include "pollab/engine/collectives/shapes.hpp"

namespace pollab::collectives {
namespace {

// From here, libraries stop sending the whole message down a tree.
constexpr std::size_t scattered_from_bytes = std::size_t{512} << 10;
constexpr Rank scattered_from_members = 8;

/// Open MPI's binomial tree takes the short hops first, so that most of its messages leave a node.
Task down_widening_tree(Team& team, Bytes data, Rank root) {
  const Rank place = team.behind(root);
  const Rank to_parent = power_of_two_within(place);
  if (place != 0) co_await team.irecv(data, team.behind(to_parent));

  std::vector<Request> sends;
  for (Rank distance = std::max(1, 2 * to_parent); place + distance < team.size(); distance *= 2)
    sends.push_back(team.isend(data, team.ahead(distance)));
  for (const Request send : sends) co_await send;
}

/// Slice i goes to the member i places after the root.
Task scatter_slices(Team& team, EvenSlices slices, Rank root) {
  const Branch branch{team, root};
  const Rank place = branch.place;
  if (!branch.is_root())
    co_await team.irecv(slices.run(place, place + branch.members), team.behind(branch.to_parent));
  for (Rank distance = branch.to_widest_child(); distance > 0; distance /= 2)
    co_await team.isend(slices.run(place + distance, place + 2 * distance), team.ahead(distance));
}

/// Two neighbouring runs of `width` members, each of which holds its run's slices, swap them.
Task swap_slices(Team& team, EvenSlices slices, Rank place, Rank width) {
  const Rank offset = place % width;
  const Rank own_run = place - offset;
  const Rank other_run = own_run ^ width;
  if (other_run >= team.size()) co_return;
  const Bytes own = slices.run(own_run, own_run + width);
  const Bytes theirs = slices.run(other_run, other_run + width);

  if (const Rank other = place ^ width; other < team.size()) {
    const Rank peer = other > place ? team.ahead(width) : team.behind(width);
    // The root has everything, and its memory may be constant.
    const Request receive = place != 0 ? team.irecv(theirs, peer) : nullptr;
    const Request send = other != 0 ? team.isend(own, peer) : nullptr;
    co_await receive;
    co_await send;
  }
  // If the group ends within the other run, those who had a partner there serve the rest.
  for (Rank served = team.size() - other_run; served < width; served *= 2) {
    if (offset < served && offset + served < width) co_await team.isend(theirs, team.ahead(served));
    if (offset >= served && offset < 2 * served) co_await team.irecv(theirs, team.behind(served));
  }
}

Task scatter_and_allgather(Team& team, Bytes data, Rank root) {
  const EvenSlices slices{data, team.size()};
  co_await scatter_slices(team, slices, root);
  for (Rank width = 1; width < team.size(); width *= 2)
    co_await swap_slices(team, slices, team.behind(root), width);
}

Task flat_broadcast(Team& team, Bytes data, Rank root) {
  const BroadcastAlgorithm asked = team.endpoint().config().broadcast;
  if (asked == BroadcastAlgorithm::binomial) return down_widening_tree(team, data, root);
  const bool scatters =
      asked == BroadcastAlgorithm::scatter_allgather ||
      (data.size() >= scattered_from_bytes && team.size() >= scattered_from_members);
  if (scatters && data.size() >= static_cast<std::size_t>(team.size()))
    return scatter_and_allgather(team, data, root);
  return down_tree(team, data, root);
}

}  // namespace

Task broadcast(Team& team, Bytes data, Rank root) {
  const std::optional<Levels> levels =
      two_levels(team, team.endpoint().config().broadcast == BroadcastAlgorithm::automatic);
  if (!levels) {
    co_await flat_broadcast(team, data, root);
    co_return;
  }
  // A root that does not lead its node serves that first, and so reaches the leader.
  const NodeMap::Seat source = levels->map->seat(root);
  const bool node_first = source.node == levels->leaders.self && source.place != node_leader;
  if (node_first) co_await team.among(levels->node, down_tree, data, source.place);
  if (levels->leads()) co_await team.among(levels->leaders, flat_broadcast, data, source.node);
  if (!node_first) co_await team.among(levels->node, down_tree, data, node_leader);
}

}  // namespace pollab::collectives
