// What the workloads accept, what they notice, and what their figures mean.
#include <algorithm>

#include "experiments/workloads/experiment.hpp"
#include "pollab/backends/scripted/run.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab {
namespace {

const std::string rings = " engine.fast_path=always ";

std::string refusal_of(const Experiment& experiment) {
  try {
    check_workload(experiment.workload, experiment.job);
  } catch (const InputError& error) {
    const std::string message = error.what();
    return message.substr(0, message.find(':'));
  }
  return "accepted";
}

/// With what the patterns need that have no default.
Experiment sample_of(const workloads::Pattern& pattern, Rank ranks, const std::string& settings) {
  Experiment experiment{std::string{pattern.name}, ranks, settings};
  WorkloadConfig& workload = experiment.workload;
  if (pattern.name == "compute") workload.compute = std::chrono::microseconds{5};
  if (pattern.name == "matrix") {
    workload.matrix = POLLAB_FIXTURES "/three-ranks.csv";
    experiment.job.ranks = std::max(ranks, 3);
  }
  WorkloadConfig& step = workload.steps.emplace_back(StepConfig{.name = "halo"}).workload;
  step.pattern = "halo";
  step.bytes = workload.bytes;
  return experiment;
}

TEST(Workloads, RefuseAJobThatTheyDoNotFitAndNameTheKey) {
  EXPECT_EQ(refusal_of({"", 2}), "workload.pattern");
  EXPECT_EQ(refusal_of({"pingpong", 1}), "ranks");
  EXPECT_EQ(refusal_of({"wrong-wait", 2}), "ranks");
  EXPECT_EQ(refusal_of({"pingpong", 4, "workload.partner=4"}), "workload.partner");
  EXPECT_EQ(refusal_of({"overlap", 4, "workload.partner=0"}), "workload.partner");
  EXPECT_EQ(refusal_of({"late-sender", 4, "workload.partner=-4"}), "workload.partner");
  EXPECT_EQ(refusal_of({"pingpong", 2, "workload.unexpected=1"}), "workload.unexpected");
  EXPECT_EQ(refusal_of({"pingpong", 9, "workload.early_peers=5 engine.ring_threshold=100000000"}),
            "workload.early_peers");
  EXPECT_EQ(refusal_of({"bandwidth", 5, "workload.pairs=3"}), "workload.pairs");
  EXPECT_EQ(refusal_of({"phases", 8, "workload.neighbours=3"}), "workload.neighbours");
  EXPECT_EQ(refusal_of({"halo", 1, "workload.partner=9 workload.pairs=9"}), "accepted");
}

TEST(Workloads, EachNoticesOneFlippedBit) {
  constexpr std::size_t bytes = 13;
  for (const workloads::Pattern& pattern : workloads::patterns()) {
    if (pattern.name == "barrier" || pattern.name == "compute") continue;  // They have no payload.
    const Experiment experiment = sample_of(pattern, 3, "workload.bytes=13");
    scripted::Conditions conditions;
    conditions.defects.tamper = [left = 30](scripted::Post& post) mutable {
      const Bytes sent = post.kind == scripted::Post::Kind::write
                             ? Bytes{post.transfer.local, post.transfer.bytes}
                             : Bytes{post.payload};
      if (sent.size() == bytes && --left == 0) sent.back() ^= std::byte{0x80};
    };
    const JobResult result = scripted::run_job(experiment.job, conditions,
                                               make_rank_main(experiment.workload, experiment.job));
    EXPECT_NE(result.diagnosis.find("wrong data"), std::string::npos) << pattern.name;
  }
}

TEST(Workloads, RunInTheSmallestJobsAndWithNothingToSend) {
  for (const workloads::Pattern& pattern : workloads::patterns()) {
    for (const Rank ranks : {pattern.least_ranks, 7}) {
      const Measurement figures =
          sample_of(pattern, ranks, "workload.bytes=0 workload.iterations=1 workload.warmup=0")
              .measure();
      EXPECT_GT(figures.time_us, 0) << pattern.name;
      EXPECT_GE(figures.p99_us, figures.time_us / 2) << pattern.name;
    }
  }
}

TEST(Workloads, AccountForAllOfTheTimedRegion) {
  for (const workloads::Pattern& pattern : workloads::patterns()) {
    const Measurement figures = sample_of(pattern, 6, "workload.iterations=5").measure();
    const Counters& time = figures.counters;
    EXPECT_EQ(time.polling_ps + time.matching_ps + time.copying_ps + time.posting_ps +
                  time.computing_ps + time.sleeping_ps,
              figures.rank_time_ps)
        << pattern.name;
  }
}

TEST(Workloads, ABroadcastIsTimedWithoutTheBarrierBeforeIt) {
  const auto time_us = [](const char* pattern, Rank ranks) {
    return Experiment{pattern, ranks, "engine.fast_path=off"}.measure().time_us;
  };
  // A barrier of 16 takes four hops, and the mean rank of a binomial tree is two from its root.
  const double hop_us = time_us("pingpong", 2);
  EXPECT_NEAR(time_us("barrier", 16), 4 * hop_us, hop_us);
  EXPECT_NEAR(time_us("bcast", 16), 2 * hop_us, hop_us);
}

TEST(Workloads, SumANodesFootprintWhereverItsRanksAre) {
  JobResult result{.ranks_per_node = 2};
  for (const Rank rank : {0, 1, 2, 3}) {
    workloads::Report report;
    report.totals.node = rank % 2;
    report.totals.footprint.queue_pairs = 1U << rank;
    result.reports.push_back(report.encode());
  }
  const Experiment experiment{"halo", 4};
  EXPECT_EQ(summarize(experiment.workload, experiment.job, result).node_footprint.queue_pairs,
            2U + 8U);
}

TEST(Workloads, CountTheRingsThatOpenWhileAnythingIsTimed) {
  const auto opened = [](const char* pattern, const char* settings) {
    return Experiment{pattern, 2, settings}.measure().counters.rings_opened;
  };
  EXPECT_EQ(opened("pingpong", "workload.iterations=400"), 2);
  EXPECT_EQ(opened("pingpong", "workload.iterations=400 workload.warmup=300"), 0);
  for (const char* with_baseline : {"overlap", "late-sender"}) {
    EXPECT_EQ(opened(with_baseline, ""), 0) << with_baseline;
    EXPECT_EQ(opened(with_baseline, "workload.iterations=300"), 2) << with_baseline;
  }
}

TEST(Halo, UsesTheGridNearestToACube) {
  // A dimension of one rank makes a rank its own neighbour on both sides.
  for (const auto& [ranks, flat_dimensions] :
       {std::pair{12, 0}, {27, 0}, {10, 1}, {7, 2}, {1, 3}}) {
    const Measurement figures = Experiment{"halo", ranks, "workload.iterations=1"}.measure();
    EXPECT_EQ(figures.counters.messages, 6 * ranks);
    EXPECT_EQ(figures.counters.self_messages, 2 * flat_dimensions * ranks);
  }
}

TEST(Phases, MeetNewNeighboursInEachPhase) {
  const std::string four_phases =
      "workload.warmup=0 workload.iterations=8 workload.phase_iterations=";
  const auto peers = [&](const char* length) {
    return Experiment{"phases", 200, four_phases + length}.measure().footprint.queue_pairs;
  };
  EXPECT_EQ(peers("2") - peers("8"), 12);
}

TEST(Bandwidth, ApproachesTheLinkAndPairsShareIt) {
  const std::string large =
      "workload.bytes=256KiB workload.window=16 workload.iterations=2 workload.warmup=1 ";
  Experiment one{"bandwidth", 2, large};
  Experiment three{"bandwidth", 6, large + "workload.pairs=3"};
  three.job.ranks_per_node = 3;
  const double link_mb_s = one.platform.hardware.link_bandwidth * 1000;
  for (const Experiment& experiment : {one, three}) {
    const double reached_mb_s = experiment.measure().bandwidth_mb_s;
    EXPECT_GT(reached_mb_s, 0.9 * link_mb_s);
    EXPECT_LT(reached_mb_s, 1.02 * link_mb_s);
  }
}

TEST(PingPong, FullPollingCostsTheSameWhereverThePartnerStands) {
  for (const char* start : {"engine.scan_start=first", "engine.scan_start=rotating"}) {
    std::vector<double> times_us;
    for (const int partner : {1, 70, 171, 255}) {
      Experiment experiment{"pingpong", 256, "platform.profile=sdr" + rings + start};
      experiment.workload.partner = partner;
      experiment.job.seed = partner;
      times_us.push_back(experiment.measure().time_us);
    }
    const auto [least, most] = std::minmax_element(times_us.begin(), times_us.end());
    EXPECT_LT(*most, 1.05 * *least) << start;
  }
}

TEST(PingPong, AMessageWaitsHalfAPass) {
  const std::string settings = "platform.profile=sdr workload.iterations=400" + rings;
  const Experiment idle{"pingpong", 2, settings + "engine.idle_rings=4000"};
  const double pass_us = 4000 * idle.platform.hardware.aligned_probe_curve.probe_ns(4000) / 1000;
  const Measurement slow = idle.measure();
  const double added_us = slow.time_us - Experiment{"pingpong", 2, settings}.measure().time_us;
  EXPECT_NEAR(added_us, pass_us / 2, 4 * slow.standard_error_us.value());
  EXPECT_LT(*slow.standard_error_us, 0.02 * slow.time_us);
}

TEST(PingPong, ThePausesAreInNoColumn) {
  const Measurement figures = Experiment{"pingpong", 2, rings + "engine.idle_rings=4000"}.measure();
  EXPECT_EQ(figures.counters.computing_ps, 0);
  EXPECT_NEAR(static_cast<double>(figures.rank_time_ps), figures.time_us * 2 * 100 * 1e6, 200);
  EXPECT_LT(figures.counters.ring_probes, 100 * 2 * 4001);
}

TEST(PingPong, FullPollingSlowsWithTheWire) {
  const auto time_us = [](const std::string& latency) {
    return Experiment{
        "pingpong", 2,
        rings + "workload.iterations=800 engine.idle_rings=4000 platform.link_latency=" + latency}
        .measure()
        .time_us;
  };
  // Two links each way, and far less than a pass.
  EXPECT_NEAR(time_us("1100ns") - time_us("100ns"), 2, 0.6);
}

TEST(PingPong, EarlyPeersKeepThePartnerOutOfACappedSet) {
  const std::string capped = "engine.ring_limit=3 engine.ring_threshold=5 workload.partner=2 ";
  const auto ring_messages = [&](const char* early) {
    return Experiment{"pingpong", 8, capped + early}.measure().counters.ring_messages;
  };
  EXPECT_EQ(ring_messages("workload.early_peers=2"), 200);
  EXPECT_EQ(ring_messages("workload.early_peers=3"), 0);
  EXPECT_EQ(ring_messages("workload.early_peers=1000"), 0);
}

TEST(WrongWait, HangsAStrategyThatPollsOnlyWhatItWaitsFor) {
  EXPECT_EQ((Experiment{"wrong-wait", 3, "engine.polling=waited"}.run().status), JobStatus::hang);
  EXPECT_EQ((Experiment{"wrong-wait", 3, rings + "engine.polling=waited"}.run().status),
            JobStatus::hang);
  EXPECT_EQ((Experiment{"wrong-wait", 3, rings + "engine.polling=targeted"}.run().status),
            JobStatus::ok);
}

Measurement late_sender(const std::string& wait) {
  return Experiment{"late-sender", 2,
                    rings + "workload.delay=500ms workload.iterations=32 engine.wait=" + wait}
      .measure();
}

TEST(LateSender, SpinningBurnsTheCoreAndAddsNothing) {
  const Measurement spin = late_sender("spin");
  EXPECT_NEAR(spin.cpu_busy_fraction, 1, 1e-6);
  EXPECT_NEAR(spin.extras.at("wake_latency_us"), 0, 0.02);
  EXPECT_NEAR(spin.time_us, (Experiment{"pingpong", 2, rings}.measure().time_us), 0.05);
}

Measurement late_sender_among_rings(const std::string& settings, std::uint64_t seed) {
  Experiment experiment{"late-sender", 2, rings + "engine.idle_rings=4000 " + settings};
  experiment.job.seed = seed;
  return experiment.measure();
}

TEST(LateSender, SpinningAddsNothingHoweverLongThePass) {
  for (const std::uint64_t iterations : {3, 20, 100}) {
    const std::string settings = "workload.iterations=" + std::to_string(iterations);
    EXPECT_NEAR(late_sender_among_rings(settings, iterations).extras.at("wake_latency_us"), 0,
                1e-3);
  }
}

TEST(LateSender, GivesNoWakeLatencyThatIsOnlyLuckOrRegistration) {
  EXPECT_FALSE(
      late_sender_among_rings("workload.pause_passes=0", 1).extras.contains("wake_latency_us"));
  const Experiment cold{"late-sender", 2,
                        "workload.warmup=0 workload.iterations=2 workload.bytes=1MiB"};
  EXPECT_NEAR(cold.measure().extras.at("wake_latency_us"), 0, 0.05);
}

TEST(LateSender, TheSendersOwnScanHidesNoPartOfWaking) {
  const auto time_us = [](const std::string& latency) {
    return late_sender_among_rings("engine.wait=block platform.interrupt_latency=" + latency, 1)
        .time_us;
  };
  // Far less than a pass.
  EXPECT_NEAR(time_us("5us") - time_us("3us"), 2, 0.01);
}

TEST(LateSender, TimesRoundTripsIfTheReceiverHasAClockOfItsOwn) {
  const Experiment experiment{"late-sender", 2, "workload.bytes=13"};
  const auto time_us = [&](Picoseconds skew) {
    scripted::Conditions conditions;
    conditions.defects.tamper = [skew](scripted::Post& post) {
      if (post.from == 1 && post.header.context == workloads::traffic_context)
        workloads::add_words(std::as_bytes(std::span{&skew, 1}), post.payload);
    };
    const JobResult result = scripted::run_job(experiment.job, conditions,
                                               make_rank_main(experiment.workload, experiment.job));
    return summarize(experiment.workload, experiment.job, result).time_us;
  };
  const double common_us = time_us({});
  // The scripted clock moves in ticks of 0.1 us.
  for (const int seconds : {-1, 1})
    EXPECT_NEAR(time_us(std::chrono::seconds{seconds}), common_us, 0.3);
}

TEST(LateSender, BlockingFreesTheCoreAndKeepsTheRing) {
  const Measurement block = late_sender("block");
  EXPECT_LT(block.cpu_busy_fraction, 0.001);
  EXPECT_EQ(block.counters.send_recv_messages, 0);
  EXPECT_GT(block.extras.at("wake_latency_us"),
            workloads::to_microseconds(default_hardware().interrupt_latency));
}

TEST(LateSender, SleepingAddsHalfItsInterval) {
  EXPECT_NEAR(late_sender("sleep engine.sleep_interval=200us").extras.at("wake_latency_us"), 100,
              15);
}

Measurement overlap(const std::string& settings) {
  return Experiment{"overlap", 2, rings + "workload.iterations=5 workload.warmup=2 " + settings}
      .measure();
}

TEST(Overlap, AnInterruptThreadHidesALargeTransfer) {
  for (const std::string protocol : {"get", "put"}) {
    const std::string large = "workload.bytes=1MiB engine.rendezvous=" + protocol;
    const std::string thread = large + " engine.progress_thread=interrupt engine.signal=";
    EXPECT_LT(overlap(large).extras.at("overlap_fraction"), 0.1);
    EXPECT_LT(overlap(thread + "none").extras.at("overlap_fraction"), 0.7);
    const Measurement hidden = overlap(thread + "rendezvous");
    EXPECT_GT(hidden.extras.at("overlap_fraction"), 0.9);
    EXPECT_NEAR(hidden.extras.at("compute_us"), 2 * hidden.extras.at("transfer_us"), 1e-6);
  }
}

TEST(Overlap, SignallingRendezvousRaisesNoInterruptForAnEagerMessage) {
  const std::string thread = "engine.progress_thread=interrupt engine.signal=";
  EXPECT_EQ(overlap(thread + "rendezvous").counters.interrupts, 0);
  EXPECT_GT(overlap(thread + "priority").counters.interrupts, 0);
}

Measurement probe_loop(const std::string& settings) {
  return Experiment{
      "probe-loop", 65,
      rings + "workload.iterations=20 workload.warmup=1 platform.match_entry_cost=0ns " + settings}
      .measure();
}

TEST(Workloads, AfterAnyWarmUpNoTimeDependsOnWhatAConnectionCosts) {
  for (const char* pattern : {"pingpong", "pingpong-all", "halo", "allreduce", "alltoall", "incast",
                              "probe-loop", "barrier", "bcast"}) {
    const auto time_us = [pattern](const std::string& cost) {
      return Experiment{pattern, 21,
                        "workload.iterations=8 workload.warmup=1 platform.connection_cost=" + cost}
          .measure()
          .time_us;
    };
    EXPECT_NEAR(time_us("2ms") / time_us("0ns"), 1, 0.1) << pattern;
  }
}

TEST(ProbeLoop, RoundRobinIsFairAndLowestRankStarves) {
  const Measurement fair = probe_loop("engine.wildcard_order=round-robin");
  const Measurement unfair = probe_loop("engine.wildcard_order=lowest-rank");
  EXPECT_GT(fair.extras.at("fairness"), 0.99);
  EXPECT_NEAR(fair.extras.at("longest_gap_us"), fair.time_us, 0.01 * fair.time_us);
  EXPECT_DOUBLE_EQ(unfair.extras.at("fairness"), 1.0 / 64);
  EXPECT_GT(unfair.extras.at("longest_gap_us"), 19 * unfair.time_us);
}

TEST(ProbeLoop, TheApplicationsOwnRotationIsFairUnderAnyOrder) {
  const Measurement own =
      probe_loop("engine.wildcard_order=lowest-rank workload.probe=each-source");
  EXPECT_GT(own.extras.at("fairness"), 0.99);
  EXPECT_EQ(own.extras.at("empty_probes"), 0);
}

TEST(ProbeLoop, AScanFromTheFrontStarvesTheLaterRings) {
  const std::string arriving = "workload.backlog=0 engine.ring_full=wait engine.scan_start=";
  EXPECT_LT(probe_loop(arriving + "first").extras.at("fairness"), 0.2);
  EXPECT_GT(probe_loop(arriving + "rotating").extras.at("fairness"), 0.98);
}

TEST(ProbeLoop, ProbesThatAlwaysPollKeepAShortReceiveQueueFilled) {
  const auto rate = [](const std::string& progress) {
    return Experiment{
        "probe-loop", 16,
        "workload.replies=true workload.iterations=1000 workload.warmup=100 engine.fast_path=off "
        "engine.receive_queue_entries=32 platform.retry_delay=640us "
        "engine.probe_progress=" +
            progress}
        .measure()
        .extras.at("messages_per_second");
  };
  EXPECT_GT(rate("always"), 1.5 * rate("on-miss"));
}

}  // namespace
}  // namespace pollab
