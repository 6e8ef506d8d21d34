#include "pollab/mpi/library/between_groups.hpp"

namespace pollab::mpi::between_groups {
namespace {

using algorithms::deliver;
using algorithms::Incoming;
using algorithms::Outgoing;
using collectives::Group;
using collectives::Scratch;
using collectives::Task;
using collectives::Team;

/// Runs `algorithm(team, own_group, arguments...)`.
template <class Algorithm, class... Arguments>
void start_with_own_group(CollectiveCall& call, Algorithm algorithm, Arguments... arguments) {
  const auto begin = [&](Team& team) {
    const Group own =
        call.comm.members.team(call.comm.self, team.group().context, team.group().tag);
    return algorithm(team, own, std::move(arguments)...);
  };
  call.start(begin);
}

Task deliver_and_spread(Team& team, Group own, Outgoing out, Incoming in, Bytes data) {
  co_await deliver(team, std::move(out), std::move(in));
  co_await team.among(own, collectives::broadcast, data, 0);
}

/// The leader sends the result to `peer`, and receives `answer` from it.
Task reduce_and_swap(Team& team, Group own, ConstBytes input, Reduction reduction, Rank peer,
                     Bytes answer) {
  const Scratch reduced{team, own.self == 0 ? input.size() : 0};
  const Bytes result = reduced.bytes();
  co_await team.among(own, collectives::reduce, input, result, reduction, 0);
  if (own.self != 0) co_return;
  Outgoing out{{result, peer}};
  Incoming in{{answer, peer}};
  co_await deliver(team, std::move(out), std::move(in));
}

Task reduce_and_spread(Team& team, Group own, ConstBytes input, Reduction reduction, Rank peer,
                       Bytes result) {
  co_await reduce_and_swap(team, own, input, reduction, peer, result);
  co_await team.among(own, collectives::broadcast, result, 0);
}

Task reduce_and_deal(Team& team, Group own, ConstBytes input, Reduction reduction, Rank peer,
                     Bytes result, algorithms::Partition partition) {
  const Scratch theirs{team, own.self == 0 ? input.size() : 0};
  co_await reduce_and_swap(team, own, input, reduction, peer, theirs.bytes());
  std::vector<ConstBytes> blocks;
  for (Rank member = 0; own.self == 0 && member < own.size; ++member)
    blocks.push_back(partition.blocks(theirs.bytes(), member, member + 1));
  co_await team.among(own, algorithms::scatter_directly, blocks, result, 0);
}

}  // namespace

Rank across(const CollectiveCall& call, Rank member) {
  const bool own_group_is_first = call.comm.everyone()[0] == call.comm.members[0];
  return own_group_is_first ? call.comm.members.size() + member : member;
}

Rank root_across(const CollectiveCall& call, int root) {
  static_cast<void>(call.is_root(root));
  return across(call, root);
}

void broadcast(CollectiveCall& call, const Buffer& buffer, int root) {
  if (root == MPI_ROOT || root == MPI_PROC_NULL) {
    Outgoing out;
    if (root == MPI_ROOT) out.push_back({call.input(buffer.one(call)), across(call, 0)});
    return call.start(deliver, std::move(out), Incoming{});
  }
  const Rank source = root_across(call, root);
  const Bytes data = call.output(buffer.one(call));
  const Incoming in{{call.comm.self == 0 ? data : Bytes{}, source}};
  start_with_own_group(call, deliver_and_spread, Outgoing{}, in, data);
}

void allgather(CollectiveCall& call, const Buffer& send, Bytes all,
               const algorithms::Partition& partition) {
  const Outgoing out{{call.input(send.one(call)), across(call, 0)}};
  Incoming in;
  for (Rank member = 0; call.comm.self == 0 && member < call.size(); ++member)
    in.push_back({partition.blocks(all, member, member + 1), across(call, member)});
  start_with_own_group(call, deliver_and_spread, out, std::move(in), all);
}

void reduce(CollectiveCall& call, ConstBytes input, const Reduction& reduction, int root) {
  start_with_own_group(call, reduce_and_swap, input, reduction, root_across(call, root), Bytes{});
}

void await_reduced(CollectiveCall& call, Bytes result) {
  call.start(deliver, Outgoing{}, Incoming{{result, across(call, 0)}});
}

void allreduce(CollectiveCall& call, ConstBytes input, Bytes result, const Reduction& reduction) {
  start_with_own_group(call, reduce_and_spread, input, reduction, across(call, 0), result);
}

void reduce_scatter(CollectiveCall& call, ConstBytes input, Bytes result,
                    const Reduction& reduction, const algorithms::Partition& partition) {
  start_with_own_group(call, reduce_and_deal, input, reduction, across(call, 0), result, partition);
}

}  // namespace pollab::mpi::between_groups
