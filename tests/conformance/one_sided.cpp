// Windows: puts, gets, atomics, served questions, flushes and locks.
#include "pollab/engine/one_sided.hpp"

#include <algorithm>
#include <cstring>

#include "conformance/actor.hpp"
#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::conformance {
namespace {

/// A window on every rank, whose first word is zero. All ranks make it, and close it, together.
class SharedWindow {
 public:
  SharedWindow(Actor& self, std::size_t bytes, WindowOptions options = {})
      : remote(self.endpoint.one_sided()),
        memory(self.blank(bytes)),
        self_(self),
        exposed_(static_cast<std::size_t>(self.size)) {
    std::fill_n(memory.begin(), sizeof(std::uint64_t), std::byte{0});
    remote.open_window(self.context, options);
    const std::vector<RemoteAddress> own(exposed_.size(), remote.expose(self.context, memory));
    const Bytes all = std::as_writable_bytes(std::span{exposed_});
    collectives::run(self.endpoint, self.world(), collectives::alltoall,
                     std::as_bytes(std::span{own}), all);
    self.endpoint.forget_memory(std::as_bytes(std::span{own}));
    self.endpoint.forget_memory(all);
  }

  [[nodiscard]] WindowAt at(Rank rank) const { return {rank, self_.context}; }
  [[nodiscard]] RemoteAddress place(Rank rank, std::size_t offset = 0) const {
    const RemoteAddress first = exposed_[static_cast<std::size_t>(rank)];
    return {first.address + offset, first.key};
  }
  [[nodiscard]] std::uint64_t first_word() const { return word_in(memory); }
  static std::uint64_t word_in(ConstBytes bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    return word;
  }

  /// Returns the old value of the first word of that rank.
  std::uint64_t update(Rank rank, AtomicUpdate change) {
    const Bytes before = self_.blank(sizeof(std::uint64_t));
    self_.endpoint.wait(remote.update(change, before, at(rank), place(rank)));
    return word_in(before);
  }
  void fence() {
    self_.endpoint.wait(remote.flush(at(any_source)));
    collectives::run(self_.endpoint, self_.world(), collectives::barrier);
  }
  void close() {
    fence();
    remote.close_window(self_.context);
  }

  OneSided& remote;
  const Bytes memory;

 private:
  Actor& self_;
  std::vector<RemoteAddress> exposed_;
};

/// Adds one to the first word, and answers with the question.
struct CountingEcho final : WindowServer {
  std::vector<std::byte> serve(Endpoint& /*endpoint*/, Rank /*origin*/,
                               ConstBytes question) override {
    const std::uint64_t sum = SharedWindow::word_in(memory) + 1;
    std::memcpy(memory.data(), &sum, sizeof sum);
    return {question.begin(), question.end()};
  }

  Bytes memory;
};

// With the key, and with none, so that the target serves them. The last goes to the rank itself.
void puts_and_gets_move_their_bytes(Actor& self) {
  const std::size_t largest = 3 * self.config.send_payload_bytes() + 1;
  SharedWindow window{self, largest + 3};
  int number = 0;
  for (const auto& [step, keyed] : {std::pair{1, true}, std::pair{1, false}, std::pair{0, true}}) {
    const Rank target = (self.rank + step) % self.size;
    RemoteAddress place = window.place(target, 3);
    if (!keyed) place.key = 0;
    for (const std::size_t bytes : {std::size_t{0}, std::size_t{1}, std::size_t{1025}, largest}) {
      self.endpoint.detach(
          window.remote.put(self.message(bytes, ++number), window.at(target), place));
      window.fence();
      const Rank origin = (self.rank + self.size - step) % self.size;
      REQUIRE(Actor::holds(window.memory.subspan(3, bytes), origin, number));
      const Bytes back = self.blank(bytes);
      REQUIRE(self.endpoint.wait(window.remote.get(back, window.at(target), place)).bytes == bytes);
      REQUIRE(Actor::holds(back, self.rank, number));
      window.fence();
    }
  }
  window.close();
}

void more_small_puts_than_staging_slots_all_arrive(Actor& self) {
  constexpr std::size_t count = 150;
  SharedWindow window{self, 8 * count};
  const Bytes data = self.message(8 * count, 0);
  for (std::size_t offset = 0; offset < data.size(); offset += 8) {
    self.endpoint.detach(window.remote.put(data.subspan(offset, 8), window.at(self.next()),
                                           window.place(self.next(), offset)));
  }
  window.close();
  REQUIRE(Actor::holds(window.memory, self.previous(), 0));
}

template <bool by_adapter>
void no_update_is_lost(Actor& self) {
  constexpr std::uint64_t rounds = 4;
  SharedWindow window{self, 8, {.adapter_atomics = by_adapter}};
  std::uint64_t least = 0;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    self.endpoint.detach(window.remote.update({.operand = 1}, {}, window.at(0), window.place(0)));
    std::uint64_t seen = window.update(0, {.operand = 1});
    REQUIRE(seen > least);
    for (std::uint64_t expected = seen + 1;; expected = seen) {
      seen = window.update(0, {AtomicUpdate::Kind::compare_swap, expected + 1, expected});
      if (seen == expected) break;
    }
    least = seen + 1;
  }
  window.close();
  if (self.rank == 0)
    REQUIRE(window.first_word() == 3 * rounds * static_cast<std::uint64_t>(self.size));
}

void questions_are_served_whole_and_in_order_with_updates(Actor& self) {
  CountingEcho server;
  SharedWindow window{self, 8, {.server = &server}};
  server.memory = window.memory;
  window.fence();
  const WindowAt at = window.at(self.next());
  std::uint64_t asked = 0;
  for (const std::size_t bytes : {std::size_t{0}, std::size_t{8}, 2 * self.rendezvous_bytes()}) {
    const Bytes question = self.message(bytes, 0);
    self.endpoint.detach(window.remote.tell({question.begin(), question.end()}, at));
    const Bytes answer = self.blank(bytes);
    const Request request = window.remote.ask({question.begin(), question.end()}, answer, at);
    REQUIRE(window.update(at.rank, {}) == (asked += 2));
    REQUIRE(self.endpoint.wait(request).bytes == bytes);
    REQUIRE(Actor::holds(answer, self.rank, 0));
  }
  const Request cut = window.remote.ask(std::vector<std::byte>(9), self.blank(4), at);
  REQUIRE(self.endpoint.wait(cut).outcome == Status::Outcome::truncated);
  window.close();
}

// Each reads a word and writes it back, which only a lock makes safe.
void an_exclusive_lock_excludes(Actor& self) {
  constexpr std::uint64_t rounds = 5;
  SharedWindow window{self, 8};
  const WindowAt at = window.at(self.last);
  const Bytes word = self.blank(8);
  for (std::uint64_t round = 0; round < rounds; ++round) {
    self.endpoint.wait(window.remote.lock(at, LockMode::exclusive));
    self.endpoint.wait(window.remote.get(word, at, window.place(at.rank)));
    const std::uint64_t sum = SharedWindow::word_in(word) + 1;
    std::memcpy(word.data(), &sum, sizeof sum);
    self.endpoint.detach(window.remote.put(word, at, window.place(at.rank)));
    self.endpoint.wait(window.remote.unlock(at));
  }
  window.close();
  if (self.rank == self.last)
    REQUIRE(window.first_word() == rounds * static_cast<std::uint64_t>(self.size));
}

void all_ranks_hold_a_shared_lock_at_once(Actor& self) {
  SharedWindow window{self, 8};
  self.endpoint.wait(window.remote.lock(window.at(0), LockMode::shared));
  window.update(0, {.operand = 1});
  window.fence();
  REQUIRE(window.update(0, {}) == static_cast<std::uint64_t>(self.size));
  self.endpoint.wait(window.remote.unlock(window.at(0)));
  window.close();
}

// The target never polls: it only asks whether the cue that follows the lock has come.
void the_thread_serves_a_lock(Actor& self) {
  SharedWindow window{self, 8};
  if (self.rank == 0) {
    self.dawdle();
    self.endpoint.wait(window.remote.lock(window.at(self.last), LockMode::exclusive));
    window.update(self.last, {.operand = 1});
    self.endpoint.wait(window.remote.unlock(window.at(self.last)));
    self.endpoint.send({}, self.at(self.last), {.signal = true});
  } else if (self.rank == self.last) {
    self.leave_to_the_thread(self.endpoint.irecv({}, self.at(0)));
    REQUIRE(window.first_word() == 1);
  }
  window.close();
}

bool thread_hears_requests(const EngineConfig& config) {
  return config.progress_thread == ProgressThread::polling ||
         (config.progress_thread == ProgressThread::interrupt && config.signal != Signal::none);
}

}  // namespace

Cases one_sided_cases() {
  return {{"one-sided-transfers", puts_and_gets_move_their_bytes},
          {"one-sided-many-puts", more_small_puts_than_staging_slots_all_arrive},
          {"one-sided-served-updates", no_update_is_lost<false>},
          {"one-sided-adapter-updates", no_update_is_lost<true>},
          {"one-sided-questions", questions_are_served_whole_and_in_order_with_updates},
          {"one-sided-exclusive-lock", an_exclusive_lock_excludes},
          {"one-sided-shared-lock", all_ranks_hold_a_shared_lock_at_once},
          {"one-sided-thread", the_thread_serves_a_lock, thread_hears_requests}};
}

}  // namespace pollab::conformance
