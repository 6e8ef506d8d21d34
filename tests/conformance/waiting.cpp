// Sleepers are woken, and progress threads make progress.
#include "conformance/actor.hpp"
#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::conformance {
namespace {

void a_late_message_reaches_a_waiting_rank(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path()) {
    for (const Rank source : {0, any_source}) {
      if (self.rank == 0) {
        self.await_cue(self.last);
        self.dawdle();
        self.endpoint.send(self.message(bytes, 0), self.at(self.last));
      } else if (self.rank == self.last) {
        self.cue(0);
        self.expect(self.at(source), bytes, 0);
      }
    }
  }
}

void a_late_receiver_releases_a_waiting_sender(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path()) {
    if (self.rank == 0) {
      self.endpoint.send(self.message(bytes, 0), self.at(self.last), {.synchronous = true});
    } else if (self.rank == self.last) {
      self.dawdle();
      self.expect(self.at(0), bytes, 0);
    }
  }
}

// Nothing but credits goes back. Under ring_full = wait, they are what the sender sleeps for.
void credits_alone_release_a_waiting_sender(Actor& self) {
  const int count = 3 * static_cast<int>(self.config.ring_slots);
  if (self.rank == self.last) self.dawdle();
  for (int number = 0; number < count; ++number) {
    if (self.rank == 0) self.endpoint.send(self.message(8, number), self.at(self.last));
    if (self.rank == self.last) self.expect(self.at(0), 8, number);
  }
}

void several_batches_behind_one_event_are_all_read(Actor& self) {
  const int count = 3 * static_cast<int>(self.config.completion_batch) + 1;
  std::vector<Request> requests;
  if (self.rank == 0) {
    self.await_cue(self.last);
    self.dawdle();
    for (Tag tag = 0; tag < count; ++tag)
      requests.push_back(self.endpoint.isend({}, self.at(self.last, tag)));
  } else if (self.rank == self.last) {
    for (Tag tag = count - 1; tag >= 0; --tag)
      requests.push_back(self.endpoint.irecv({}, self.at(0, tag)));
    self.cue(0);
  }
  for (const Request request : requests) self.endpoint.wait(request);
}

// The reply comes at a different moment each time, to catch the receiver on its way to sleep.
void no_wake_up_is_lost(Actor& self) {
  if (self.rank != 0 && self.rank != self.last) return;
  const Rank peer = self.last - self.rank;
  const Picoseconds spin =
      self.config.wait == WaitMode::block ? Picoseconds{0} : self.config.spin_time;
  for (int round = 0; round < 100; ++round) {
    if (round % 2 == (self.rank == 0 ? 0 : 1)) {
      self.endpoint.compute(spin * 9 / 10 + std::chrono::nanoseconds{round * 40});
      self.endpoint.send({}, self.at(peer));
    } else {
      self.endpoint.recv({}, self.at(peer));
    }
  }
}

void exchange_without_polling(Actor& self, std::size_t bytes, SendOptions options) {
  const Bytes in = self.blank(bytes);
  const Request receive = self.endpoint.irecv(in, self.at(self.previous()));
  self.cue(self.previous());
  self.await_cue(self.next());
  const Request send = self.endpoint.isend(self.message(bytes, 0), self.at(self.next()), options);
  self.leave_to_the_thread(receive);
  self.leave_to_the_thread(send);
  REQUIRE(Actor::holds(in, self.previous(), 0));
}

bool has_thread(const EngineConfig& config) {
  return config.progress_thread != ProgressThread::off;
}

template <Signal least>
bool thread_hears(const EngineConfig& config) {
  return config.progress_thread == ProgressThread::polling ||
         (has_thread(config) && (config.may_block() || config.signal >= least));
}

void the_thread_moves_a_rendezvous(Actor& self) {
  exchange_without_polling(self, self.rendezvous_bytes(), {});
}

void the_thread_reads_a_small_message(Actor& self) {
  exchange_without_polling(self, 8, {});
}

void a_caller_can_signal_whatever_the_policy(Actor& self) {
  for (const std::size_t bytes : self.one_size_per_path())
    exchange_without_polling(self, bytes, {.synchronous = true, .signal = true});
}

void the_thread_advances_a_collective(Actor& self) {
  const Bytes data = self.message(8, 0);
  self.leave_to_the_thread(collectives::start(self.endpoint, self.world(), collectives::barrier));
  self.leave_to_the_thread(
      collectives::start(self.endpoint, self.world(), collectives::broadcast, data, 1));
  REQUIRE(Actor::holds(data, 1, 0));
}

bool quiet_for_eager(const EngineConfig& config) {
  return config.progress_thread == ProgressThread::interrupt &&
         !thread_hears<Signal::priority>(config);
}

// It runs before any rendezvous, whose events could still be on their way to the thread. The
// receiver posts nothing, not even credits, since a full send queue raises an event too.
void an_eager_message_raises_no_interrupt(Actor& self) {
  for (int number = 0; number < 4; ++number) {
    self.dawdle();
    if (self.rank == 0) self.endpoint.send(self.message(8, number), self.at(self.last));
    if (self.rank == self.last) self.expect(self.at(0), 8, number);
  }
  self.dawdle();
  if (self.rank == self.last) REQUIRE(self.endpoint.counters().interrupts == 0);
}

}  // namespace

Cases waiting_cases() {
  return {
      {"no-interrupt", an_eager_message_raises_no_interrupt, quiet_for_eager},
      {"late-sender", a_late_message_reaches_a_waiting_rank},
      {"late-receiver", a_late_receiver_releases_a_waiting_sender},
      {"late-credits", credits_alone_release_a_waiting_sender},
      {"batches", several_batches_behind_one_event_are_all_read},
      {"wake-ups", no_wake_up_is_lost, [](const EngineConfig& each) { return each.may_block(); }},
      {"thread-rendezvous", the_thread_moves_a_rendezvous, thread_hears<Signal::rendezvous>},
      {"thread-eager", the_thread_reads_a_small_message, thread_hears<Signal::priority>},
      {"thread-collective", the_thread_advances_a_collective, thread_hears<Signal::priority>},
      {"thread-override", a_caller_can_signal_whatever_the_policy, has_thread}};
}

}  // namespace pollab::conformance
