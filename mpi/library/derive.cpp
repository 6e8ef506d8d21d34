#include "pollab/mpi/library/derive.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "pollab/mpi/library/algorithms.hpp"
#include "pollab/mpi/library/reduction.hpp"

namespace pollab::mpi {
namespace {

/// Ranks agree on those below this. As many again are divided among the ranks.
constexpr Context agreed_contexts = Context{1} << 30;

/// The highest proposal wins. Two agreements that threads make at once could both choose the next
/// context, so a rank with threads proposes one that is its alone, which is higher than any such.
Context propose_context(Process& process) {
  if (process.threads != nullptr) return take_own_context(process);
  if (process.next_context >= agreed_contexts)
    fail(MPI_ERR_OTHER, "a job can make only 2^29 communicators");
  return process.next_context;
}

struct Wish {
  int color = MPI_UNDEFINED;
  int key = 0;
  Context proposal = 0;
};

/// A rank's answer from the one that sorts.
struct Seat {
  Context context = 0;
  Rank size = 0;
  Rank first = 0;
  Rank stride = 1;  ///< Zero if the list of members follows, down a binomial tree.
  Rank self = 0;
  Rank list_source = 0;
};

template <class T>
Bytes bytes_of(T& value) {
  return std::as_writable_bytes(std::span{&value, 1});
}

struct Seating {
  std::vector<Seat> seats;
  std::vector<std::vector<Rank>> irregular_groups;
};

Seating assign_seats(const Members& parent, const std::vector<Wish>& wishes) {
  const Context context = std::ranges::max(wishes, {}, &Wish::proposal).proposal;
  std::vector<std::size_t> order(wishes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t one) {
    return std::tuple{wishes[one].color, wishes[one].key, one};
  });

  Seating seating{std::vector<Seat>(wishes.size(), {.context = context})};
  for (auto begin = order.begin(), end = begin; begin != order.end(); begin = end) {
    const int color = wishes[*begin].color;
    std::vector<Rank> ranks;
    for (; end != order.end() && wishes[*end].color == color; ++end)
      ranks.push_back(parent[static_cast<Rank>(*end)]);
    if (color == MPI_UNDEFINED) continue;
    const Members members = Members::of(ranks);
    for (Rank self = 0; self < members.size(); ++self) {
      const Rank list_source = self == 0 ? parent[0] : members[self & (self - 1)];
      seating.seats[begin[self]] = {context,          members.size(), members[0],
                                    members.stride(), self,           list_source};
    }
    if (members.stride() == 0) seating.irregular_groups.push_back(std::move(ranks));
  }
  return seating;
}

/// No collective has tag 0 until its communicator has been in use for a long time.
Envelope list_envelope(Rank peer, Context context) {
  return {peer, 0, context + 1};
}

Members pass_list_on(Endpoint& endpoint, const Seat& seat) {
  const auto listing = Members::room_for(seat.context, seat.first, seat.size);
  const Bytes list = std::as_writable_bytes(std::span{listing->ranks});
  endpoint.recv(list, list_envelope(seat.list_source, seat.context));
  const Members members{listing};
  const Rank width = seat.self == 0
                         ? static_cast<Rank>(std::bit_ceil(static_cast<unsigned>(seat.size)))
                         : seat.self & -seat.self;
  for (Rank distance = width / 2; distance > 0; distance /= 2) {
    if (seat.self + distance < seat.size)
      endpoint.send(list, list_envelope(members[seat.self + distance], seat.context));
  }
  endpoint.forget_memory(list);
  return members;
}

}  // namespace

Context take_context(Process& process, Context context) {
  if (context < agreed_contexts) process.next_context = context + Communicator::contexts_used;
  return context;
}

Context take_own_context(Process& process) {
  const auto ranks = static_cast<Context>(process.endpoint->size());
  const Context share = agreed_contexts / Communicator::contexts_used / ranks;
  if (process.own_contexts == share)
    fail(MPI_ERR_OTHER, "in a job of this size, a rank can lead only {} communicators", share);
  const Context number =
      process.own_contexts++ * ranks + static_cast<Context>(process.endpoint->rank());
  return agreed_contexts + number * Communicator::contexts_used;
}

Context agree_on_context(Process& process, collectives::Group team) {
  Context context = propose_context(process);
  collectives::run(*process.endpoint, std::move(team), collectives::allreduce, bytes_of(context),
                   bytes_of(context), make_reduction(process, MPI_MAX, MPI_UINT32_T));
  return take_context(process, context);
}

MPI_Comm add_communicator(Process& process, const Communicator& parent, Context context,
                          const Members& members) {
  const Rank self = members.find(process.endpoint->rank());
  if (self == MPI_UNDEFINED) return MPI_COMM_NULL;
  const SharedCommunicator comm{new Communicator};
  comm->members = members;
  comm->self = self;
  comm->context = context;
  comm->error_handler = parent.error_handler;
  comm->handle = process.communicators.add(comm);
  return comm->handle;
}

MPI_Comm add_intercommunicator(Process& process, const Communicator& parent, Context context,
                               const Members& members, const Members& remote) {
  if (remote.size() == 0) return MPI_COMM_NULL;
  const MPI_Comm handle = add_communicator(process, parent, context, members);
  if (handle == MPI_COMM_NULL) return handle;
  process.communicator(handle).remote = std::make_shared<Remote>(Remote{
      remote, members[0] < remote[0] ? members.followed_by(remote) : remote.followed_by(members)});
  return handle;
}

Split split(Process& process, Communicator& parent, int color, int key) {
  Endpoint& endpoint = *process.endpoint;
  const Members& everyone = parent.everyone();
  const bool sorts = everyone[0] == endpoint.rank();

  Wish wish{color, key, propose_context(process)};
  std::vector<Wish> wishes(sorts ? static_cast<std::size_t>(everyone.size()) : 0);
  const Bytes all_wishes = std::as_writable_bytes(std::span{wishes});
  collectives::run(endpoint, parent.next_team(), algorithms::gather, nullptr, bytes_of(wish),
                   all_wishes, 0);

  const Seating seating = sorts ? assign_seats(everyone, wishes) : Seating{};
  const ConstBytes all_seats = std::as_bytes(std::span{seating.seats});
  Seat seat;
  collectives::run(endpoint, parent.next_team(), algorithms::scatter, nullptr, all_seats,
                   bytes_of(seat), 0);

  std::vector<std::pair<Request, ConstBytes>> lists;
  for (const std::vector<Rank>& ranks : seating.irregular_groups) {
    const ConstBytes list = std::as_bytes(std::span{ranks});
    lists.emplace_back(endpoint.isend(list, list_envelope(ranks[0], seat.context)), list);
  }
  const Members members =
      seat.stride == 0 ? pass_list_on(endpoint, seat) : Members{seat.size, seat.first, seat.stride};
  for (const auto& [send, list] : lists) {
    endpoint.wait(send);
    endpoint.forget_memory(list);
  }
  if (sorts) {
    endpoint.forget_memory(all_wishes);
    endpoint.forget_memory(all_seats);
  }
  return {take_context(process, seat.context), members};
}

}  // namespace pollab::mpi
