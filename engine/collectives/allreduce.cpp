#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/engine/collectives/levels.hpp"
#include "pollab/engine/collectives/shapes.hpp"

namespace pollab::collectives {
namespace {

/// From this size, moving less data is worth twice as many messages.
constexpr std::size_t scatter_from_bytes = 8192;

/// The power of two of members that run the algorithm. Before it, the first few even members hand
/// their operands to their odd neighbours, which keeps the operands in order.
struct Hypercube {
  explicit Hypercube(const Team& team)
      : corners(power_of_two_within(team.size())),
        pairs(team.size() - corners),
        paired(team.rank() < 2 * pairs),
        corner(paired ? team.rank() / 2 : team.rank() - pairs) {}

  [[nodiscard]] Rank member_across(Rank bit) const {
    const Rank other = corner ^ bit;
    return other < pairs ? 2 * other + 1 : other + pairs;
  }
  [[nodiscard]] bool is_upper(Rank bit) const { return (corner & bit) != 0; }

  Rank corners;
  Rank pairs;
  bool paired;
  Rank corner;
};

struct Slice {
  std::size_t offset = 0;
  std::size_t bytes = 0;

  [[nodiscard]] Bytes of(Bytes buffer) const { return buffer.subspan(offset, bytes); }
};

/// The partial result and room for a peer's. They swap roles, since a reduction overwrites its
/// right operand.
struct Operands {
  Bytes own;
  Bytes theirs;

  void combine(Team& team, const Reduction& reduction, Slice slice, bool own_is_right) {
    if (!own_is_right) std::swap(own, theirs);
    reduction.apply(team, slice.of(theirs), slice.of(own));
  }
};

/// What `corner` is left with once the buffer has been halved for each bit up to `last_bit`.
Slice slice_after(Rank corner, Rank last_bit, std::size_t bytes, std::size_t element_bytes) {
  Slice slice{0, bytes};
  for (Rank bit = 1; bit <= last_bit; bit *= 2) {
    const std::size_t lower = slice.bytes / element_bytes / 2 * element_bytes;
    slice = (corner & bit) != 0 ? Slice{slice.offset + lower, slice.bytes - lower}
                                : Slice{slice.offset, lower};
  }
  return slice;
}

Task double_recursively(Team& team, Hypercube cube, Operands operands, const Reduction& reduction) {
  const Bytes result = operands.own;
  for (Rank bit = 1; bit < cube.corners; bit *= 2) {
    const Rank peer = cube.member_across(bit);
    const Request receive = team.irecv(operands.theirs, peer);
    const Request send = team.isend(operands.own, peer);
    co_await receive;
    co_await send;
    operands.combine(team, reduction, {0, result.size()}, cube.is_upper(bit));
  }
  team.copy(operands.own, result);
}

Task scatter_then_gather(Team& team, Hypercube cube, Operands operands,
                         const Reduction& reduction) {
  const Bytes result = operands.own;
  const auto slice = [&](Rank corner, Rank bit) {
    return slice_after(corner, bit, result.size(), reduction.element_bytes);
  };
  for (Rank bit = 1; bit < cube.corners; bit *= 2) {
    const Rank peer = cube.member_across(bit);
    const Slice kept = slice(cube.corner, bit);
    const Slice given = slice(cube.corner ^ bit, bit);
    co_await exchange(team, given.of(operands.own), peer, kept.of(operands.theirs), peer);
    operands.combine(team, reduction, kept, cube.is_upper(bit));
  }
  const Slice reduced = slice(cube.corner, cube.corners / 2);
  team.copy(reduced.of(operands.own), reduced.of(result));
  for (Rank bit = cube.corners / 2; bit > 0; bit /= 2) {
    const Rank peer = cube.member_across(bit);
    const Slice held = slice(cube.corner, bit);
    const Slice missing = slice(cube.corner ^ bit, bit);
    co_await exchange(team, held.of(result), peer, missing.of(result), peer);
  }
}

/// A pair's operands end up combined at its odd member, which is sent the whole of the other's.
Task fold_whole(Team& team, Operands operands, const Reduction& reduction) {
  if (team.rank() % 2 == 0) {
    co_await team.isend(operands.own, team.rank() + 1);
    co_return;
  }
  co_await team.irecv(operands.theirs, team.rank() - 1);
  reduction.apply(team, operands.theirs, operands.own);
}

/// The same, with each of the two combining a half.
Task fold_by_halves(Team& team, Operands operands, const Reduction& reduction) {
  const Rank other = team.rank() ^ 1;
  const bool is_odd = team.rank() > other;
  const Slice kept = slice_after(team.rank(), 1, operands.own.size(), reduction.element_bytes);
  const Slice given = slice_after(other, 1, operands.own.size(), reduction.element_bytes);
  co_await exchange(team, given.of(operands.own), other, kept.of(operands.theirs), other);
  operands.combine(team, reduction, kept, is_odd);
  const Request half =
      is_odd ? team.irecv(given.of(operands.own), other) : team.isend(kept.of(operands.own), other);
  co_await half;
}

/// By Rabenseifner's algorithm if it `scatters`, and otherwise by recursive doubling.
Task across_hypercube(Team& team, Bytes data, const Reduction& reduction, bool scatters) {
  const auto fold = scatters ? fold_by_halves : fold_whole;
  const auto combine = scatters ? scatter_then_gather : double_recursively;
  const Hypercube cube{team};
  const Scratch scratch{team, data.size()};
  const Operands operands{data, scratch.bytes()};
  if (cube.paired) co_await fold(team, operands, reduction);
  if (cube.paired && team.rank() % 2 == 0) {
    co_await team.irecv(data, team.rank() + 1);
    co_return;
  }
  co_await combine(team, cube, operands, reduction);
  if (cube.paired) co_await team.isend(data, team.rank() - 1);
}

/// Each slice goes once round the ring to be combined, and once more to be handed out.
Task round_ring(Team& team, Bytes data, const Reduction& reduction) {
  const EvenSlices slices{data, team.size(), reduction.element_bytes};
  const auto slice_behind = [&](Rank distance) { return slices[team.behind(distance)]; };
  const Scratch inbox{team, slices[0].size()};
  for (Rank step = 0; step + 1 < team.size(); ++step) {
    const Bytes own = slice_behind(step + 1);
    const Bytes theirs = inbox.bytes().first(own.size());
    co_await exchange(team, slice_behind(step), team.ahead(1), theirs, team.behind(1));
    reduction.apply(team, theirs, own);
  }
  Bytes complete = slices[team.ahead(1)];
  for (Rank step = 0; step + 1 < team.size(); ++step) {
    co_await exchange(team, complete, team.ahead(1), slice_behind(step), team.behind(1));
    complete = slice_behind(step);
  }
}

/// One that would leave a member without an element, or break the order, gives way to the next.
AllreduceAlgorithm choose_allreduce(const Team& team, std::size_t bytes,
                                    const Reduction& reduction) {
  using enum AllreduceAlgorithm;
  const auto splits_among = [&](Rank members) {
    return reduction.element_bytes > 0 &&
           bytes >= static_cast<std::size_t>(members) * reduction.element_bytes;
  };
  const AllreduceAlgorithm asked = team.endpoint().config().allreduce;
  if (asked == ring && reduction.commutes && splits_among(team.size())) return ring;
  const bool scatters =
      asked == automatic ? bytes >= scatter_from_bytes : asked != recursive_doubling;
  return scatters && splits_among(power_of_two_within(team.size())) ? rabenseifner
                                                                    : recursive_doubling;
}

Task flat_allreduce(Team& team, Bytes data, const Reduction& reduction) {
  const AllreduceAlgorithm algorithm = choose_allreduce(team, data.size(), reduction);
  if (algorithm == AllreduceAlgorithm::ring) return round_ring(team, data, reduction);
  return across_hypercube(team, data, reduction, algorithm == AllreduceAlgorithm::rabenseifner);
}

}  // namespace

Task allreduce(Team& team, ConstBytes input, Bytes result, Reduction reduction) {
  // Scattering shares the work among all of a node's members, which a leader would do alone.
  const bool usual =
      team.endpoint().config().allreduce == AllreduceAlgorithm::automatic &&
      choose_allreduce(team, result.size(), reduction) == AllreduceAlgorithm::recursive_doubling;
  const std::optional<Levels> levels = two_levels(team, usual);
  if (!levels || !(reduction.commutes || levels->map->in_blocks())) {
    team.copy(input, result);
    co_await flat_allreduce(team, result, reduction);
    co_return;
  }
  co_await team.among(levels->node, reduce, input, result, reduction, node_leader);
  if (levels->leads()) co_await team.among(levels->leaders, flat_allreduce, result, reduction);
  co_await team.among(levels->node, down_tree, result, node_leader);
}

}  // namespace pollab::collectives
