// Running a schedule, by skipping its empty passes or probe by probe. Both give the same result.
#include "pollab/backends/sim/poller.hpp"

#include <utility>

#include "pollab/backends/sim/rank.hpp"
#include "pollab/backends/sim/test_watch.hpp"

namespace pollab::sim {
namespace {

struct EmptyProber {
  [[nodiscard]] static std::size_t scan(const Segment& /*segment*/, std::size_t /*first*/,
                                        std::size_t count) {
    return count;
  }
  [[nodiscard]] static bool poll_completions() { return false; }
};

}  // namespace

struct SimPoller::LiteralProber {
  [[nodiscard]] std::size_t scan(const Segment& segment, std::size_t first,
                                 std::size_t count) const {
    const Picoseconds cost = poller.cluster_.costs.probe(segment.source, segment.member_count());
    const RingIndex& index = poller.reception_.inbox.index_of(segment.source);
    for (std::size_t empty = 0; empty < count; ++empty) {
      pay(cost + cold_cost(segment));
      if (index.visible_at((*segment.members)[first + empty]) <= self.now()) return empty;
    }
    return count;
  }
  [[nodiscard]] bool poll_completions() const {
    pay(poller.cluster_.costs.completion_poll);
    return poller.reception_.inbox.completions.visible_at() <= self.now();
  }
  [[nodiscard]] Picoseconds cold_cost(const Segment& segment) const {
    if (cold.empty()) return Picoseconds{0};
    ColdProbes& probes = cold[static_cast<std::size_t>(&segment - segments)];
    const Picoseconds cost = probes.cost_of(1);
    ++probes.made;
    return cost;
  }
  void pay(Picoseconds cost) const {
    self.spend(Activity::polling, cost);
    poller.host_.await_arrivals(self);
  }

  SimPoller& poller;
  Thread& self;
  const Segment* segments = nullptr;
  std::span<ColdProbes> cold;
};

SimPoller::SimPoller(const RankSetup& setup, SimHost& host, SimSharedMemory& shared_memory,
                     SimAdapter& adapter)
    : cluster_(setup.cluster),
      host_(host),
      reception_(setup.reception),
      tests_(setup.tests),
      shared_memory_(shared_memory),
      adapter_(adapter) {}

PollResult SimPoller::poll(Schedule& schedule, const PollLimit& limit) {
  Thread& self = host_.thread();
  if (limit.passes != 1 && &self == &host_.application) tests_.on_other_work();
  const Picoseconds start = self.now();
  const Picoseconds computed =
      &self == &host_.application ? std::exchange(host_.computed_since_poll, {}) : Picoseconds{0};
  std::span<ColdProbes> cold;
  if (host_.caches != nullptr && &self == &host_.application) {
    host_.warm_engine();
    cold = host_.caches->begin_poll(schedule, limit);
  }
  if (limit.passes == PollLimit::unlimited && limit.deadline == never) {
    endless_poll_ = {&self, &schedule, limit.until_lock_wanted};
  }
  note_wait(self);
  if (cluster_.prefetches && &self == &host_.application) {
    if (const auto due = listing_pace_.due(host_.requests_started, limit.passes == 1))
      cluster_.rank(host_.rank()).list_working_set(*due);
  }

  // A pause has no fixed length if it lets another thread run, or if noise can pass during it. And
  // a trace has to show each sleep.
  const bool pauses_matter =
      limit.pause == PollLimit::Pause::sleep
          ? !self.is_undisturbed()
          : limit.pause == PollLimit::Pause::yield && self.placement().shared_core != nullptr;
  const PollResult result = cluster_.platform.literal_polling || pauses_matter
                                ? poll_pass_by_pass(self, schedule, limit, cold)
                                : poll_by_skipping(self, schedule, limit, cold);
  endless_poll_ = {};
  if (!cold.empty()) host_.caches->end_poll(schedule);

  if (result.found && result.source == Source::completions) fetch_completions(self);
  if (result.found && computed > Picoseconds{0}) fetch_waiting_line(result, start, computed);
  if (result.found) return result;

  if (host_.recorder != nullptr) host_.recorder->catch_up(self);
  if (limit.passes == 1 && &self == &host_.application) {
    tests_.on_empty_test(schedule, limit.deadline);
    if (host_.recorder != nullptr) host_.recorder->after_empty_test();
  }
  return result;
}

void SimPoller::note_wait(const Thread& self) const {
  if (host_.recorder != nullptr)
    host_.recorder->before_poll(self, reception_.inbox.completions.visible_at());
}

PollResult SimPoller::poll_by_skipping(Thread& self, Schedule& schedule, const PollLimit& limit,
                                       std::span<ColdProbes> cold) {
  // The other thread gives no notice of wanting the lock.
  const Picoseconds lookahead =
      limit.until_lock_wanted ? Picoseconds{0} : cluster_.network.lookahead();
  if (limit.passes == 1 && cold.empty() && try_empty_pass(self, schedule, lookahead)) return {};
  SkippedPoll& poll = reception_.parked_poll;
  poll.begin(self, schedule, limit, cluster_.costs, cold);
  if (limit.until_lock_wanted) host_.poll_holding_lock = &poll;
  const std::uint64_t deliveries = cluster_.deliveries;
  for (;;) {
    self.take_core();
    const bool lock_wanted = limit.until_lock_wanted && host_.lock_is_wanted();
    if (poll.run_turn(reception_.inbox, lock_wanted ? self.now() : limit.deadline, lookahead))
      break;
    cluster_.note_idle_loop();
  }
  if (cluster_.prefetches && cluster_.deliveries != deliveries) reception_.prefetch_packets();
  host_.poll_holding_lock = nullptr;
  return poll.settle(counts_, cluster_.costs.hardware);
}

// Most passes of a program's loop of tests end before anything could arrive, and need no timetable.
bool SimPoller::try_empty_pass(Thread& self, Schedule& schedule, Picoseconds lookahead) {
  if (!self.is_undisturbed() || !reception_.inbox.empty()) return false;
  const Picoseconds duration = cluster_.costs.empty_pass(schedule);
  if (cluster_.kernel.may_be_disturbed_by(self.now() + duration, lookahead)) return false;
  self.spend(Activity::polling, duration);
  CountingProber<EmptyProber> prober{{}, counts_};
  run_pass(schedule, prober);
  return true;
}

PollResult SimPoller::poll_pass_by_pass(Thread& self, Schedule& schedule, const PollLimit& limit,
                                        std::span<ColdProbes> cold) {
  for (std::uint64_t passes = 1;; ++passes) {
    const PollResult result = cluster_.platform.literal_polling
                                  ? run_literal_pass(self, schedule, cold)
                                  : poll_by_skipping(self, schedule, {.passes = 1}, cold);
    if (result.found || passes >= limit.passes || self.now() >= limit.deadline) return result;
    if (limit.until_lock_wanted) {
      self.catch_up();
      if (host_.lock_is_wanted()) return result;
    }

    cluster_.note_idle_loop();
    if (limit.pause == PollLimit::Pause::yield) self.yield();
    if (limit.pause == PollLimit::Pause::sleep) self.sleep(limit.sleep_interval);
  }
}

PollResult SimPoller::run_literal_pass(Thread& self, Schedule& schedule,
                                       std::span<ColdProbes> cold) {
  self.spend(Activity::polling, cluster_.costs.pass_overhead(schedule));
  CountingProber<LiteralProber> prober{{*this, self, schedule.segments.data(), cold}, counts_};
  return run_pass(schedule, prober);
}

bool SimPoller::probe_ring(Rank peer) {
  Thread& self = host_.thread();
  note_wait(self);
  LiteralProber{*this, self}.pay(cluster_.costs.probe(Source::rings, 1));
  const bool found = reception_.inbox.rings.visible_at(peer) <= self.now();
  count_probes(counts_, Source::rings, found ? 0 : 1, found ? 1 : 0);
  return found;
}

bool SimPoller::poll_completions() {
  Thread& self = host_.thread();
  note_wait(self);
  const bool found = CountingProber<LiteralProber>{{*this, self}, counts_}.poll_completions();
  if (found) fetch_completions(self);
  return found;
}

// A spinning reader asks for a neighbour's line the moment that it is written, which the latency
// covers. One that was computing has yet to ask. Further packets are fetched behind the first.
void SimPoller::fetch_waiting_line(const PollResult& hit, Picoseconds polled_at,
                                   Picoseconds computed) {
  Rank peer = hit.peer;
  Picoseconds visible_at{0};
  if (hit.source == Source::completions) {
    const CompletionQueue::Entry& first = *reception_.inbox.completions.front();
    if (first.request == nullptr) return;
    peer = first.peer;
    visible_at = first.visible_at;
  } else {
    visible_at = reception_.inbox.index_of(hit.source).visible_at(peer);
  }
  const Picoseconds waited = polled_at - visible_at;
  if (waited > Picoseconds{0} && waited <= computed && shared_memory_.reaches(peer))
    shared_memory_.pay_for_waiting_line(peer, waited);
}

void SimPoller::fetch_completions(const Thread& self) {
  reception_.inbox.completions.fetch(self.now(), cluster_.spec.engine.completion_batch);
}

bool SimPoller::is_stuck(const Thread& thread) const {
  if (&thread != endless_poll_.thread) return thread.is_blocked();
  const bool must_stop = endless_poll_.until_lock_wanted && host_.lock_is_wanted();
  return !must_stop && !reception_.inbox.holds_anything_for(*endless_poll_.schedule);
}

void SimPoller::read_counters(Counters& counters) const {
  counts_.copy_to(counters);
  counters.receiver_not_ready = refusals_;
  tests_.amend(counters);
}

}  // namespace pollab::sim
