// MPI's rules for sends and receives.
#include <algorithm>

#include "conformance/actor.hpp"
#include "pollab/engine/packet.hpp"

namespace pollab::conformance {
namespace {

void every_size_arrives_whole(Actor& self) {
  const std::size_t slot = self.config.ring_slot_bytes - ring_frame_bytes - sizeof(PacketHeader);
  const std::size_t eager = self.config.eager_limit;
  int number = 0;
  for (const std::size_t bytes : std::initializer_list<std::size_t>{
           0, 1, 7, 8, 9, 63, 200, slot - 1, slot, slot + 1, eager, eager + 1, 200'003}) {
    const Request send = self.endpoint.isend(self.message(bytes, ++number), self.at(self.next()));
    self.expect(self.at(self.previous()), bytes, number);
    self.endpoint.wait(send);
  }
}

// Lengths vary, so that a short packet's flags land on what a longer one left in its slot.
void bytes_that_look_like_flags_are_data(Actor& self) {
  for (std::size_t round = 0; round < 3 * self.config.ring_slots; ++round) {
    const std::size_t bytes = 8 * (1 + round * 5 % 7);
    const std::byte values[] = {std::byte{0}, std::byte{0xff}, std::byte{1}, std::byte(bytes)};
    const Bytes out = self.blank(bytes);
    const Bytes in = self.blank(bytes);
    std::fill(out.begin(), out.end(), values[round % std::size(values)]);
    const Request send = self.endpoint.isend(out, self.at(self.next()));
    self.endpoint.recv(in, self.at(self.previous()));
    self.endpoint.wait(send);
    REQUIRE(std::equal(in.begin(), in.end(), out.begin()));
  }
}

void messages_on_different_paths_do_not_overtake(Actor& self) {
  constexpr int count = 24;
  const std::vector<std::size_t> sizes = self.one_size_per_path();
  const auto size_of = [&](int number) { return sizes[number * number % 7 % sizes.size()]; };
  std::vector<Request> sends;
  for (int number = 0; number < count; ++number) {
    sends.push_back(self.endpoint.isend(self.message(size_of(number), number),
                                        self.at(self.next(), number % 3)));
  }
  for (int number = 0; number < count; ++number)
    REQUIRE(self.expect(self.at(self.previous(), any_tag), size_of(number), number).tag ==
            number % 3);
  for (const Request send : sends) self.endpoint.wait(send);
}

void tags_and_contexts_select_messages(Actor& self) {
  const Context other = self.context + 3;
  const Request sends[] = {self.endpoint.isend(self.message(8, 1), {self.next(), 5, other}),
                           self.endpoint.isend(self.message(8, 2), self.at(self.next(), 5)),
                           self.endpoint.isend(self.message(8, 3), self.at(self.next(), 6))};
  self.expect(self.at(self.previous(), 6), 8, 3);
  self.expect(self.at(any_source, any_tag), 8, 2);
  self.expect({self.previous(), 5, other}, 8, 1);
  for (const Request send : sends) self.endpoint.wait(send);
}

void a_wildcard_hears_every_rank(Actor& self) {
  if (self.rank != 0) return self.endpoint.send(self.message(8, 0), self.at(0, self.rank));
  std::vector<bool> heard(self.size);
  for (Rank left = self.last; left > 0; --left) {
    const Status status = self.expect(self.at(any_source, any_tag), 8, 0);
    REQUIRE(status.tag == status.source && !heard[status.source]);
    heard[status.source] = true;
  }
}

void the_earliest_matching_receive_wins(Actor& self) {
  const Envelope patterns[] = {self.at(any_source, 4), self.at(self.previous(), 4),
                               self.at(any_source, any_tag), self.at(self.previous(), any_tag),
                               self.at(self.previous(), 4)};
  std::vector<std::pair<Request, Bytes>> receives;
  for (const Envelope& pattern : patterns) {
    const Bytes buffer = self.blank(8);
    receives.emplace_back(self.endpoint.irecv(buffer, pattern), buffer);
  }
  self.cue(self.previous());
  self.await_cue(self.next());
  for (int number = 0; number < std::ssize(patterns); ++number)
    self.endpoint.send(self.message(8, number), self.at(self.next(), 4));
  for (int number = std::ssize(patterns) - 1; number >= 0; --number) {
    self.endpoint.wait(receives[number].first);
    REQUIRE(Actor::holds(receives[number].second, self.previous(), number));
  }
}

void a_synchronous_send_waits_for_its_receive(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path()) {
    if (self.rank == 0) {
      const Request send =
          self.endpoint.isend(self.message(bytes, 0), self.at(self.last), {.synchronous = true});
      self.cue(self.last);
      self.await_cue(self.last);  // So the message has been read there.
      REQUIRE(!self.endpoint.test(send));
      self.cue(self.last);
      self.endpoint.wait(send);
    } else if (self.rank == self.last) {
      self.await_cue(0);
      self.cue(0);
      self.await_cue(0);
      self.expect(self.at(0), bytes, 0);
    }
  }
}

void a_rank_can_send_to_itself(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path()) {
    const Request send =
        self.endpoint.isend(self.message(bytes, 1), self.at(self.rank), {.synchronous = true});
    REQUIRE(!self.endpoint.status(send));
    self.expect(self.at(any_source), bytes, 1);
    self.endpoint.wait(send);

    const Bytes in = self.blank(bytes);
    const Request receive = self.endpoint.irecv(in, self.at(self.rank));
    self.endpoint.send(self.message(bytes, 2), self.at(self.rank));
    self.endpoint.wait(receive);
    REQUIRE(Actor::holds(in, self.rank, 2));
  }
}

void a_long_message_is_truncated(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path()) {
    for (const std::size_t room : {std::size_t{0}, bytes - 3}) {
      const Request send = self.endpoint.isend(self.message(bytes, 0), self.at(self.next()));
      const Bytes in = self.blank(room);
      const Status status = self.endpoint.recv(in, self.at(self.previous()));
      REQUIRE(status.outcome == Status::Outcome::truncated && status.bytes == room);
      REQUIRE(Actor::holds(in, self.previous(), 0));
      self.endpoint.wait(send);
    }
  }
}

void wait_any_and_test_find_the_complete_request(Actor& self) {
  if (self.rank == 0) {
    const Request receives[] = {nullptr, self.endpoint.irecv({}, self.at(1)),
                                self.endpoint.irecv({}, self.at(self.last))};
    REQUIRE(self.endpoint.wait_any(receives) == 2);
    REQUIRE(self.endpoint.release(receives[2]).source == self.last);
    REQUIRE(!self.endpoint.test(receives[1]));
    self.cue(1);
    while (!self.endpoint.test(receives[1])) {
    }
  } else if (self.rank == 1 || self.rank == self.last) {
    if (self.rank == 1) self.await_cue(0);
    self.endpoint.send({}, self.at(0));
  }
}

void a_detached_send_is_still_delivered(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path()) {
    self.endpoint.detach(self.endpoint.isend(self.message(bytes, 0), self.at(self.next())));
    self.expect(self.at(self.previous()), bytes, 0);
  }
  self.cue(self.previous());
  self.await_cue(self.next());
}

// More than a ring and the receive queue hold, posted by all ranks before any of them polls.
void floods_in_both_directions_arrive_in_order(Actor& self) {
  const int count =
      static_cast<int>(self.config.ring_slots + self.config.receive_queue_entries) + 9;
  std::vector<Request> sends;
  for (int number = 0; number < count; ++number) {
    sends.push_back(self.endpoint.isend(self.message(8, number), self.at(self.next(), 1)));
    sends.push_back(self.endpoint.isend(self.message(8, number), self.at(self.previous(), 2)));
  }
  for (int number = 0; number < count; ++number)
    self.expect(self.at(self.previous(), 1), 8, number);
  for (int number = 0; number < count; ++number) self.expect(self.at(self.next(), 2), 8, number);
  for (const Request send : sends) self.endpoint.wait(send);
}

// Rank 0 has no reason to look at rank 1's ring, and cannot go on until rank 1 has sent it all.
void a_stream_that_nobody_expects_gets_through(Actor& self) {
  const int count = 3 * static_cast<int>(self.config.ring_slots);
  if (self.rank == 0) {
    self.await_cue(self.last);
    for (int number = 0; number < count; ++number) self.expect(self.at(1), 8, number);
  } else if (self.rank == 1) {
    for (int number = 0; number < count; ++number)
      self.endpoint.send(self.message(8, number), self.at(0));
    self.cue(self.last);
  } else if (self.rank == self.last) {
    self.await_cue(1);
    self.cue(0);
  }
}

void a_reused_buffer_carries_its_new_contents(Actor& self) {
  const std::size_t bytes = self.rendezvous_bytes();
  const Bytes out = self.blank(2 * bytes);
  const Bytes in = self.blank(2 * bytes);
  for (int round = 0; round < 6; ++round) {
    // The same memory, then some that overlaps it, then memory that the engine has forgotten.
    const std::size_t offset = round / 2 * bytes / 2;
    if (round == 5) self.endpoint.forget_memory(out);
    const Bytes contents = self.message(bytes, round);
    std::copy(contents.begin(), contents.end(), out.begin() + offset);
    const Request send = self.endpoint.isend(out.subspan(offset, bytes), self.at(self.next()));
    self.endpoint.recv(in.subspan(offset, bytes), self.at(self.previous()));
    self.endpoint.wait(send);
    REQUIRE(Actor::holds(in.subspan(offset, bytes), self.previous(), round));
  }
}

void a_small_message_takes_the_ring_that_it_has(Actor& self) {
  const Counters before = self.endpoint.counters();
  self.endpoint.send({}, self.at(self.next()));
  const Counters sent = self.endpoint.counters() - before;
  self.endpoint.recv({}, self.at(self.previous()));
  REQUIRE(sent.messages == 1 && sent.ring_messages + sent.send_recv_messages == 1);
  if (self.config.fast_path == FastPath::always) REQUIRE(sent.fallback_no_ring == 0);
  if (self.config.fast_path == FastPath::off) REQUIRE(sent.fallback_no_ring == 1);
  if (self.config.ring_full == RingFull::wait) REQUIRE(sent.fallback_ring_full == 0);
}

}  // namespace

Cases point_to_point_cases() {
  return {{"channel", a_small_message_takes_the_ring_that_it_has},
          {"sizes", every_size_arrives_whole},
          {"flag-like-bytes", bytes_that_look_like_flags_are_data},
          {"overtaking", messages_on_different_paths_do_not_overtake},
          {"tags-and-contexts", tags_and_contexts_select_messages},
          {"wildcard", a_wildcard_hears_every_rank},
          {"posting-order", the_earliest_matching_receive_wins},
          {"synchronous", a_synchronous_send_waits_for_its_receive},
          {"self", a_rank_can_send_to_itself},
          {"truncation", a_long_message_is_truncated},
          {"wait-any", wait_any_and_test_find_the_complete_request},
          {"detach", a_detached_send_is_still_delivered},
          {"flood", floods_in_both_directions_arrive_in_order},
          {"unexpected-stream", a_stream_that_nobody_expects_gets_through, sends_eagerly},
          {"buffer-reuse", a_reused_buffer_carries_its_new_contents}};
}

}  // namespace pollab::conformance
