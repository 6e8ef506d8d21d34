// A checker is worth what it catches, so most of these plant a fault.
#include "pollab/tools/check/check.hpp"

#include <gtest/gtest.h>

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/polling/targeting.hpp"

namespace pollab::check {
namespace {

using scripted::Post;

#ifdef NDEBUG
constexpr bool optimised = true;
#else
constexpr bool optimised = false;
#endif

Plan plan_for(const std::string& polling) {
  return {.engine = {.polling = polling}};
}

/// The fault must be found, and be shrunk to a few exchanges.
void expect_caught(const Plan& plan, Fault fault, std::size_t most_exchanges = 4) {
  const Findings findings = run_check(plan);
  ASSERT_TRUE(findings.counterexample) << describe(plan, findings);
  const auto& [trial, failure] = findings.counterexample->failing;
  EXPECT_EQ(failure.fault, fault) << describe(plan, findings);
  EXPECT_LE(trial.program.exchanges.size(), most_exchanges) << describe(plan, findings);
}

Plan plan_with_tampering(std::function<void(Post&)> tamper) {
  Plan plan = plan_for("full");
  plan.defects.tamper = std::move(tamper);
  return plan;
}

TEST(Check, PassesTheSafeStrategiesAndRejectsTheOthers) {
  for (const StrategyInfo& strategy : builtin_strategies().all()) {
    Plan plan = plan_for(strategy.name);
    if (!strategy.safe) {
      for (plan.seed = 1; plan.seed <= (optimised ? 10 : 1); ++plan.seed)
        expect_caught(plan, Fault::hang);
      continue;
    }
    plan.programs = optimised ? 400 : 100;
    const Findings findings = run_check(plan);
    ASSERT_FALSE(findings.counterexample) << describe(plan, findings);
    for (const Coverage::Group& group : findings.coverage.groups()) {
      for (const Coverage::Item& item : group.items) EXPECT_GT(item.count, 0U) << item.name;
    }
  }
}

TEST(Check, ReplaysAFailureFromItsSeedAndNumber) {
  Plan plan = plan_for("targeted-2007");
  const Findings findings = run_check(plan);
  plan.first_program = findings.counterexample.value().program_number;
  plan.programs = 1;
  EXPECT_EQ(describe(plan, run_check(plan)), describe(plan, findings));
}

TEST(Check, KeepsWhatTheUserHasSetAndSaysWhenThatLeavesNothingToPoll) {
  Plan plan = plan_for("waited");
  plan.engine.fast_path = FastPath::off;
  plan.fixed_keys = {"engine.fast_path"};
  plan.programs = 50;
  const Findings findings = run_check(plan);
  EXPECT_FALSE(findings.counterexample);
  EXPECT_NE(describe(plan, findings).find("No message used a ring"), std::string::npos);
}

TEST(PlantedFaults, ALostWakeUp) {
  Plan plan = plan_for("full");
  plan.defects.loses_wake_ups = true;
  expect_caught(plan, Fault::hang);
}

TEST(PlantedFaults, ADoorbellClearedTooLate) {
  Plan plan = plan_for("doorbell");
  plan.defects.clears_doorbells_late = true;
  expect_caught(plan, Fault::hang);
}

/// Visits one ring per pass, and resumes after the peer served last, which it leaves out.
class SkippingRotation final : public PollingStrategy {
 public:
  explicit SkippingRotation(StrategyHost& host) : PollingStrategy(host) {
    rules_.hears_packets = true;
    rotate_without(host.rank());
    schedule_.segments = {{.source = Source::rings, .members = &others_, .probes_per_pass = 1},
                          {.source = Source::completions}};
  }
  void on_packet(Rank peer, PacketKind /*kind*/, Channel /*channel*/) override {
    rotate_without(peer);
  }
  void on_ring_opened(Rank peer) override { others_.insert(peer); }

 private:
  void rotate_without(Rank skipped) {
    const PeerSet& rings = host_.rings();
    for (std::size_t index = 0; index < rings.size(); ++index) others_.insert(rings[index]);
    if (others_.size() > 1) others_.erase(skipped);
  }

  PeerSet others_;
};

/// Lists rank 0 whether or not it has a ring.
class PollsAMissingRing final : public PollingStrategy {
 public:
  explicit PollsAMissingRing(StrategyHost& host) : PollingStrategy(host) {
    members_.insert(0);
    schedule_.segments = {{.source = Source::rings, .members = &members_},
                          {.source = Source::completions}};
  }

 private:
  PeerSet members_;
};

/// Has room for 16 rings, as the 2007 patch's table had at first.
class ForgetsLaterRings final : public PollingStrategy {
 public:
  explicit ForgetsLaterRings(StrategyHost& host) : PollingStrategy(host) {
    for (std::size_t index = 0; index < host.rings().size(); ++index) {
      if (host.rings()[index] < host.size()) on_ring_opened(host.rings()[index]);
    }
    schedule_.segments = {{.source = Source::rings, .members = &table_},
                          {.source = Source::completions}};
  }
  void on_ring_opened(Rank peer) override {
    if (table_.size() < 16) table_.insert(peer);
  }

 private:
  PeerSet table_;
};

/// Targeted polling that overlooks one reason to expect a packet.
template <Reason overlooked>
class Overlooks final : public TargetingStrategy {
 public:
  explicit Overlooks(StrategyHost& host) : TargetingStrategy(host, everything_owed) {
    rules_.leaves_rings_unpolled = true;
  }
  void on_expect(Rank peer, Reason reason) override {
    if (reason != overlooked) TargetingStrategy::on_expect(peer, reason);
  }
  void on_settled(Rank peer, Reason reason) override {
    if (reason != overlooked) TargetingStrategy::on_settled(peer, reason);
  }
};

template <class Strategy>
void expect_strategy_caught(Fault fault) {
  StrategyCatalog catalog;
  catalog.add({.name = "planted", .make = make_strategy<Strategy>});
  expect_caught({.engine = {.strategies = &catalog, .polling = "planted"}}, fault);
}

TEST(PlantedFaults, ARotationThatSkipsOnePeer) {
  expect_strategy_caught<SkippingRotation>(Fault::hang);
}

TEST(PlantedFaults, ATableThatOnlyALargeJobOverflows) {
  expect_strategy_caught<ForgetsLaterRings>(Fault::hang);
}

TEST(PlantedFaults, AReasonLeftOutOfTheTargetedSet) {
  expect_strategy_caught<Overlooks<Reason::probe>>(Fault::hang);
  expect_strategy_caught<Overlooks<Reason::acknowledgement>>(Fault::hang);
  expect_strategy_caught<Overlooks<Reason::rendezvous_send>>(Fault::hang);
  expect_strategy_caught<Overlooks<Reason::rendezvous_receive>>(Fault::hang);
}

TEST(PlantedFaults, CreditsLeftOutOfTheTargetedSet) {
  StrategyCatalog catalog;
  catalog.add({.name = "planted", .make = make_strategy<Overlooks<Reason::credits>>});
  Plan plan{.engine = {.strategies = &catalog, .polling = "planted"}};
  for (plan.seed = 1; plan.seed <= (optimised ? 20 : 1); ++plan.seed)
    expect_caught(plan, Fault::hang, /*most_exchanges=*/7);
}

/// As `Overlooks`, but it lets one-sided packets use rings.
template <Reason overlooked>
class OverlooksWithWindows final : public TargetingStrategy {
 public:
  explicit OverlooksWithWindows(StrategyHost& host)
      : TargetingStrategy(host, everything_owed_with_windows) {
    rules_.leaves_rings_unpolled = rules_.one_sided_in_rings = true;
  }
  void on_expect(Rank peer, Reason reason) override {
    if (reason != overlooked) TargetingStrategy::on_expect(peer, reason);
  }
  void on_settled(Rank peer, Reason reason) override {
    if (reason != overlooked) TargetingStrategy::on_settled(peer, reason);
  }
};

TEST(PlantedFaults, AOneSidedReasonLeftOutOfTheTargetedSet) {
  expect_strategy_caught<OverlooksWithWindows<Reason::lock_holder>>(Fault::hang);
  expect_strategy_caught<OverlooksWithWindows<Reason::answer>>(Fault::hang);
}

TEST(Check, PassesATargetingStrategyThatKnowsNothingOfWindows) {
  StrategyCatalog catalog;
  catalog.add({.name = "released", .make = make_strategy<Overlooks<Reason::awaited>>});
  const Plan plan{.engine = {.strategies = &catalog, .polling = "released"},
                  .programs = optimised ? 300 : 20};
  const Findings findings = run_check(plan);
  ASSERT_FALSE(findings.counterexample) << describe(plan, findings);
  EXPECT_GT(findings.coverage.count("locks"), 0U);
  EXPECT_EQ(findings.coverage.count("packets by ring"), 0U);
}

TEST(Check, ShrinksAnUnsafeStrategysHangToALock) {
  for (const char* polling : {"waited", "targeted-2007"}) {
    const Trial trial{
        .base = {.polling = polling, .fast_path = FastPath::always},
        .program = {.steps = {{Step::Kind::epoch, 0}},
                    .epochs = {{.target = 1, .lock = LockMode::shared, .count = 3, .puts = true}}}};
    const FailingTrial shrunk = shrink({trial, run_trial(trial).value()});
    EXPECT_EQ(shrunk.failure.fault, Fault::hang);
    EXPECT_EQ(listing(shrunk.trial.program),
              "A window is open from the start.\n"
              "rank 0: lock(1, shared); unlock(1)\n"
              "        finalize()\n"
              "rank 1: finalize()\n");
  }
}

TEST(PlantedFaults, ALockThatIsAlwaysShared) {
  const Findings findings = run_check(plan_with_tampering([](Post& post) {
    if (post.header.kind == PacketKind::window_lock) post.payload.front() = std::byte{0};
  }));
  EXPECT_EQ(findings.counterexample.value().failing.failure.fault, Fault::broken_lock);
}

TEST(PlantedFaults, AnAdapterThatAddsNothing) {
  const Trial trial{.conditions = {.defects = {.tamper = [](Post& post) { post.change = {}; }}},
                    .program = {.steps = {{Step::Kind::epoch, 0}},
                                .epochs = {{.target = 1, .adds = true}},
                                .adapter_atomics = true}};
  EXPECT_EQ(run_trial(trial).value().fault, Fault::lost_update);
}

TEST(PlantedFaults, AFlippedBitInAServedRequest) {
  for (const PacketKind kind : {PacketKind::window_put, PacketKind::window_question}) {
    expect_caught(plan_with_tampering([kind](Post& post) {
                    if (post.header.kind == kind && !post.payload.empty())
                      post.payload.front() ^= std::byte{1};
                  }),
                  Fault::corrupt_bytes, /*most_exchanges=*/0);
  }
}

TEST(PlantedFaults, AScheduleThatNamesAMissingRing) {
  expect_strategy_caught<PollsAMissingRing>(Fault::broken_rule);
}

TEST(PlantedFaults, AFlippedBit) {
  expect_caught(
      plan_with_tampering([](Post& post) {
        if (post.is_packet() && post.header.kind == PacketKind::eager && !post.payload.empty()) {
          post.payload.front() ^= std::byte{1};
        }
      }),
      Fault::corrupt_bytes);
}

TEST(PlantedFaults, ALostCredit) {
  Plan plan = plan_with_tampering([](Post& post) { post.header.credits /= 2; });
  // Nothing hangs then, so only the checker's own account can tell.
  plan.engine.ring_full = RingFull::fall_back;
  plan.fixed_keys = {"engine.ring_full"};
  expect_caught(plan, Fault::lost_credits);
}

/// Rank 1 sends two messages to rank 0.
std::optional<Fault> fault_of_two_messages(std::function<void(Post&)> tamper) {
  using enum Step::Kind;
  Trial trial{
      .program = {.exchanges = {{.sources = {1}, .count = 2}},
                  .steps = {{send, 1}, {receive, 0}, {finish_send, 1}, {finish_receive, 0}}}};
  trial.conditions.defects.tamper = [&](Post& post) {
    if (post.header.kind == PacketKind::eager) tamper(post);
  };
  const std::optional<Failure> failure = run_trial(trial);
  return failure ? std::optional(failure->fault) : std::nullopt;
}

TEST(PlantedFaults, OvertakenDoubledAndLostMessages) {
  EXPECT_EQ(fault_of_two_messages([](Post&) {}), std::nullopt);
  EXPECT_EQ(fault_of_two_messages([](Post& post) { post.header.sequence ^= 1; }),
            Fault::overtaking);
  EXPECT_EQ(fault_of_two_messages([first = std::vector<std::byte>()](Post& post) mutable {
              if (first.empty()) first = post.payload;
              post.payload = first;
            }),
            Fault::doubled_message);
  EXPECT_EQ(fault_of_two_messages([](Post& post) { post.header.kind = PacketKind::credit; }),
            Fault::hang);
}

}  // namespace
}  // namespace pollab::check
