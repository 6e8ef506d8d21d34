// Running a schedule, by skipping its empty passes or probe by probe. Both give the same result.
#include "pollab/backends/sim/fabric.hpp"

namespace pollab::sim {

struct SimFabric::LiteralProber {
  [[nodiscard]] std::size_t scan(const Segment& segment, std::size_t first,
                                 std::size_t count) const {
    const Picoseconds cost = fabric.cluster_.costs.probe(segment.source, segment.member_count());
    const RingIndex& index = fabric.inbox_.index_of(segment.source);
    for (std::size_t empty = 0; empty < count; ++empty) {
      pay(cost);
      if (index.visible_at((*segment.members)[first + empty]) <= self.now()) return empty;
    }
    return count;
  }
  [[nodiscard]] bool poll_completions() const {
    pay(fabric.cluster_.costs.completion_poll);
    return fabric.inbox_.completions.visible_at() <= self.now();
  }
  void pay(Picoseconds cost) const {
    self.spend(Activity::polling, cost);
    fabric.await_arrivals(self);
  }

  SimFabric& fabric;
  Thread& self;
};

PollResult SimFabric::poll(Schedule& schedule, const PollLimit& limit) {
  Thread& self = thread();
  if (test_loop_ && limit.passes != 1 && &self == &application_) test_loop_->on_other_work();
  polls_until_lock_wanted_ = limit.until_lock_wanted;
  if (limit.passes == PollLimit::unlimited && limit.deadline == never) {
    endless_poll_ = {&self, &schedule};
  }

  // A pause has no fixed length if it lets another thread run, or if noise can pass during it. And
  // a trace has to show each sleep.
  const bool pauses_matter =
      limit.pause == PollLimit::Pause::sleep
          ? !self.is_undisturbed()
          : limit.pause == PollLimit::Pause::yield && self.placement().shared_core != nullptr;
  const PollResult result = cluster_.platform.literal_polling || pauses_matter
                                ? poll_pass_by_pass(self, schedule, limit)
                                : poll_by_skipping(self, schedule, limit);
  endless_poll_ = {};

  if (result.found && result.source == Source::completions) fetch_completions(self);
  if (!result.found && limit.passes == 1 && &self == &application_)
    note_empty_test(schedule, limit.deadline);
  return result;
}

PollResult SimFabric::poll_by_skipping(Thread& self, Schedule& schedule, const PollLimit& limit) {
  // The other thread gives no notice of wanting the lock.
  const Picoseconds lookahead =
      limit.until_lock_wanted ? Picoseconds{0} : cluster_.network.lookahead();
  SkippedPoll& poll = skipped_poll_.emplace(self, schedule, limit, cluster_.costs);
  for (;;) {
    self.take_core();
    const bool lock_wanted = limit.until_lock_wanted && lock_is_wanted();
    if (poll.run_turn(inbox_, lock_wanted ? self.now() : limit.deadline, lookahead)) break;
    cluster_.note_idle_loop();
  }
  const PollResult result = poll.settle(counts_);
  skipped_poll_.reset();
  return result;
}

PollResult SimFabric::poll_pass_by_pass(Thread& self, Schedule& schedule, const PollLimit& limit) {
  for (std::uint64_t passes = 1;; ++passes) {
    const PollResult result = cluster_.platform.literal_polling
                                  ? run_literal_pass(self, schedule)
                                  : poll_by_skipping(self, schedule, {.passes = 1});
    if (result.found || passes >= limit.passes || self.now() >= limit.deadline) return result;
    if (limit.until_lock_wanted) {
      self.catch_up();
      if (lock_is_wanted()) return result;
    }

    cluster_.note_idle_loop();
    if (limit.pause == PollLimit::Pause::yield) self.yield();
    if (limit.pause == PollLimit::Pause::sleep) self.sleep(limit.sleep_interval);
  }
}

PollResult SimFabric::run_literal_pass(Thread& self, Schedule& schedule) {
  self.spend(Activity::polling, cluster_.costs.pass_overhead(schedule));
  CountingProber<LiteralProber> prober{{*this, self}, counts_};
  return run_pass(schedule, prober);
}

bool SimFabric::probe_ring(Rank peer) {
  Thread& self = thread();
  LiteralProber{*this, self}.pay(cluster_.costs.probe(Source::rings, 1));
  const bool found = inbox_.rings.visible_at(peer) <= self.now();
  count_probes(counts_, Source::rings, found ? 0 : 1, found ? 1 : 0);
  return found;
}

bool SimFabric::poll_completions() {
  Thread& self = thread();
  const bool found = CountingProber<LiteralProber>{{*this, self}, counts_}.poll_completions();
  if (found) fetch_completions(self);
  return found;
}

void SimFabric::fetch_completions(const Thread& self) {
  inbox_.completions.fetch(self.now(), cluster_.spec.engine.completion_batch);
}

bool SimFabric::could_find_anything(const Schedule& schedule) const {
  const auto holds_data = [this](const Segment& segment) {
    if (segment.source == Source::completions) return inbox_.completions.visible_at() != never;
    const std::span<const RingIndex::Ring> occupied = inbox_.index_of(segment.source).rings();
    return segment.probe_count() > 0 &&
           std::any_of(occupied.begin(), occupied.end(), [&](const RingIndex::Ring& ring) {
             return segment.members->contains(ring.peer);
           });
  };
  return std::any_of(schedule.segments.begin(), schedule.segments.end(), holds_data);
}

}  // namespace pollab::sim
