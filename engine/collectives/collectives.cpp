// The short algorithms. Allreduce and alltoall have a file each.
#include "pollab/engine/collectives/collectives.hpp"

#include <bit>
#include <vector>

namespace pollab::collectives {

Task exchange(Team& team, ConstBytes out, Rank to, Bytes in, Rank from) {
  const Request receive = team.irecv(in, from);
  const Request send = team.isend(out, to);
  co_await receive;
  co_await send;
}

Task barrier(Team& team) {
  for (Rank distance = 1; distance < team.size(); distance *= 2) {
    co_await exchange(team, {}, team.ahead(distance), {}, team.behind(distance));
  }
}

Task broadcast(Team& team, Bytes data, Rank root) {
  // Counted from the root, a member's lowest set bit is both its subtree's width and the distance
  // to its parent.
  const Rank place = team.behind(root);
  const Rank width = place == 0
                         ? static_cast<Rank>(std::bit_ceil(static_cast<unsigned>(team.size())))
                         : place & -place;
  if (place != 0) co_await team.irecv(data, team.behind(width));

  // The widest subtree first, since it has the furthest to go.
  std::vector<Request> sends;
  for (Rank distance = width / 2; distance > 0; distance /= 2) {
    if (place + distance < team.size()) sends.push_back(team.isend(data, team.ahead(distance)));
  }
  for (const Request send : sends) co_await send;
}

}  // namespace pollab::collectives
