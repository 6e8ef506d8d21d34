// What is particular to verbs: connections, full queues, long transfers, events and failures.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "backends/verbs/guest/support.hpp"
#include "pollab/backends/verbs/fabric.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::verbs {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// A sign between ranks that does not pass through the engine.
class Flag {
 public:
  ~Flag() { std::filesystem::remove(path_); }

  void raise() const { const std::ofstream file{path_}; }
  /// Makes no progress meanwhile.
  [[nodiscard]] bool await(Endpoint& endpoint) const {
    for (int tries = 0; tries < 3000 && !std::filesystem::exists(path_); ++tries)
      endpoint.sleep(10ms);
    return std::filesystem::exists(path_);
  }

 private:
  std::string path_ = testing::TempDir() + "pollab-flag-" + std::to_string(getpid());
};

TEST(Nodes, FollowTheRequestedPlacement) {
  expect_no_complaint({.ranks = 3, .ranks_per_node = 2}, {}, [](Endpoint& endpoint) -> std::string {
    const std::vector nodes{endpoint.node_of(0), endpoint.node_of(1), endpoint.node_of(2)};
    return nodes == std::vector{0, 0, 1} ? "" : "the nodes are not 0, 0 and 1";
  });
}

TEST(Connections, AreMadeOnDemandWhileTheTargetIsElsewhere) {
  const Flag sent;
  expect_no_complaint({.ranks = 3}, {}, [&](Endpoint& endpoint) -> std::string {
    if (endpoint.rank() == 0) {
      endpoint.send({}, {.peer = 1});
      sent.raise();
    } else if (!sent.await(endpoint)) {
      return "the send waited for its target";
    }
    if (endpoint.rank() == 1) endpoint.recv({}, {.peer = 0});
    // Rank 0 also hears from rank 2 as soon as that finalizes.
    const std::uint64_t pairs = endpoint.footprint().queue_pairs;
    if (endpoint.rank() == 0) return {};
    return pairs == (endpoint.rank() == 1 ? 1 : 0) ? "" : "wrong number of queue pairs";
  });
}

TEST(Connections, StartedFromBothSidesAtOnceShareOneQueuePair) {
  expect_no_complaint({.ranks = 6}, {}, [](Endpoint& endpoint) -> std::string {
    // In each round, ranks pair off.
    for (Rank round = 0; round < endpoint.size(); ++round) {
      const Rank peer = (round - endpoint.rank() + endpoint.size()) % endpoint.size();
      endpoint.send({}, {.peer = peer});
      endpoint.recv({}, {.peer = peer});
    }
    return endpoint.footprint().queue_pairs == 5 ? "" : "wrong number of queue pairs";
  });
}

/// Rank 0 posts everything before rank 1 reads anything.
void flood(const EngineConfig& engine, const VerbsConfig& config) {
  constexpr std::size_t messages = 120;
  const Flag posted;
  expect_no_complaint({.engine = engine}, config, [&](Endpoint& endpoint) -> std::string {
    if (endpoint.rank() == 1 && !posted.await(endpoint)) return "a post waited for room";
    std::vector<std::vector<std::byte>> buffers;
    std::vector<Request> requests;
    for (std::size_t index = 0; index < messages; ++index) {
      auto& buffer = buffers.emplace_back(std::array{1, 300, 5000, 20000}[index % 4]);
      if (endpoint.rank() == 0) stamp(buffer, index);
      requests.push_back(endpoint.rank() == 0 ? endpoint.isend(buffer, {.peer = 1})
                                              : endpoint.irecv(buffer, {.peer = 0}));
    }
    posted.raise();
    endpoint.wait_all(requests);
    for (std::size_t index = 0; index < messages; ++index) {
      if (!has_stamp(buffers[index], index)) return "wrong bytes in " + std::to_string(index);
    }
    const bool ran_dry = endpoint.counters().receiver_not_ready > 0;
    return ran_dry || endpoint.rank() == 0 ? "" : "the receive queue never ran dry";
  });
}

constexpr auto smallest_queues = [] {
  return VerbsConfig{{.inline_bytes = 0, .send_queue_entries = 8, .send_buffers = 2}};
};

TEST(FullQueues, AReceiveQueueThatGrowsLosesNothing) {
  VerbsConfig config{{.receive_queue_limit = 13}};
  config.retry_delay = std::chrono::milliseconds{2};
  flood({.fast_path = FastPath::off, .receive_queue_entries = 2, .wait = WaitMode::yield}, config);
}

TEST(FullQueues, HoldBackASleepingSenderAndLoseNothing) {
  flood({.fast_path = FastPath::always, .receive_queue_entries = 2, .wait = WaitMode::block},
        smallest_queues());
}

TEST(FullQueues, LeaveRoomForADoorbell) {
  flood({.polling = "doorbell",
         .fast_path = FastPath::always,
         .receive_queue_entries = 2,
         .rendezvous = Rendezvous::put,
         .wait = WaitMode::yield},
        {{.ring_framing = RingFraming::flags, .send_queue_entries = 8}});
}

TEST(Limits, SettingsBeyondTheDevicesAreCutToFit) {
  const EngineConfig engine{.receive_queue_entries = 32768, .eager_limit = 1024};
  expect_no_complaint({.engine = engine}, {{.inline_bytes = 1024, .send_queue_entries = 16384}},
                      [](Endpoint& endpoint) -> std::string {
                        std::vector<std::byte> buffer(900);
                        if (endpoint.rank() == 0) {
                          stamp(buffer, 1);
                          endpoint.send(buffer, {.peer = 1});
                        } else {
                          endpoint.recv(buffer, {.peer = 0});
                        }
                        return has_stamp(buffer, 1) ? "" : "wrong bytes";
                      });
}

TEST(Limits, ATransferOfMorePiecesThanTheSendQueueHoldsIsNotOvertaken) {
  const EngineConfig engine{.rendezvous = Rendezvous::put, .wait = WaitMode::block};
  expect_no_complaint({.engine = engine}, smallest_queues(), [](Endpoint& endpoint) -> std::string {
    // Soft-RoCE's longest request is 8 MiB.
    constexpr std::size_t bytes = (64 << 20) + 4096;
    const auto memory = std::make_unique_for_overwrite<std::byte[]>(bytes);
    const Bytes buffer{memory.get(), bytes};
    if (endpoint.rank() == 0) {
      stamp(buffer, 1);
      endpoint.send(buffer, {.peer = 1});
      return {};
    }
    endpoint.recv(buffer, {.peer = 0});
    return has_stamp(buffer, 1) ? "" : "wrong bytes";
  });
}

TEST(Events, ARingMessageWakesARankThatSleptWithoutPolling) {
  const EngineConfig engine{.fast_path = FastPath::always, .wait = WaitMode::block};
  expect_no_complaint({.engine = engine}, {}, [](Endpoint& endpoint) -> std::string {
    if (endpoint.rank() == 0) {
      endpoint.recv({}, {.peer = 1});
      endpoint.sleep(500ms);
      endpoint.send({}, {.peer = 1});
      return endpoint.counters().ring_messages == 1 ? "" : "the ring was not used";
    }
    endpoint.send({}, {.peer = 0});
    endpoint.recv({}, {.peer = 0});
    const std::uint64_t polls = endpoint.counters().completion_polls;
    return polls < 20 ? "" : std::to_string(polls) + " polls";
  });
}

TEST(Events, AnInterruptThreadFinishesAReadThatTheApplicationPosted) {
  const EngineConfig engine{.wait = WaitMode::yield, .progress_thread = ProgressThread::interrupt};
  const Flag sent;
  expect_no_complaint({.engine = engine}, {}, [&](Endpoint& endpoint) -> std::string {
    std::vector<std::byte> buffer(1 << 20);
    if (endpoint.rank() == 0) {
      stamp(buffer, 1);
      endpoint.send(buffer, {.peer = 1});
      sent.raise();
      return {};
    }
    endpoint.probe({.peer = 0});
    endpoint.sleep(100ms);  // The thread goes back to sleep, expecting nothing.
    const Request receive = endpoint.irecv(buffer, {.peer = 0});
    const bool overlapped = sent.await(endpoint);
    endpoint.wait(receive);
    return overlapped && has_stamp(buffer, 1) ? "" : "the thread slept through the read";
  });
}

TEST(Failures, AKilledRankIsNamed) {
  const JobResult result = run_job({.ranks = 3}, {}, [](Endpoint& endpoint) -> std::string {
    if (endpoint.rank() == 2) {
      endpoint.recv({}, {.peer = 0});
      raise(SIGKILL);
    }
    if (endpoint.rank() == 0) endpoint.send({}, {.peer = 2});
    endpoint.recv({}, {.peer = 2});
    return {};
  });
  EXPECT_EQ(result.status, JobStatus::error);
  EXPECT_THAT(result.diagnosis, HasSubstr("rank 2"));
}

TEST(Failures, AHangIsReportedWithTheRingThatNobodyPolls) {
  const EngineConfig engine{.polling = "targeted",
                            .fast_path = FastPath::always,
                            .wait = WaitMode::yield,
                            .stall_timeout = 1s};
  const JobResult result = run_job({.ranks = 3, .engine = engine}, {}, [](Endpoint& endpoint) {
    if (endpoint.rank() == 2) endpoint.send({}, {.peer = 1});
    endpoint.recv({}, {.peer = endpoint.rank() == 0 ? 2 : 0});
    return std::string{};
  });
  EXPECT_EQ(result.status, JobStatus::hang);
  EXPECT_THAT(result.diagnosis, HasSubstr("does not poll the ring from rank 2, which holds data"));
}

TEST(Failures, AnUnsignalledWriteThatFailsIsReported) {
  const JobSpec spec;
  const auto write_to_no_ring = [&](launch::Bootstrap& bootstrap) -> std::shared_ptr<Endpoint> {
    VerbsFabric fabric{FabricSetup{{bootstrap, spec.engine}}};
    if (fabric.rank() == 0) {
      fabric.attach_ring(1, {.address = 4096, .key = 1});
      fabric.post_ring_write(1, {}, Announce::none, false);
    }
    while (fabric.now() < 30s) fabric.poll_completions();
    throw std::runtime_error{"nothing was reported"};
  };
  const JobResult result = launch::run_job(spec, launch::Nodes::as_specified, write_to_no_ring, {});
  EXPECT_THAT(result.diagnosis, HasSubstr("a request to rank 1 failed: remote access error"));
}

}  // namespace
}  // namespace pollab::verbs
