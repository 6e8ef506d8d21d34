// A group as two levels: the members on each node, and the nodes' leaders.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "pollab/engine/collectives/task.hpp"

namespace pollab::collectives {

/// Which members of a group share a node. The first collective that needs it fills it in, from
/// Endpoint::node_of. It is the same for every member, so a simulated job needs only one.
class NodeMap {
 public:
  /// Nodes are numbered in the order of their first members, which lead them.
  struct Seat {
    Rank node = 0;
    Rank place = 0;  ///< Among the node's members.
  };

  /// Only the first call does anything.
  void survey(const Endpoint& endpoint, const Group& group);

  [[nodiscard]] Seat seat(Rank member) const { return seats_[static_cast<std::size_t>(member)]; }
  /// These two give ranks of the job.
  [[nodiscard]] const std::vector<Rank>& leaders() const { return leaders_; }
  [[nodiscard]] const std::vector<Rank>& residents(Rank node) const {
    return residents_[static_cast<std::size_t>(node)];
  }
  /// Whether each node's members are consecutive.
  [[nodiscard]] bool in_blocks() const { return in_blocks_; }

 private:
  std::once_flag surveyed_;
  std::vector<Seat> seats_;
  std::vector<Rank> leaders_;
  std::vector<std::vector<Rank>> residents_;
  bool in_blocks_ = true;
};

/// A leader's number among the members on its node.
inline constexpr Rank node_leader = 0;

struct Levels {
  std::shared_ptr<const NodeMap> map;
  Group node;
  Group leaders;  ///< Its `self` is the caller's leader.

  [[nodiscard]] bool leads() const { return node.self == node_leader; }
};

/// Nothing if the collective is to run flat: because of engine.collective_levels, whose `auto`
/// follows `by_default`, or because the members are all on one node or all on different ones.
[[nodiscard]] std::optional<Levels> two_levels(const Team& team, bool by_default);

}  // namespace pollab::collectives
