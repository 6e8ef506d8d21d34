// The steps that the algorithms share. Each collective with a choice of them has its own file.
#include "pollab/engine/collectives/collectives.hpp"

#include "pollab/engine/collectives/shapes.hpp"
#include "pollab/engine/hollow.hpp"

namespace pollab::collectives {

void Reduction::apply(Team& team, ConstBytes left, Bytes right) const {
  if (right.empty()) return;
  team.endpoint().charge(Work::reduce, right.size());
  if (!either_is_hollow(left.data(), right.data())) combine(left, right);
}

Task exchange(Team& team, ConstBytes out, Rank to, Bytes in, Rank from) {
  const Request receive = team.irecv(in, from);
  const Request send = team.isend(out, to);
  co_await receive;
  co_await send;
}

Task reduce(Team& team, ConstBytes input, Bytes result, Reduction reduction, Rank root) {
  const Rank top = reduction.commutes ? root : 0;
  const Branch branch{team, top};
  // A reduction overwrites its right operand, so two buffers take turns to hold the partial result.
  const Scratch even{team, branch.members > 1 ? input.size() : 0};
  const Scratch odd{team, branch.members > 2 ? input.size() : 0};
  Bytes inbox = even.bytes();
  Bytes spare = odd.bytes();
  ConstBytes partial = input;
  for (Rank distance = 1; distance < branch.members; distance *= 2) {
    co_await team.irecv(inbox, team.ahead(distance));
    reduction.apply(team, partial, inbox);
    partial = inbox;
    std::swap(inbox, spare);
  }

  if (!branch.is_root()) {
    co_await team.isend(partial, team.behind(branch.to_parent));
    if (team.rank() == root) co_await team.irecv(result, top);
  } else if (top != root) {
    co_await team.isend(partial, root);
  } else {
    team.copy(partial, result);
  }
}

Task down_tree(Team& team, Bytes data, Rank root) {
  const Branch branch{team, root};
  if (!branch.is_root()) co_await team.irecv(data, team.behind(branch.to_parent));

  // The widest subtree first, since it has the furthest to go.
  std::vector<Request> sends;
  for (Rank distance = branch.to_widest_child(); distance > 0; distance /= 2)
    sends.push_back(team.isend(data, team.ahead(distance)));
  for (const Request send : sends) co_await send;
}

}  // namespace pollab::collectives
