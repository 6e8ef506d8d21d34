#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/engine/collectives/levels.hpp"
#include "pollab/engine/collectives/shapes.hpp"

namespace pollab::collectives {
namespace {

Task disseminate(Team& team) {
  for (Rank distance = 1; distance < team.size(); distance *= 2) {
    co_await exchange(team, {}, team.ahead(distance), {}, team.behind(distance));
  }
}

/// Members beyond the largest power of two report to one within it, and wait for its answer.
Task meet_in_pairs(Team& team) {
  const Rank corners = power_of_two_within(team.size());
  const Rank partner = team.rank() ^ corners;
  if (team.rank() >= corners) {
    co_await exchange(team, {}, partner, {}, partner);
    co_return;
  }
  if (partner < team.size()) co_await team.irecv({}, partner);
  for (Rank bit = 1; bit < corners; bit *= 2) {
    co_await exchange(team, {}, team.rank() ^ bit, {}, team.rank() ^ bit);
  }
  if (partner < team.size()) co_await team.isend({}, partner);
}

}  // namespace

Task barrier(Team& team) {
  const BarrierAlgorithm asked = team.endpoint().config().barrier;
  const auto flat = asked == BarrierAlgorithm::recursive_doubling ? meet_in_pairs : disseminate;
  const std::optional<Levels> levels = two_levels(team, asked == BarrierAlgorithm::automatic);
  if (!levels) {
    co_await flat(team);
    co_return;
  }
  const Bytes nothing;
  const Reduction none;
  co_await team.among(levels->node, reduce, nothing, nothing, none, node_leader);
  if (levels->leads()) co_await team.among(levels->leaders, flat);
  co_await team.among(levels->node, down_tree, nothing, node_leader);
}

}  // namespace pollab::collectives
