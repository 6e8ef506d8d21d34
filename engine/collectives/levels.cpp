#include "pollab/engine/collectives/levels.hpp"

#include <tsl/robin_map.h>

namespace pollab::collectives {
namespace {

/// Nodes are numbered without gaps, so this shows that there are as many of them as ranks.
bool each_rank_has_a_node(const Endpoint& endpoint) {
  const Rank last = endpoint.size() - 1;
  return endpoint.node_of(last) == last;
}

}  // namespace

void NodeMap::survey(const Endpoint& endpoint, const Group& group) {
  std::call_once(surveyed_, [&] {
    tsl::robin_map<Rank, std::size_t> numbers;
    for (Rank member = 0; member < group.size; ++member) {
      const Rank rank = group.job_rank(member);
      const std::size_t node =
          numbers.try_emplace(endpoint.node_of(rank), leaders_.size()).first->second;
      if (node == leaders_.size()) {
        leaders_.push_back(rank);
        residents_.emplace_back();
      }
      in_blocks_ = in_blocks_ && node + 1 == leaders_.size();
      seats_.push_back({static_cast<Rank>(node), static_cast<Rank>(residents_[node].size())});
      residents_[node].push_back(rank);
    }
  });
}

std::optional<Levels> two_levels(const Team& team, bool by_default) {
  const Endpoint& endpoint = team.endpoint();
  const CollectiveLevels asked = endpoint.config().collective_levels;
  const bool wanted =
      asked == CollectiveLevels::automatic ? by_default : asked == CollectiveLevels::two_level;
  if (!wanted || each_rank_has_a_node(endpoint)) return std::nullopt;

  const Group& group = team.group();
  const std::shared_ptr<NodeMap> map = group.nodes ? group.nodes : std::make_shared<NodeMap>();
  map->survey(endpoint, group);
  const auto nodes = static_cast<Rank>(map->leaders().size());
  if (nodes == 1 || nodes == group.size) return std::nullopt;

  // The levels can share the tag, since two members meet in only one of them.
  const auto part = [&](const std::vector<Rank>& ranks, Rank self) {
    return Group{.size = static_cast<Rank>(ranks.size()),
                 .self = self,
                 .listed = {map, &ranks},
                 .context = group.context,
                 .tag = group.tag};
  };
  const NodeMap::Seat seat = map->seat(group.self);
  return Levels{.map = map,
                .node = part(map->residents(seat.node), seat.place),
                .leaders = part(map->leaders(), seat.node)};
}

}  // namespace pollab::collectives
