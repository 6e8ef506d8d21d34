// Probes, the order in which wildcards serve, and cancels.
#include "conformance/actor.hpp"

namespace pollab::conformance {
namespace {

Status probe_in_a_loop(Actor& self, Envelope from) {
  for (;;) {
    if (const std::optional<Status> status = self.endpoint.iprobe(from)) return *status;
  }
}

void a_probe_sees_a_message_with_nothing_posted(Actor& self) {
  int number = 0;
  for (const std::size_t bytes : self.one_size_per_path()) {
    for (const bool blocking : {true, false}) {
      for (const Rank source : {self.previous(), any_source}) {
        ++number;
        const Request send =
            self.endpoint.isend(self.message(bytes, number), self.at(self.next(), number));
        const Envelope from = self.at(source, any_tag);
        const Status seen = blocking ? self.endpoint.probe(from) : probe_in_a_loop(self, from);
        REQUIRE(seen.source == self.previous() && seen.tag == number && seen.bytes == bytes);
        self.expect(from, bytes, number);
        self.endpoint.wait(send);
      }
    }
  }
}

void a_claimed_message_is_hidden_from_other_receives(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path()) {
    const Request first = self.endpoint.isend(self.message(bytes, 1), self.at(self.next()));
    const Request second = self.endpoint.isend(self.message(bytes, 2), self.at(self.next()));
    Message claimed = nullptr;
    self.endpoint.probe(self.at(self.previous()), &claimed);
    self.expect(self.at(self.previous()), bytes, 2);
    const Bytes in = self.blank(bytes);
    self.endpoint.wait(self.endpoint.imrecv(in, claimed));
    REQUIRE(Actor::holds(in, self.previous(), 1));
    self.endpoint.wait(first);
    self.endpoint.wait(second);
  }
}

// Rank 1 sends until rank 0 has found the last rank's message. Every so often it waits for rank 0
// to have read its stream, which bounds the memory and does not end the flood.
void a_probe_returns_while_another_peer_floods(Actor& self) {
  enum : Tag { filler, checkpoint, wanted };
  const std::uint32_t burst = 2 * self.config.ring_slots;
  if (self.rank == 0) {
    for (bool found = false; !found;) {
      const Request end_of_burst = self.endpoint.irecv({}, self.at(1, checkpoint));
      do {
        found = self.endpoint.iprobe(self.at(self.last, wanted)).has_value();
      } while (!found && !self.endpoint.status(end_of_burst));
      self.endpoint.wait(end_of_burst);
      self.endpoint.send({}, self.at(1, found ? wanted : checkpoint));
      for (std::uint32_t left = burst; left > 0; --left) self.endpoint.recv({}, self.at(1, filler));
    }
    self.endpoint.recv({}, self.at(self.last, wanted));
  } else if (self.rank == 1) {
    self.cue(self.last);
    do {
      for (std::uint32_t left = burst; left > 0; --left) self.endpoint.send({}, self.at(0, filler));
      self.endpoint.send({}, self.at(0, checkpoint));
    } while (self.endpoint.recv({}, self.at(0, any_tag)).tag != wanted);
  } else if (self.rank == self.last) {
    self.await_cue(1);
    self.endpoint.send({}, self.at(0, wanted));
  }
}

/// Two messages from each rank have arrived, the last rank's first.
std::vector<Rank> expected_service_order(const Actor& self) {
  std::vector<Rank> order;
  for (Rank turn = 0; turn < 2 * self.last; ++turn) {
    switch (self.config.wildcard_order) {
      case WildcardOrder::lowest_rank:
        order.push_back(1 + turn / 2);
        break;
      case WildcardOrder::round_robin:
        order.push_back(1 + turn % self.last);
        break;
      case WildcardOrder::arrival:
        order.push_back(self.last - turn / 2);
        break;
    }
  }
  return order;
}

void wildcards_serve_in_the_chosen_order(Actor& self) {
  if (self.rank != 0) {
    self.await_cue(0);
    self.endpoint.send({}, self.at(0));
    self.endpoint.send({}, self.at(0));
    return self.cue(0);
  }
  for (Rank sender = self.last; sender > 0; --sender) {
    self.cue(sender);
    self.await_cue(sender);
  }
  for (const Rank expected : expected_service_order(self))
    REQUIRE(self.endpoint.recv({}, self.at(any_source)).source == expected);
}

void the_peer_served_last_is_served_again(Actor& self) {
  for (int round = 0; round < 3; ++round) {
    if (self.rank == 0) {
      REQUIRE(probe_in_a_loop(self, self.at(any_source)).source == 1);
      self.endpoint.recv({}, self.at(1));
      self.cue(1);
    } else if (self.rank == 1) {
      self.endpoint.send({}, self.at(0));
      self.await_cue(0);
    }
  }
}

Status::Outcome cancel_and_wait(Actor& self, Request request) {
  self.endpoint.cancel(request);
  return self.endpoint.wait(request).outcome;
}

void a_cancelled_receive_takes_no_message(Actor& self) {
  for (const Rank source : {self.previous(), any_source}) {
    const Request receive = self.endpoint.irecv(self.blank(8), self.at(source));
    REQUIRE(cancel_and_wait(self, receive) == Status::Outcome::cancelled);
  }
  self.cue(self.previous());
  self.await_cue(self.next());
  const Request send = self.endpoint.isend(self.message(8, 0), self.at(self.next()));
  self.expect(self.at(self.previous()), 8, 0);
  self.endpoint.wait(send);
}

// The target waits for a third rank meanwhile, so it has no reason to poll the sender's ring.
void an_unmatched_send_can_be_cancelled(Actor& self) {
  if (self.rank == 0) {
    for (const std::size_t bytes : self.one_size_per_path()) {
      for (const bool synchronous : {false, true}) {
        const Request send =
            self.endpoint.isend(self.message(bytes, 1), self.at(self.last), {synchronous});
        REQUIRE(cancel_and_wait(self, send) == Status::Outcome::cancelled);
      }
    }
    self.cue(1);
    self.endpoint.send(self.message(8, 2), self.at(self.last));
  } else if (self.rank == 1) {
    self.await_cue(0);
    self.cue(self.last);
  } else if (self.rank == self.last) {
    self.await_cue(1);
    self.expect(self.at(0), 8, 2);
  }
}

void a_matched_send_cannot_be_cancelled(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path()) {
    const Request send = self.endpoint.isend(self.message(bytes, 0), self.at(self.next()));
    self.expect(self.at(self.previous()), bytes, 0);
    self.cue(self.previous());
    self.await_cue(self.next());
    REQUIRE(cancel_and_wait(self, send) == Status::Outcome::ok);
  }
}

}  // namespace

Cases probe_and_cancel_cases() {
  return {{"probe", a_probe_sees_a_message_with_nothing_posted},
          {"probe-claim", a_claimed_message_is_hidden_from_other_receives},
          {"probe-under-flood", a_probe_returns_while_another_peer_floods},
          {"wildcard-order", wildcards_serve_in_the_chosen_order},
          {"served-last", the_peer_served_last_is_served_again},
          {"cancel-receive", a_cancelled_receive_takes_no_message},
          {"cancel-send", an_unmatched_send_can_be_cancelled},
          {"cancel-too-late", a_matched_send_cannot_be_cancelled}};
}

}  // namespace pollab::conformance
