// The four collectives, blocking and not, in groups of every size up to the job's.
#include <algorithm>
#include <numeric>

#include "conformance/actor.hpp"
#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::conformance {
namespace {

using collectives::Group;

Group listing(const Actor& self, std::vector<Rank> ranks, Tag tag) {
  Group group = self.world(tag);
  group.self = static_cast<Rank>(std::ranges::find(ranks, self.rank) - ranks.begin());
  group.listed = std::make_shared<const std::vector<Rank>>(std::move(ranks));
  return group;
}

/// The first ranks of the job in groups of each size, then all of them in reverse, and then dealt
/// out so that a node's members are not consecutive.
std::vector<Group> groups_with(const Actor& self) {
  std::vector<Group> groups;
  for (Rank members = self.rank + 1; members <= self.size; ++members) {
    groups.push_back(self.world(members));
    groups.back().size = members;
  }
  std::vector<Rank> ranks(self.size);
  std::iota(ranks.rbegin(), ranks.rend(), 0);
  groups.push_back(listing(self, ranks, 0));
  std::ranges::stable_sort(ranks, {}, [](Rank rank) { return rank % 3; });
  groups.push_back(listing(self, ranks, self.size + 1));
  return groups;
}

void nobody_leaves_a_barrier_early(Actor& self) {
  for (const Group& group : groups_with(self)) {
    const Rank straggler = group.job_rank(group.size / 2);
    if (self.rank == straggler) {
      for (Rank member = 0; member < group.size; ++member) {
        if (member != group.self) self.await_cue(group.job_rank(member));
      }
      collectives::run(self.endpoint, group, collectives::barrier);
      continue;
    }
    const Request barrier = collectives::start(self.endpoint, group, collectives::barrier);
    self.dawdle();
    for (int pass = 0; pass < 8; ++pass) REQUIRE(!self.endpoint.test(barrier));
    self.cue(straggler);
    self.endpoint.wait(barrier);
  }
}

void a_broadcast_reaches_everyone(Actor& self) {
  for (const Group& group : groups_with(self)) {
    for (Rank root = 0; root < group.size; ++root) {
      const Bytes data = self.message(self.one_size_per_path()[root % 3], root);
      collectives::run(self.endpoint, group, collectives::broadcast, data, root);
      REQUIRE(Actor::holds(data, group.job_rank(root), root));
    }
  }
}

/// x -> scale * x + shift. Composing these is associative and does not commute.
struct Affine {
  std::uint32_t scale;
  std::uint32_t shift;

  [[nodiscard]] Affine then(Affine later) const {
    return {scale * later.scale, shift * later.scale + later.shift};
  }
  friend bool operator==(const Affine&, const Affine&) = default;
};

Affine operand_of(Rank member, std::size_t index) {
  return {static_cast<std::uint32_t>(2 * (member + index) + 3),
          static_cast<std::uint32_t>(member * 7919 + index)};
}

std::span<Affine> as_maps(ConstBytes bytes) {
  return {reinterpret_cast<Affine*>(const_cast<std::byte*>(bytes.data())),
          bytes.size() / sizeof(Affine)};
}

collectives::Reduction composition() {
  const auto compose = [](ConstBytes left, Bytes right) {
    const std::span<Affine> earlier = as_maps(left);
    const std::span<Affine> later = as_maps(right);
    for (std::size_t index = 0; index < later.size(); ++index)
      later[index] = earlier[index].then(later[index]);
  };
  return {compose, sizeof(Affine)};
}

Bytes operands_for(Actor& self, const Group& group, std::size_t count) {
  const Bytes bytes = self.blank(count * sizeof(Affine));
  for (std::size_t index = 0; index < count; ++index)
    as_maps(bytes)[index] = operand_of(group.self, index);
  return bytes;
}

bool is_composed_in_order(const Group& group, ConstBytes result) {
  std::size_t index = 0;
  for (const Affine& found : as_maps(result)) {
    Affine expected = operand_of(0, index);
    for (Rank member = 1; member < group.size; ++member)
      expected = expected.then(operand_of(member, index));
    if (found != expected) return false;
    ++index;
  }
  return true;
}

void an_allreduce_combines_in_the_order_of_members(Actor& self) {
  for (const Group& group : groups_with(self)) {
    // The last count is long enough to be scattered, and does not divide evenly.
    for (const std::size_t count : {0, 1, 3, 1031}) {
      const Bytes input = operands_for(self, group, count);
      const bool in_place = (count + group.size) % 2 == 0;
      const Bytes result = in_place ? input : self.blank(input.size());
      collectives::run(self.endpoint, group, collectives::allreduce, input, result, composition());
      REQUIRE(is_composed_in_order(group, result));
    }
  }
}

void an_allreduce_that_commutes_counts_each_member_once(Actor& self) {
  const auto add = [](ConstBytes left, Bytes right) {
    for (std::size_t index = 0; index < as_maps(right).size(); ++index)
      as_maps(right)[index].shift += as_maps(left)[index].shift;
  };
  const collectives::Reduction sum{
      .combine = add, .element_bytes = sizeof(Affine), .commutes = true};
  for (const Group& group : groups_with(self)) {
    for (const Rank count : {1, group.size, 1031}) {
      const Bytes input = operands_for(self, group, count);
      const Bytes result = group.size % 2 == 0 ? input : self.blank(input.size());
      collectives::run(self.endpoint, group, collectives::allreduce, input, result, sum);
      for (Rank index = 0; index < count; ++index) {
        std::uint32_t expected = 0;
        for (Rank member = 0; member < group.size; ++member)
          expected += operand_of(member, index).shift;
        REQUIRE(as_maps(result)[index].shift == expected);
      }
    }
  }
}

Bytes blocks_for(Actor& self, const Group& group, std::size_t block_bytes) {
  const Bytes blocks = self.blank(group.size * block_bytes);
  for (Rank member = 0; member < group.size; ++member) {
    const Bytes block = self.message(block_bytes, member);
    std::copy(block.begin(), block.end(), blocks.begin() + member * block_bytes);
  }
  return blocks;
}

bool has_a_block_from_each(const Group& group, ConstBytes blocks) {
  const std::size_t block_bytes = blocks.size() / group.size;
  for (Rank member = 0; member < group.size; ++member) {
    const ConstBytes block = blocks.subspan(member * block_bytes, block_bytes);
    if (!Actor::holds(block, group.job_rank(member), group.self)) return false;
  }
  return true;
}

void an_alltoall_delivers_every_block(Actor& self) {
  for (const Group& group : groups_with(self)) {
    for (const std::size_t block_bytes :
         {std::size_t{0}, std::size_t{5}, self.rendezvous_bytes()}) {
      const Bytes input = blocks_for(self, group, block_bytes);
      const bool in_place = group.size % 2 == 0 && !group.listed;
      const Bytes result = in_place ? input : self.blank(input.size());
      collectives::run(self.endpoint, group, collectives::alltoall, input, result);
      REQUIRE(has_a_block_from_each(group, result));
    }
  }
}

void collectives_under_way_together_finish_in_any_order(Actor& self) {
  const Bytes data = self.message(self.rendezvous_bytes(), 0);
  const Bytes maps = operands_for(self, self.world(), 2000);
  const Bytes blocks = blocks_for(self, self.world(), 24);
  std::vector<Request> requests = {
      collectives::start(self.endpoint, self.world(1), collectives::barrier),
      collectives::start(self.endpoint, self.world(2), collectives::broadcast, data, self.last),
      collectives::start(self.endpoint, self.world(3), collectives::allreduce, maps, maps,
                         composition()),
      collectives::start(self.endpoint, self.world(4), collectives::alltoall, blocks, blocks)};
  std::rotate(requests.begin(), requests.begin() + self.rank % 4, requests.end());
  for (const Request request : requests) self.endpoint.wait(request);
  REQUIRE(Actor::holds(data, self.last, 0));
  REQUIRE(is_composed_in_order(self.world(), maps));
  REQUIRE(has_a_block_from_each(self.world(), blocks));
}

}  // namespace

Cases collective_cases() {
  return {{"collective-barrier", nobody_leaves_a_barrier_early},
          {"collective-broadcast", a_broadcast_reaches_everyone},
          {"collective-allreduce", an_allreduce_combines_in_the_order_of_members},
          {"collective-sum", an_allreduce_that_commutes_counts_each_member_once},
          {"collective-alltoall", an_alltoall_delivers_every_block},
          {"collective-mixed", collectives_under_way_together_finish_in_any_order}};
}

}  // namespace pollab::conformance
