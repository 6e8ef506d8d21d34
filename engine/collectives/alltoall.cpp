#include <algorithm>
#include <cstring>
#include <vector>

#include "pollab/engine/collectives/collectives.hpp"

#include "pollab/engine/hollow.hpp"

namespace pollab::collectives {
namespace {

// Bruck's algorithm sends log2(size) messages, but forwards each block up to as many times.
constexpr std::size_t bruck_up_to_block_bytes = 256;
constexpr Rank bruck_from_members = 8;

template <class Span>
Span block_of(Span buffer, Rank index, std::size_t block_bytes) {
  return buffer.subspan(static_cast<std::size_t>(index) * block_bytes, block_bytes);
}

/// Calls `visit` on each block whose index has `bit` set.
template <class Span, class Visit>
void for_each_moving_block(Span blocks, Rank bit, std::size_t block_bytes, Visit visit) {
  for (Rank index = bit; static_cast<std::size_t>(index) * block_bytes < blocks.size();
       index = (index + 1) | bit) {
    visit(block_of(blocks, index, block_bytes));
  }
}

void unpack_blocks(ConstBytes packed, Rank bit, std::size_t block_bytes, Bytes blocks) {
  if (is_hollow(packed.data())) return;
  for_each_moving_block(blocks, bit, block_bytes, [&](Bytes block) {
    std::memcpy(block.data(), packed.data(), block_bytes);
    packed = packed.subspan(block_bytes);
  });
}

void pay_for_blocks(Team& team, ConstBytes blocks, std::size_t block_bytes) {
  if (blocks.empty()) return;
  team.endpoint().charge(Work::block, blocks.size() / block_bytes);
  team.endpoint().charge(Work::copy, blocks.size());
}

/// Block i of the working copy has i members to travel, and takes one hop for each bit of i. Blocks
/// are packed one by one, as in MPICH, and with hundreds of members that is most of the time.
Task bruck(Team& team, ConstBytes input, Bytes result, std::size_t block_bytes) {
  const Scratch working{team, input.size()};
  const Bytes blocks = working.bytes();
  const std::size_t own_offset = static_cast<std::size_t>(team.rank()) * block_bytes;
  team.copy(input.subspan(own_offset), blocks);
  team.copy(input.first(own_offset), blocks.last(own_offset));

  // At most half of the blocks move at once, so `result` has room for both directions.
  const Bytes outbox = result.first(result.size() / 2);
  const Bytes inbox = result.last(result.size() / 2);
  for (Rank bit = 1; bit < team.size(); bit *= 2) {
    const Bytes out = pack_blocks(blocks, bit, block_bytes, outbox);
    pay_for_blocks(team, out, block_bytes);
    const Bytes in = inbox.first(out.size());
    co_await exchange(team, out, team.ahead(bit), in, team.behind(bit));
    pay_for_blocks(team, in, block_bytes);
    unpack_blocks(in, bit, block_bytes, blocks);
  }

  pay_for_blocks(team, result, block_bytes);
  if (is_hollow(result.data())) co_return;
  for (Rank distance = 0; distance < team.size(); ++distance) {
    const Bytes block = block_of(blocks, distance, block_bytes);
    std::copy(block.begin(), block.end(),
              block_of(result, team.behind(distance), block_bytes).begin());
  }
}

/// Step d sends d members ahead and receives from d behind, with a window of steps under way.
Task pairwise(Team& team, ConstBytes input, Bytes result, std::size_t block_bytes) {
  struct Step {
    Request receive = nullptr;
    Request send = nullptr;
  };
  std::vector<Step> window(std::min<std::size_t>(team.endpoint().config().alltoall_window,
                                                 static_cast<std::size_t>(team.size())));
  team.copy(block_of(input, team.rank(), block_bytes), block_of(result, team.rank(), block_bytes));
  for (Rank distance = 1; distance < team.size(); ++distance) {
    Step& step = window[static_cast<std::size_t>(distance) % window.size()];
    co_await step.receive;
    co_await step.send;
    const Rank from = team.behind(distance);
    const Rank to = team.ahead(distance);
    step.receive = team.irecv(block_of(result, from, block_bytes), from);
    step.send = team.isend(block_of(input, to, block_bytes), to);
  }
  for (const Step& step : window) {
    co_await step.receive;
    co_await step.send;
  }
}

/// Every receive, and then every send, in the order in which the receivers have posted.
Task all_at_once(Team& team, ConstBytes input, Bytes result, std::size_t block_bytes) {
  team.copy(block_of(input, team.rank(), block_bytes), block_of(result, team.rank(), block_bytes));
  std::vector<Request> requests;
  requests.reserve(2 * static_cast<std::size_t>(team.size()));
  for (Rank distance = 1; distance < team.size(); ++distance) {
    const Rank from = team.ahead(distance);
    requests.push_back(team.irecv(block_of(result, from, block_bytes), from));
  }
  for (Rank distance = 1; distance < team.size(); ++distance) {
    const Rank to = team.behind(distance);
    requests.push_back(team.isend(block_of(input, to, block_bytes), to));
  }
  for (const Request request : requests) co_await request;
}

}  // namespace

Bytes pack_blocks(ConstBytes blocks, Rank bit, std::size_t block_bytes, Bytes packed) {
  std::size_t filled = 0;
  for_each_moving_block(blocks, bit, block_bytes, [&](ConstBytes block) {
    if (!is_hollow(packed.data())) std::memcpy(packed.data() + filled, block.data(), block_bytes);
    filled += block_bytes;
  });
  return packed.first(filled);
}

bool uses_bruck(const EngineConfig& config, Rank members, std::size_t block_bytes) {
  if (config.alltoall != AlltoallAlgorithm::automatic)
    return config.alltoall == AlltoallAlgorithm::bruck;
  return block_bytes <= bruck_up_to_block_bytes && members >= bruck_from_members;
}

Task alltoall(Team& team, ConstBytes input, Bytes result) {
  const std::size_t block_bytes = input.size() / static_cast<std::size_t>(team.size());
  const EngineConfig& config = team.endpoint().config();
  const auto directly = config.alltoall == AlltoallAlgorithm::linear ? all_at_once : pairwise;
  if (uses_bruck(config, team.size(), block_bytes)) {
    co_await bruck(team, input, result, block_bytes);
  } else if (input.data() == result.data()) {
    const Scratch original{team, input.size()};
    team.copy(input, original.bytes());
    co_await directly(team, original.bytes(), result, block_bytes);
  } else {
    co_await directly(team, input, result, block_bytes);
  }
}

}  // namespace pollab::collectives
