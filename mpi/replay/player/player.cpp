#include "pollab/mpi/replay/player/player.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace pollab::trace {
namespace {

int mpi_peer(std::int32_t peer) {
  if (peer == nobody) return MPI_PROC_NULL;
  return peer == unknown ? MPI_ANY_SOURCE : peer;
}

/// Only another wait for any request may follow one that gave the wrong request.
bool may_run_in_debt(const Event& event) {
  return event.kind == Kind::pause || event.kind == Kind::misses || event.kind == Kind::complete;
}

}  // namespace

void Player::play(const Event& event) {
  if (event.gap_ns > 0 || !event.has(Flag::polled)) leave_waiting_loop();
  if (event.gap_ns > 0) spend(static_cast<double>(event.gap_ns), event.has(Flag::asleep), false);
  if (!may_run_in_debt(event)) requests_.pay_debts();
  switch (event.kind) {
    case Kind::send:
      return send(event);
    case Kind::receive:
      return receive(event);
    case Kind::probe:
      return probe(event);
    case Kind::receive_claimed:
      return receive_claimed(event);
    case Kind::complete:
      return complete(event);
    case Kind::cancel:
      return requests_.cancel(event.request);
    case Kind::release:
      return requests_.release(event.request);
    case Kind::detach_buffer:
      return detach_buffer();
    case Kind::misses:
      return play_misses(event);
    case Kind::collective:
      return collective(event);
    case Kind::make_comm:
      return comms_.make(event);
    case Kind::free_comm:
      return comms_.free(event.comm);
    case Kind::control:
      // A recording lacks the arguments of that level, and the player gives its own.
      if (event.tag != POLLAB_PROGRESS) MPI_Pcontrol(event.tag, event.text.c_str());
      return;
    default:
      return;
  }
}

void Player::send(const Event& event) {
  const auto mode = event.form_as<SendMode>();
  // What was room enough in the recorded run may not be in one that goes at another pace.
  if (mode == SendMode::buffered && !std::exchange(has_send_buffer_, true)) {
    MPI_Buffer_attach(memory_.for_buffered_sends(), Memory::buffered_bytes);
  }
  const Buffer data = memory_.buffer(event.address, event.bytes, event.has(Flag::packed));
  const int tag = event.has(Flag::cancelled) ? trace_.tag_of_cancelled_sends() : event.tag;
  const auto make = [&](auto function, auto... request) {
    function(data.address, data.count(event.bytes), data.type, mpi_peer(event.peer), tag,
             comms_.at(event.comm), request...);
  };
  if (event.request == 0) return make(std::array{MPI_Send, MPI_Ssend, MPI_Bsend}[event.form]);
  make(std::array{MPI_Isend, MPI_Issend, MPI_Ibsend}[event.form], requests_.start(event));
}

void Player::detach_buffer() {
  void* address = nullptr;
  int bytes = 0;
  if (std::exchange(has_send_buffer_, false)) MPI_Buffer_detach(&address, &bytes);
}

int Player::source_of(const Event& event) const {
  if (event.has(Flag::probed)) return probed_.at(event.tag).source;
  return event.has(Flag::any_source) ? MPI_ANY_SOURCE : mpi_peer(event.peer);
}

void Player::receive(const Event& event) {
  const int source = source_of(event);
  const std::int64_t bytes =
      event.has(Flag::probed) ? probed_.extract(event.tag).mapped().bytes : event.bytes;
  const Buffer room = memory_.buffer(event.address, bytes, event.has(Flag::packed));
  static_assert(MPI_ANY_TAG == unknown);
  const int tag = event.has(Flag::cancelled) ? trace_.spare_tags : event.tag;
  const MPI_Comm comm = comms_.at(event.comm);
  if (event.request == 0) {
    MPI_Recv(room.address, room.count(bytes), room.type, source, tag, comm, MPI_STATUS_IGNORE);
  } else {
    MPI_Irecv(room.address, room.count(bytes), room.type, source, tag, comm,
              requests_.start(event));
  }
}

void Player::receive_claimed(const Event& event) {
  Found& found = entry_of(claimed_, event.unit);
  const Buffer room = memory_.buffer(event.address, found.bytes, event.has(Flag::packed));
  const int count = room.count(found.bytes);
  if (event.request == 0) {
    MPI_Mrecv(room.address, count, room.type, &found.message, MPI_STATUS_IGNORE);
  } else {
    MPI_Imrecv(room.address, count, room.type, &found.message, requests_.start(event));
  }
}

void Player::probe(const Event& event) {
  const int source = source_of(event);
  const MPI_Comm comm = comms_.at(event.comm);
  const bool claims = event.has(Flag::claims);
  Found found;
  MPI_Status status{};
  if (event.has(Flag::polled)) {
    const std::int64_t arguments[] = {event.comm,
                                      event.has(Flag::any_source) ? unknown : event.peer};
    const auto is_awaited = [&](const Poll& poll) {
      return poll.type == Poll::Type::probe && std::ranges::equal(poll.arguments, arguments);
    };
    poll_until(is_awaited, [&] {
      int is_there = 0;
      claims ? MPI_Improbe(source, event.tag, comm, &is_there, &found.message, &status)
             : MPI_Iprobe(source, event.tag, comm, &is_there, &status);
      return is_there != 0;
    });
  } else {
    claims ? MPI_Mprobe(source, event.tag, comm, &found.message, &status)
           : MPI_Probe(source, event.tag, comm, &status);
  }
  found.source = status.MPI_SOURCE;
  MPI_Get_count(&status, MPI_BYTE, &found.bytes);
  if (claims) {
    entry_of(claimed_, event.request) = found;
    probed_.erase(event.tag);
  } else if (event.has(Flag::any_source)) {
    probed_[event.tag] = found;
  }
}

void Player::complete(const Event& event) {
  requests_.begin(event);
  if (!event.has(Flag::polled)) {
    while (!requests_.advance(event)) continue;
    return;
  }
  const auto is_awaited = [&](const Poll& poll) {
    return poll.type != Poll::Type::probe && std::ranges::count(poll.arguments, event.list[0]) > 0;
  };
  poll_until(is_awaited, [&] { return requests_.advance(event); });
}

void Player::collective(const Event& event) {
  if (event.request != 0)
    return collectives_.start(event, comms_.at(event.comm), requests_.start(event));
  MPI_Request request = MPI_REQUEST_NULL;
  collectives_.start(event, comms_.at(event.comm), &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace pollab::trace
