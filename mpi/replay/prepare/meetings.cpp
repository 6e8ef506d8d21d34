#include "pollab/mpi/replay/prepare/meetings.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "pollab/mpi/replay/format/collective.hpp"

namespace pollab::trace {
namespace {

std::uint64_t hash_of_list(std::span<const std::int64_t> numbers) {
  return XXH3_64bits(numbers.data(), numbers.size_bytes());
}

template <class... Numbers>
std::uint64_t hash_of(Numbers... numbers) {
  return hash_of_list(std::array{static_cast<std::int64_t>(numbers)...});
}

std::string describe_call(const Head& head) {
  if (head.kind == Kind::make_comm) return "a call that makes a communicator";
  const auto operation = head.form_as<Operation>();
  std::string text{name_of(operation)};
  if (!is_irregular(operation) && operation != Operation::barrier)
    text += fmt::format(" of {} bytes", head.bytes);
  return has_root(operation) ? fmt::format("{} with root {}", text, head.peer) : text;
}

bool are_one_call(const Head& one, const Head& other) {
  if (one.kind != other.kind || one.form != other.form) return false;
  return one.kind == Kind::make_comm ||
         (one.peer == other.peer &&
          (is_irregular(one.form_as<Operation>()) || one.bytes == other.bytes));
}

std::uint64_t balance_of(const Event& event, std::int32_t self, std::int32_t size) {
  std::uint64_t balance = 0;
  const auto add = [&](std::int32_t from, std::int32_t to, std::int64_t bytes) {
    if (bytes != 0 && from != to) balance += hash_of(from, to) * static_cast<std::uint64_t>(bytes);
  };
  const auto operation = event.form_as<Operation>();
  const auto listed = [&](std::int32_t at) { return event.list[static_cast<std::size_t>(at)]; };
  if (operation == Operation::gatherv || operation == Operation::scatterv) {
    add(self, event.peer, event.bytes);
    for (std::int32_t member = 0; member < std::ssize(event.list); ++member)
      add(member, self, -listed(member));
  }
  for (std::int32_t member = 0; operation == Operation::alltoallv && member < size; ++member) {
    add(self, member, listed(member));
    add(member, self, -listed(size + member));
  }
  return balance;
}

}  // namespace

Groups::Groups(std::int32_t ranks) : world_(static_cast<std::size_t>(ranks)) {
  std::iota(world_.begin(), world_.end(), 0);
}

Membership Groups::world(std::int32_t rank) const {
  return {0, world_, world_, rank};
}

Membership Groups::self(std::int32_t rank) {
  const auto alone = std::span{world_}.subspan(static_cast<std::size_t>(rank), 1);
  return {hash_of(rank), alone, alone, 0};
}

Groups::Key Groups::keep(std::span<const std::int64_t> members) {
  const std::uint64_t hash = hash_of_list(members);
  return {hash, lists_.try_emplace(hash, members.begin(), members.end()).first->second};
}

Membership Groups::made_by(std::int32_t rank, const Event& making) {
  const std::span<const std::int64_t> all = making.list;
  const auto size = static_cast<std::size_t>(making.unit);
  const Key own = keep(all.first(size));
  const Key peers = all.size() > size ? keep(all.subspan(size)) : own;
  const std::uint64_t both =
      hash_of(std::min(own.first, peers.first), std::max(own.first, peers.first));
  const bool is_given = making.form_as<Making>() == Making::given;
  return {is_given ? hash_of(both, -1, making.tag) : hash_of(both, made_so_far_[{rank, both}]++),
          own.second, peers.second,
          static_cast<std::int32_t>(std::ranges::find(own.second, rank) - own.second.begin())};
}

std::vector<std::int32_t> Meetings::attend(Membership& comm, const Event& event,
                                           const Place& place) {
  const bool is_collective = event.kind == Kind::collective;
  const auto operation = event.form_as<Operation>();
  const bool shares_list = is_collective && (operation == Operation::allgatherv ||
                                             operation == Operation::reduce_scatter);
  const std::uint64_t list_hash = shares_list ? hash_of_list(event.list) : 0;

  const auto [entry, is_first] = open_.try_emplace({comm.identity, comm.collectives++});
  Meeting& meeting = entry->second;
  if (is_first) {
    meeting = {
        .first_place = place, .first = event, .list_hash = list_hash, .members = comm.members};
    if (comm.peers.data() != comm.members.data()) meeting.remote = comm.peers;
  } else if (!are_one_call(meeting.first, event)) {
    place.refuse(fmt::format("it is {}, and the same collective is {} at {}", describe_call(event),
                             describe_call(meeting.first), meeting.first_place.text()));
  }
  if (is_collective)
    meeting.balance += balance_of(event, comm.self, static_cast<std::int32_t>(comm.members.size()));
  meeting.present.push_back(place.rank);

  const bool is_last = meeting.present.size() == meeting.members.size() + meeting.remote.size();
  if (list_hash != meeting.list_hash || (is_last && meeting.balance != 0)) {
    place.refuse(fmt::format("the ranks disagree on the sizes of this {}, which began at {}",
                             describe_call(event), meeting.first_place.text()));
  }
  if (!is_last) return {};
  return std::move(open_.extract(entry).mapped().present);
}

std::vector<Meetings::Absence> Meetings::absences() const {
  std::vector<Absence> all;
  for (const auto& [key, meeting] : open_) {
    std::vector<std::int32_t> present = meeting.present;
    std::ranges::sort(present);
    const auto is_absent = [&](std::int32_t rank) {
      return !std::ranges::binary_search(present, rank);
    };
    for (const auto& side : {meeting.members, meeting.remote}) {
      if (const auto absent = std::ranges::find_if(side, is_absent); absent != side.end())
        all.push_back({meeting.first_place, describe_call(meeting.first), *absent});
    }
  }
  return all;
}

}  // namespace pollab::trace
