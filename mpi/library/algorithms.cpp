#include "pollab/mpi/library/algorithms.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pollab/engine/collectives/shapes.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::mpi::algorithms {
namespace {

using collectives::Branch;
using collectives::exchange;
using collectives::Scratch;

/// The part of a subtree's blocks that belongs to the child `distance` places on.
template <class Span>
Span child_blocks(const Branch& branch, Span blocks, Rank distance) {
  const Partition partition{blocks.size() / static_cast<std::size_t>(branch.members)};
  return partition.blocks(blocks, distance, std::min(2 * distance, branch.members));
}

/// Copies `from` so that the byte at `first` comes first.
void rotate_into(Team& team, ConstBytes from, std::size_t first, Bytes to) {
  team.copy(from.subspan(first), to);
  team.copy(from.first(first), to.last(first));
}

/// Runs `step(distance)` for each other member. Each step gives a receive and a send, or nulls.
template <class Step>
Task for_each_distance(Team& team, Step step) {
  std::vector<std::pair<Request, Request>> window(team.endpoint().config().alltoall_window);
  std::size_t next = 0;
  for (Rank distance = 1; distance < team.size(); ++distance) {
    const std::pair<Request, Request> started = step(distance);
    if (started.first == nullptr && started.second == nullptr) continue;
    window[next] = started;
    next = (next + 1) % window.size();
    co_await std::exchange(window[next].first, nullptr);
    co_await std::exchange(window[next].second, nullptr);
  }
  for (const auto& requests : window) {
    co_await requests.first;
    co_await requests.second;
  }
}

Request send_unless_empty(Team& team, ConstBytes block, Rank to) {
  return block.empty() ? nullptr : team.isend(block, to);
}

Request receive_unless_empty(Team& team, Bytes block, Rank from) {
  return block.empty() ? nullptr : team.irecv(block, from);
}

/// The `count` blocks from `first` on are two runs if they wrap round.
std::pair<Bytes, Bytes> runs_from(Bytes all, const Partition& partition, Rank size, Rank first,
                                  Rank count) {
  const Rank end = std::min(first + count, size);
  return {partition.blocks(all, first, end), partition.blocks(all, 0, first + count - end)};
}

/// Block i of the working copy is bound for the member i places on. Each step hands the far half of
/// the blocks to the member for whom they are the near half.
Task halve_round_ring(Team& team, ConstBytes input, Bytes result, const Reduction& reduction,
                      const Partition& partition) {
  const Scratch working{team, input.size()};
  const std::size_t own_offset = partition.offset(team.rank());
  rotate_into(team, input, own_offset, working.bytes());
  const auto bytes_before = [&](Rank block) {
    const Rank member = team.rank() + block;
    return member <= team.size()
               ? partition.offset(member) - own_offset
               : input.size() - own_offset + partition.offset(member - team.size());
  };
  const Scratch inbox{team, bytes_before(team.size() / 2)};
  for (Rank held = team.size(); held > 1;) {
    const Rank kept = (held + 1) / 2;
    const Bytes out = working.bytes().first(bytes_before(held)).subspan(bytes_before(kept));
    const Bytes in = inbox.bytes().first(bytes_before(held - kept));
    co_await exchange(team, out, team.ahead(kept), in, team.behind(kept));
    reduction.apply(team, in, working.bytes().first(in.size()));
    held = kept;
  }
  team.copy(working.bytes().first(result.size()), result);
}

}  // namespace

Task gather(Team& team, Gauge* gauge, ConstBytes own, Bytes all, Rank root) {
  const Branch branch{team, root};
  if (branch.members == 1 && !branch.is_root()) {
    co_await team.isend(own, team.behind(branch.to_parent));
    co_return;
  }
  const Partition slots{all.size() / static_cast<std::size_t>(team.size())};
  const bool is_roomy = branch.is_root() && slots.block_bytes > own.size();
  const bool in_order = branch.is_root() && root == 0 && !is_roomy;
  const Scratch scratch{team, in_order ? 0 : own.size() * static_cast<std::size_t>(branch.members)};
  const Bytes blocks = in_order ? all : scratch.bytes();
  std::vector<Request> receives;
  for (Rank distance = 1; distance < branch.members; distance *= 2)
    receives.push_back(team.irecv(child_blocks(branch, blocks, distance), team.ahead(distance)));
  team.copy(own, blocks);
  const bool measures = gauge != nullptr && !receives.empty();
  if (measures) gauge->watch(team.endpoint(), receives.front());
  for (const Request receive : receives) co_await receive;
  if (measures && gauge->bytes() != own.size()) {
    throw RunError{fmt::format(
        "rank {} gathers blocks of {} bytes, and was sent one of {}; every member must give the "
        "same size",
        team.endpoint().rank(), own.size(), gauge->bytes())};
  }

  if (!branch.is_root()) {
    co_await team.isend(blocks, team.behind(branch.to_parent));
  } else if (is_roomy) {
    for (Rank place = 0; place < team.size(); ++place) {
      team.copy(Partition{own.size()}.blocks(blocks, place, place + 1),
                all.subspan(slots.offset(team.ahead(place))));
    }
  } else if (!in_order) {
    rotate_into(team, blocks, own.size() * static_cast<std::size_t>(team.size() - root), all);
  }
}

Task gather_in_place(Team& team, Gauge* gauge, Bytes all) {
  if (team.size() == 1) co_return;
  const Partition slots{all.size() / static_cast<std::size_t>(team.size())};
  const auto slot = [&](Rank place) {
    return slots.blocks(all, team.ahead(place), team.ahead(place) + 1);
  };
  // The nearest child has no children, so its message is one block.
  const Request nearest = team.irecv(slot(1), team.ahead(1));
  gauge->watch(team.endpoint(), nearest);
  co_await nearest;
  if (team.size() == 2) co_return;

  const Branch branch{team, team.rank()};
  const Partition sent{gauge->bytes()};
  const bool fills_slots = sent.block_bytes == slots.block_bytes;
  const bool in_order = fills_slots && team.rank() == 0;
  const Scratch scratch{team, in_order ? 0 : sent.offset(team.size())};
  const Bytes blocks = in_order ? all : scratch.bytes();
  std::vector<Request> receives;
  for (Rank distance = 2; distance < team.size(); distance *= 2)
    receives.push_back(team.irecv(child_blocks(branch, blocks, distance), team.ahead(distance)));
  for (const Request receive : receives) co_await receive;

  if (!fills_slots) {
    for (Rank place = 2; place < team.size(); ++place)
      team.copy(sent.blocks(blocks, place, place + 1), slot(place));
  } else if (!in_order) {
    const auto [first, second] = runs_from(all, slots, team.size(), team.ahead(2), team.size() - 2);
    team.copy(blocks.subspan(sent.offset(2), first.size()), first);
    team.copy(blocks.last(second.size()), second);
  }
}

Task scatter(Team& team, Gauge* gauge, ConstBytes all, Bytes own, Rank root) {
  const Branch branch{team, root};
  if (branch.members == 1 && !branch.is_root()) {
    co_await team.irecv(own, team.behind(branch.to_parent));
    co_return;
  }
  const auto members = static_cast<std::size_t>(branch.members);
  const bool in_order = branch.is_root() && root == 0;
  const Scratch scratch{team, in_order ? 0 : branch.is_root() ? all.size() : own.size() * members};
  ConstBytes blocks = in_order ? all : scratch.bytes();
  if (!branch.is_root()) {
    const Request receive = team.irecv(scratch.bytes(), team.behind(branch.to_parent));
    if (gauge != nullptr) gauge->watch(team.endpoint(), receive);
    co_await receive;
    if (gauge != nullptr) blocks = blocks.first(gauge->bytes());
  }
  const Partition partition{blocks.size() / members};
  if (branch.is_root() && !in_order)
    rotate_into(team, all, partition.offset(root), scratch.bytes());

  std::vector<Request> sends;
  for (Rank distance = branch.to_widest_child(); distance > 0; distance /= 2)
    sends.push_back(team.isend(child_blocks(branch, blocks, distance), team.ahead(distance)));
  // At the root, `own` may be part of the program's constant input.
  const ConstBytes source =
      branch.is_root() ? partition.blocks(all, root, root + 1) : partition.blocks(blocks, 0, 1);
  team.copy(source, own);
  for (const Request send : sends) co_await send;
}

Task gather_directly(Team& team, ConstBytes own, std::vector<Bytes> blocks, Rank root) {
  if (team.rank() != root) {
    co_await send_unless_empty(team, own, root);
    co_return;
  }
  team.copy(own, blocks[static_cast<std::size_t>(root)]);
  const auto step = [&](Rank distance) -> std::pair<Request, Request> {
    const Rank from = team.ahead(distance);
    return {receive_unless_empty(team, blocks[static_cast<std::size_t>(from)], from), nullptr};
  };
  co_await for_each_distance(team, step);
}

Task scatter_directly(Team& team, std::vector<ConstBytes> blocks, Bytes own, Rank root) {
  if (team.rank() != root) {
    co_await receive_unless_empty(team, own, root);
    co_return;
  }
  team.copy(blocks[static_cast<std::size_t>(root)], own);
  const auto step = [&](Rank distance) -> std::pair<Request, Request> {
    const Rank to = team.ahead(distance);
    return {nullptr, send_unless_empty(team, blocks[static_cast<std::size_t>(to)], to)};
  };
  co_await for_each_distance(team, step);
}

Task allgather(Team& team, ConstBytes own, Bytes all, Partition partition) {
  team.copy(own, partition.blocks(all, team.rank(), team.rank() + 1));
  for (Rank held = 1; held < team.size(); held *= 2) {
    const Rank count = std::min(held, team.size() - held);
    const Rank from = team.ahead(held);
    const Rank to = team.behind(held);
    const auto in = runs_from(all, partition, team.size(), from, count);
    const auto out = runs_from(all, partition, team.size(), team.rank(), count);
    const Request requests[] = {
        receive_unless_empty(team, in.first, from), receive_unless_empty(team, in.second, from),
        send_unless_empty(team, out.first, to), send_unless_empty(team, out.second, to)};
    for (const Request request : requests) co_await request;
  }
}

Task alltoall_directly(Team& team, std::vector<ConstBytes> out, std::vector<Bytes> in) {
  const auto self = static_cast<std::size_t>(team.rank());
  team.copy(out[self], in[self]);
  const auto step = [&](Rank distance) -> std::pair<Request, Request> {
    const Rank from = team.behind(distance);
    const Rank to = team.ahead(distance);
    return {receive_unless_empty(team, in[static_cast<std::size_t>(from)], from),
            send_unless_empty(team, out[static_cast<std::size_t>(to)], to)};
  };
  co_await for_each_distance(team, step);
}

Task deliver(Team& team, Outgoing out, Incoming in) {
  std::vector<Request> requests;
  for (const auto& parcel : in)
    requests.push_back(receive_unless_empty(team, parcel.bytes, parcel.member));
  for (const auto& parcel : out)
    requests.push_back(send_unless_empty(team, parcel.bytes, parcel.member));
  for (const Request request : requests) co_await request;
}

Task reduce_scatter(Team& team, ConstBytes input, Bytes result, Reduction reduction,
                    Partition partition) {
  if (reduction.commutes) {
    co_await halve_round_ring(team, input, result, reduction, partition);
    co_return;
  }
  const Scratch reduced{team, team.rank() == 0 ? input.size() : 0};
  co_await collectives::reduce(team, input, reduced.bytes(), reduction, 0);
  std::vector<ConstBytes> blocks;
  for (Rank member = 0; team.rank() == 0 && member < team.size(); ++member)
    blocks.push_back(partition.blocks(reduced.bytes(), member, member + 1));
  co_await scatter_directly(team, blocks, result, 0);
}

Task scan(Team& team, ConstBytes input, Bytes result, Reduction reduction, bool exclusive) {
  const Scratch inbox{team, input.size()};
  const Scratch inclusive{team, exclusive ? input.size() : 0};
  const Bytes partial = exclusive ? inclusive.bytes() : result;
  team.copy(input, partial);
  for (Rank distance = 1; distance < team.size(); distance *= 2) {
    const bool hears = team.rank() >= distance;
    const bool tells = team.rank() + distance < team.size();
    const Request receive = hears ? team.irecv(inbox.bytes(), team.rank() - distance) : nullptr;
    const Request send = tells ? team.isend(partial, team.rank() + distance) : nullptr;
    co_await receive;
    co_await send;
    if (!hears) continue;
    reduction.apply(team, inbox.bytes(), partial);
    if (exclusive && distance == 1) team.copy(inbox.bytes(), result);
    if (exclusive && distance > 1) reduction.apply(team, inbox.bytes(), result);
  }
}

}  // namespace pollab::mpi::algorithms
