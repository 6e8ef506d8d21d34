// Collectives on intercommunicators. Their team is both groups, and each group's first member
// leads.
#pragma once

#include "pollab/mpi/library/buffers.hpp"

namespace pollab::mpi::between_groups {

using collectives::Reduction;

/// The number in the team of a member of the other group.
[[nodiscard]] Rank across(const CollectiveCall& call, Rank member);
/// The same, for a root that is neither MPI_ROOT nor MPI_PROC_NULL.
[[nodiscard]] Rank root_across(const CollectiveCall& call, int root);

template <class Argument>
algorithms::Outgoing to_each(CollectiveCall& call, const Argument& send) {
  algorithms::Outgoing out;
  for (Rank member = 0; member < call.size(); ++member)
    out.push_back({call.input(send.of(call, member)), across(call, member)});
  return out;
}

template <class Argument>
algorithms::Incoming from_each(CollectiveCall& call, const Argument& receive) {
  algorithms::Incoming in;
  for (Rank member = 0; member < call.size(); ++member)
    in.push_back({call.roomy_output(receive.of(call, member)), across(call, member)});
  return in;
}

template <class Receive>
void gather(CollectiveCall& call, const Buffer& send, const Receive& receive, int root) {
  algorithms::Outgoing out;
  if (root != MPI_ROOT && root != MPI_PROC_NULL)
    out.push_back({call.input(send.one(call)), root_across(call, root)});
  call.start(algorithms::deliver, std::move(out),
             root == MPI_ROOT ? from_each(call, receive) : algorithms::Incoming{});
}

template <class Send>
void scatter(CollectiveCall& call, const Send& send, const Buffer& receive, int root) {
  algorithms::Incoming in;
  if (root != MPI_ROOT && root != MPI_PROC_NULL)
    in.push_back({call.roomy_output(receive.one(call)), root_across(call, root)});
  call.start(algorithms::deliver, root == MPI_ROOT ? to_each(call, send) : algorithms::Outgoing{},
             std::move(in));
}

template <class Argument>
void alltoall(CollectiveCall& call, const Argument& send, const Argument& receive) {
  algorithms::Outgoing out = to_each(call, send);
  call.start(algorithms::deliver, std::move(out), from_each(call, receive));
}

void broadcast(CollectiveCall& call, const Buffer& buffer, int root);
void allgather(CollectiveCall& call, const Buffer& send, Bytes all,
               const algorithms::Partition& partition);

/// The two sides of MPI_Reduce. In the root's group, all but the root have an empty result.
void reduce(CollectiveCall& call, ConstBytes input, const Reduction& reduction, int root);
void await_reduced(CollectiveCall& call, Bytes result);
void allreduce(CollectiveCall& call, ConstBytes input, Bytes result, const Reduction& reduction);
/// The partition is among the caller's own group.
void reduce_scatter(CollectiveCall& call, ConstBytes input, Bytes result,
                    const Reduction& reduction, const algorithms::Partition& partition);

}  // namespace pollab::mpi::between_groups
