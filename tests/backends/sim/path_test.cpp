// Critical paths that can be worked out by hand.
#include "backends/sim/test_job.hpp"
#include "pollab/engine/packet.hpp"
#include "pollab/job/path_summary.hpp"

namespace pollab::sim {
namespace {

using PathProgram = std::function<void(Endpoint&)>;

/// Free work still costs a picosecond here and there.
constexpr double crumbs_us = 0.001;

/// The path of one rank's whole program.
CriticalPath path_to(Rank timed, TestJob job, const PathProgram& program) {
  job.platform.records_critical_path = true;
  const JobResult result = job.run([&](Endpoint& rank) {
    if (rank.rank() == timed) rank.annotate({.kind = Annotation::Kind::begin_span});
    program(rank);
    rank.annotate({.kind = Annotation::Kind::end_span, .counted = rank.now()});
  });
  EXPECT_EQ(result.status, JobStatus::ok) << result.diagnosis;
  const CriticalPath path =
      summarize_paths(result.paths, TimeOfRun::slowest_sum).value_or(CriticalPath{});
  const double plain_us = job.finish_ns(program).at(static_cast<std::size_t>(timed)) / 1000;
  EXPECT_NEAR(path.parts.total_us(), plain_us, 1e-6);
  return path;
}

/// Those not listed must be nothing.
void expect_parts(const PathTimes& parts, std::map<PathPart, double> expected_us,
                  double within_us = crumbs_us) {
  for (const PathPartName& name : path_part_names())
    EXPECT_NEAR(parts[name.part], expected_us[name.part], within_us) << name.key;
}

/// An empty message: 2 x 250 ns of PCIe, 2 x 100 ns of links, and its header at 1 ns a byte.
const double hop_us = 0.7 + sizeof(PacketHeader) / 1000.0;

TEST(CriticalPath, WaitingForAMessageIsItsSendersTimeAndNotPolling) {
  const CriticalPath path = path_to(2, TestJob{3}, [](Endpoint& rank) {
    if (rank.rank() > 0) receive_bytes(rank, rank.rank() - 1, 0);
    if (rank.rank() == 2) return;
    rank.compute(rank.rank() == 0 ? 30us : 10us);
    send_bytes(rank, rank.rank() + 1, 0);
  });
  expect_parts(path.parts, {{PathPart::peer_computing, 40}, {PathPart::wire, 2 * hop_us}});
}

TEST(CriticalPath, LeavesOutWorkThatIsHiddenBehindAWait) {
  TestJob job{2, {{"platform.link_latency", "50us"}}};
  const auto computing_for = [](Picoseconds time) {
    return [time](Endpoint& rank) {
      if (rank.rank() == 0) return send_bytes(rank, 1, 0);
      rank.compute(time);
      receive_bytes(rank, 0, 0);
    };
  };
  expect_parts(path_to(1, job, computing_for(90us)).parts, {{PathPart::wire, hop_us + 99.8}});
  expect_parts(path_to(1, job, computing_for(110us)).parts, {{PathPart::computing, 110}});
}

TEST(CriticalPath, OnlyWhatAPeerComputesBeyondTheRankItselfIsAWait) {
  const CriticalPath path = path_to(1, TestJob{2}, [](Endpoint& rank) {
    rank.compute(rank.rank() == 0 ? 130us : 100us);
    one_message(0)(rank);
  });
  expect_parts(
      path.parts,
      {{PathPart::computing, 100}, {PathPart::peer_computing, 30}, {PathPart::wire, hop_us}});
}

TEST(CriticalPath, ALongMessageOnAnIdleNetworkIsAllWire) {
  for (const WrittenKeys& keys : std::vector<WrittenKeys>{{},
                                                          {{"platform.pcie_bandwidth", "0.5"}},
                                                          {{"platform.pcie_bandwidth", "1.5"}},
                                                          {{"engine.rendezvous", "put"}},
                                                          {{"platform.network", "flow"}}}) {
    for (const std::size_t bytes : {4200, 100'000, 1 << 20}) {
      const PathTimes parts = path_to(1, TestJob{2, keys}, one_message(bytes)).parts;
      // The last packet of a put does wait for the data before it.
      const double behind_us = keys.contains("engine.rendezvous") ? parts[PathPart::link_queue] : 0;
      EXPECT_NEAR(parts[PathPart::wire] + behind_us, parts.total_us(), 0.01) << bytes;
    }
  }
}

TEST(CriticalPath, AMessageQueuesAtWhicheverIsTheBottleneck) {
  const auto two_senders = [](Endpoint& rank) {
    if (rank.rank() > 0) return send_bytes(rank, 0, 4000);
    for (const Rank sender : {1, 2}) receive_bytes(rank, sender, 4000);
  };
  const double turn_us = (4000 + sizeof(PacketHeader)) / 1000.0;
  expect_parts(path_to(0, TestJob{3}, two_senders).parts,
               {{PathPart::link_queue, turn_us}, {PathPart::wire, 0.7 + turn_us}});
  const TestJob slow_adapter{
      3, {{"platform.pcie_bandwidth", "1"}, {"platform.link_bandwidth", "100000"}}};
  expect_parts(path_to(0, slow_adapter, two_senders).parts,
               {{PathPart::adapter_queue, turn_us}, {PathPart::wire, 0.7 + 2 * turn_us}});
}

TEST(CriticalPath, FollowsAFullSendQueueToTheRetriesThatHeldItsAcknowledgement) {
  TestJob job{2, {{"engine.receive_queue_entries", "2"}, {"engine.fast_path", "off"}}};
  job.platform.queues.receive_queue_limit = 2;
  job.platform.send_queue_entries = 1;
  const CriticalPath path = path_to(0, job, [](Endpoint& rank) {
    if (rank.rank() == 1) rank.compute(25us);
    for (int message = 0; message < 4; ++message) one_message(0)(rank);
  });
  EXPECT_NEAR(path.parts[PathPart::retries], 30, 0.2);
  EXPECT_NEAR(path.parts[PathPart::wire], path.parts.total_us() - path.parts[PathPart::retries],
              crumbs_us);
}

TEST(CriticalPath, FollowsACreditToTheReceiverThatWasBusy) {
  const TestJob job{
      2,
      {{"engine.fast_path", "always"}, {"engine.ring_slots", "2"}, {"engine.ring_full", "wait"}}};
  const CriticalPath path = path_to(0, job, [](Endpoint& rank) {
    if (rank.rank() == 1) rank.compute(50us);
    for (int message = 0; message < 3; ++message) one_message(0)(rank);
  });
  expect_parts(path.parts, {{PathPart::peer_computing, 50}, {PathPart::wire, hop_us}}, 0.1);
}

TEST(CriticalPath, AThreadThatSleepsPaysForWakingAndNotForTheWait) {
  const TestJob job{2, {{"engine.wait", "block"}, {"platform.interrupt_latency", "5us"}}};
  const CriticalPath path = path_to(1, job, [](Endpoint& rank) {
    if (rank.rank() == 0) rank.compute(100us);
    one_message(0)(rank);
  });
  expect_parts(
      path.parts,
      {{PathPart::peer_computing, 100}, {PathPart::wire, hop_us}, {PathPart::sleeping, 5}});
}

TEST(CriticalPath, ALoopOfTestsWaitsEvenIfAProgressThreadTakesTheMessage) {
  for (const char* thread : {"off", "polling", "interrupt"}) {
    const TestJob job{2, {{"engine.progress_thread", thread}, {"engine.signal", "all"}}};
    const CriticalPath path = path_to(1, job, [](Endpoint& rank) {
      if (rank.rank() == 0) {
        rank.sleep(100us);
        return send_bytes(rank, 1, 0);
      }
      const Request receive = rank.irecv({}, {.peer = 0});
      while (!rank.test(receive)) rank.sleep(3us);
    });
    expect_parts(path.parts, {{PathPart::peer_computing, 100},
                              {PathPart::wire, hop_us},
                              {PathPart::sleeping, 102 - 100 - hop_us}});
  }
}

TEST(CriticalPath, GivesEachStretchToThePhaseOfTheRankThatItWasOn) {
  const CriticalPath path = path_to(1, TestJob{2}, [](Endpoint& rank) {
    rank.name_phase("solve");
    if (rank.rank() == 0) rank.compute(20us);
    rank.name_phase("exchange");
    one_message(0)(rank);
  });
  ASSERT_EQ(path.phases.size(), 2);
  std::map<std::string, PathTimes> phases;
  for (const PhaseTimes& phase : path.phases) phases[phase.name] = phase.parts;
  expect_parts(phases["solve"], {{PathPart::peer_computing, 20}});
  expect_parts(phases["exchange"], {{PathPart::wire, hop_us}});
}

TEST(CriticalPath, PhasesPastTheLimitShareOne) {
  const CriticalPath path = path_to(0, TestJob{1}, [](Endpoint& rank) {
    for (int phase = 0; phase < 300; ++phase) {
      rank.name_phase(std::to_string(phase));
      rank.compute(1us);
    }
  });
  ASSERT_EQ(path.phases.size(), 251);
  EXPECT_EQ(path.phases.back().name, "(further phases)");
  expect_parts(path.phases.back().parts, {{PathPart::computing, 50}});
}

TEST(CriticalPath, StaysExactWhenItsHistoryIsCondensed) {
  static constexpr int untimed_rounds = 3000;
  static constexpr int rounds = 6000;
  TestJob job{2, {{"engine.fast_path", "off"}}};
  job.platform.records_critical_path = true;
  const JobResult result = job.run([](Endpoint& rank) {
    Picoseconds begin{0};
    for (int round = -untimed_rounds; round < rounds; ++round) {
      if (round == 0 && rank.rank() == 0) {
        begin = rank.now();
        rank.annotate({.kind = Annotation::Kind::begin_span});
      }
      one_message(0)(rank);
      if (rank.rank() == 1) rank.compute(round < 0 ? 7us : 1us);
      rank.rank() == 1 ? send_bytes(rank, 0, 0) : receive_bytes(rank, 1, 0);
    }
    rank.annotate({.kind = Annotation::Kind::end_span, .counted = rank.now() - begin});
  });
  expect_parts(summarize_paths(result.paths, TimeOfRun::slowest_sum).value_or(CriticalPath{}).parts,
               {{PathPart::peer_computing, rounds}, {PathPart::wire, 2 * rounds * hop_us}}, 0.05);
}

}  // namespace
}  // namespace pollab::sim
