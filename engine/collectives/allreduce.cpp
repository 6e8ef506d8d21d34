#include <bit>

#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::collectives {
namespace {

/// From this size, moving less data is worth twice as many messages.
constexpr std::size_t scatter_from_bytes = 8192;

/// The power of two of members that run the algorithm. Before it, the first few even members hand
/// their operands to their odd neighbours, which keeps the operands in order.
struct Hypercube {
  explicit Hypercube(const Team& team)
      : corners(static_cast<Rank>(std::bit_floor(static_cast<unsigned>(team.size())))),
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

bool worth_scattering(std::size_t bytes, const Reduction& reduction, const Hypercube& cube) {
  return bytes >= scatter_from_bytes && reduction.element_bytes > 0 &&
         bytes / reduction.element_bytes >= static_cast<std::size_t>(cube.corners);
}

}  // namespace

void Reduction::apply(Team& team, ConstBytes left, Bytes right) const {
  if (right.empty()) return;
  team.endpoint().charge(Work::reduce, right.size());
  combine(left, right);
}

Task allreduce(Team& team, ConstBytes input, Bytes result, Reduction reduction) {
  const Hypercube cube{team};
  if (cube.paired && team.rank() % 2 == 0) {
    co_await team.isend(input, team.rank() + 1);
    co_await team.irecv(result, team.rank() + 1);
    co_return;
  }

  team.copy(input, result);
  const Scratch scratch{team, result.size()};
  const Operands operands{result, scratch.bytes()};
  if (cube.paired) {
    co_await team.irecv(operands.theirs, team.rank() - 1);
    reduction.apply(team, operands.theirs, result);
  }
  if (worth_scattering(result.size(), reduction, cube)) {
    co_await scatter_then_gather(team, cube, operands, reduction);
  } else {
    co_await double_recursively(team, cube, operands, reduction);
  }
  if (cube.paired) co_await team.isend(result, team.rank() - 1);
}

}  // namespace pollab::collectives
