// What is particular to this transport. The conformance suite covers what all backends share.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "pollab/backends/shm/copy.hpp"
#include "pollab/backends/shm/run.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::shm {
namespace {

using namespace std::chrono_literals;

/// Ranks are other processes, where a failed EXPECT would go unseen.
#define REQUIRE(condition)                                 \
  if (!(condition)) throw RunError {                       \
      "line " + std::to_string(__LINE__) + ": " #condition \
    }

void expect_ok(Rank ranks, const EngineConfig& config, const std::function<void(Endpoint&)>& body) {
  const JobResult result = run_job({.ranks = ranks, .engine = config}, [&](Endpoint& endpoint) {
    body(endpoint);
    return std::string{};
  });
  EXPECT_EQ(result.status, JobStatus::ok) << result.diagnosis;
}

std::vector<std::byte> payload(std::size_t bytes, std::size_t key) {
  std::vector<std::byte> data(bytes);
  for (std::size_t at = 0; at < bytes; ++at) data[at] = static_cast<std::byte>(key + at + at / 251);
  return data;
}

/// On either side of what fits a cell, a slot's first line, a slot, a buffer and a piece of a copy.
void exchange_every_size(Endpoint& endpoint) {
  const Rank right = (endpoint.rank() + 1) % endpoint.size();
  const Rank left = (endpoint.rank() + endpoint.size() - 1) % endpoint.size();
  for (const std::size_t bytes :
       {0, 1, 24, 25, 32, 33, 4056, 4057, 16384, 16385, 65536, 1'000'003}) {
    std::vector<std::byte> heard(bytes);
    const Request receive = endpoint.irecv(heard, {left});
    endpoint.send(payload(bytes, static_cast<std::size_t>(endpoint.rank())), {right});
    endpoint.wait(receive);
    REQUIRE(heard == payload(bytes, static_cast<std::size_t>(left)));
  }
}

/// Rank 0 lets the others fill its queue before it reads.
void flood_rank_0(Endpoint& endpoint) {
  constexpr std::size_t each = 100;
  if (endpoint.rank() != 0) {
    for (std::size_t index = 0; index < each; ++index) endpoint.send(payload(index, index), {0});
    return;
  }
  endpoint.sleep(10ms);
  std::vector<std::size_t> seen(static_cast<std::size_t>(endpoint.size()));
  for (std::size_t left = each * (seen.size() - 1); left > 0; --left) {
    std::vector<std::byte> heard(each);
    const Status status = endpoint.recv(heard, {any_source});
    heard.resize(status.bytes);
    const std::size_t index = seen[static_cast<std::size_t>(status.source)]++;
    REQUIRE(heard == payload(index, index));
  }
}

/// More large messages at once than a rank has shared copies, with unshared ones among them.
struct Stream {
  explicit Stream(Rank sender) {
    for (std::size_t index = 0; index < 3 * std::size_t{SharedCopy::most_under_way}; ++index) {
      const std::size_t bytes = index == 6 ? 20'000 : index == 9 ? 700'001 : 65'536 + index;
      sent.push_back(payload(bytes, index + 100 * static_cast<std::size_t>(sender)));
      heard.emplace_back(bytes);
    }
  }
  void send(Endpoint& endpoint, Rank to) {
    for (const auto& data : sent) requests.push_back(endpoint.isend(data, {to}));
  }
  /// Each is checked as soon as it is complete, so that an early completion shows.
  void receive(Endpoint& endpoint, Rank from) {
    for (auto& buffer : heard) requests.push_back(endpoint.irecv(buffer, {from}));
    for (std::size_t index = 0; index < heard.size(); ++index) {
      endpoint.wait(requests[index]);
      REQUIRE(heard[index].back() == sent[index].back() && heard[index] == sent[index]);
    }
  }
  void finish_sending(Endpoint& endpoint) {
    for (const Request request : requests) endpoint.wait(request);
  }

  std::vector<std::vector<std::byte>> sent;
  std::vector<std::vector<std::byte>> heard;
  std::vector<Request> requests;
};

void stream_one_way_and_then_both(Endpoint& endpoint) {
  const Rank peer = 1 - endpoint.rank();
  for (const bool both_ways : {false, true}) {
    Stream out{endpoint.rank()};
    Stream in{peer};
    if (both_ways || endpoint.rank() == 0) out.send(endpoint, peer);
    if (both_ways || endpoint.rank() == 1) in.receive(endpoint, peer);
    out.finish_sending(endpoint);
  }
}

TEST(Nodes, EveryRankIsOnTheFirst) {
  expect_ok(3, {}, [](Endpoint& endpoint) {
    for (Rank rank = 0; rank < endpoint.size(); ++rank) REQUIRE(endpoint.node_of(rank) == 0);
  });
}

TEST(SharedMemory, CarriesEverySizeOnEveryPath) {
  for (const FastPath fast_path : {FastPath::off, FastPath::always}) {
    for (const Rendezvous rendezvous : {Rendezvous::get, Rendezvous::put})
      expect_ok(2, {.fast_path = fast_path, .rendezvous = rendezvous}, exchange_every_size);
  }
  expect_ok(3,
            {.fast_path = FastPath::always, .ring_slots = 3, .ring_layout = RingLayout::staggered},
            exchange_every_size);
}

TEST(SharedMemory, StreamsOfLargeMessagesArriveWhole) {
  for (const FastPath fast_path : {FastPath::off, FastPath::always}) {
    for (const WaitMode wait : {WaitMode::spin, WaitMode::sleep, WaitMode::block})
      expect_ok(2, {.fast_path = fast_path, .wait = wait}, stream_one_way_and_then_both);
  }
  expect_ok(2, {.rendezvous = Rendezvous::put}, stream_one_way_and_then_both);
  expect_ok(2, {.receive_queue_entries = 2}, stream_one_way_and_then_both);
}

TEST(SharedMemory, AReadNeedsNoHelpThoughMoreLiesInARingThatNobodyPolls) {
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(page, MAP_FAILED);
  enum class Step : std::uint8_t { begun, sent, received };
  auto& step = *new (page) std::atomic<Step>;
  for (const WaitMode wait : {WaitMode::spin, WaitMode::block}) {
    step = Step::begun;
    const EngineConfig config{.polling = "targeted", .fast_path = FastPath::always, .wait = wait};
    expect_ok(2, config, [&](Endpoint& endpoint) {
      // Sleeping does not poll.
      const auto sleep_until = [&](Step awaited) {
        for (int naps = 0; step != awaited; ++naps) {
          REQUIRE(naps < 20'000);
          endpoint.sleep(1ms);
        }
      };
      const std::vector<std::byte> data = payload(65'536, 3);
      if (endpoint.rank() == 0) {
        const Request send = endpoint.isend(data, {1, 1});
        endpoint.send({}, {1, 2});
        step = Step::sent;
        sleep_until(Step::received);
        endpoint.wait(send);
        return;
      }
      std::vector<std::byte> heard(data.size());
      sleep_until(Step::sent);
      endpoint.recv(heard, {0, 1});
      REQUIRE(heard == data);
      step = Step::received;
      endpoint.recv({}, {0, 2});
    });
  }
  munmap(page, 1);
}

TEST(SharedMemory, CopiesThroughItsQueuesWhereProcessesMayNotReadEachOther) {
  setenv("POLLAB_SINGLE_COPY", "0", 1);
  expect_ok(2, {}, [](Endpoint& endpoint) {
    exchange_every_size(endpoint);
    REQUIRE(endpoint.counters().registration_failures > 0);
  });
  unsetenv("POLLAB_SINGLE_COPY");
}

TEST(SharedMemory, AFullQueueHoldsUpItsSendersAndThenWakesThem) {
  for (const WaitMode wait : {WaitMode::spin, WaitMode::block}) {
    for (const char* polling : {"full", "write-imm", "doorbell"}) {
      for (const ProgressThread thread : {ProgressThread::off, ProgressThread::interrupt}) {
        expect_ok(4,
                  {.polling = polling,
                   .ring_threshold = 20,
                   .ring_slots = 4,
                   .receive_queue_entries = 3,
                   .wait = wait,
                   .progress_thread = thread},
                  flood_rank_0);
      }
    }
  }
}

TEST(SharedMemory, ManyMoreRanksThanCoresFinish) {
  expect_ok(24, {.fast_path = FastPath::always}, flood_rank_0);
}

TEST(SharedMemory, IdleRingsAreProbedOrTheirDoorbellsAre) {
  for (const std::string polling : {"full", "doorbell"}) {
    expect_ok(1, {.polling = polling, .fast_path = FastPath::always, .idle_rings = 1001},
              [&](Endpoint& endpoint) {
                endpoint.progress();
                const Counters counters = endpoint.counters();
                REQUIRE((polling == "full" ? counters.empty_ring_probes
                                           : counters.doorbell_probes) == 1001);
              });
  }
}

TEST(SharedMemory, ARingMessageWakesABlockedRankThatHasUsedNoCore) {
  expect_ok(2, {.fast_path = FastPath::always, .wait = WaitMode::block}, [](Endpoint& endpoint) {
    if (endpoint.rank() == 1) {
      endpoint.recv({}, {0});
      endpoint.sleep(200ms);
      endpoint.send({}, {0});
      REQUIRE(endpoint.counters().ring_messages == 1);
      return;
    }
    endpoint.send({}, {1});
    endpoint.recv({}, {1});
    // A timer would show as further passes.
    REQUIRE(endpoint.counters().completion_polls < 10);
    REQUIRE(Picoseconds{endpoint.counters().cpu_busy_ps} < endpoint.now() / 2);
  });
}

TEST(SharedMemory, AThreadFinishesARendezvousWhileTheApplicationSleeps) {
  for (const ProgressThread thread : {ProgressThread::polling, ProgressThread::interrupt}) {
    expect_ok(2, {.progress_thread = thread}, [](Endpoint& endpoint) {
      if (endpoint.rank() == 1) return endpoint.send(payload(300'000, 5), {0});
      std::vector<std::byte> heard(300'000);
      const Request receive = endpoint.irecv(heard, {1});
      // Asking for a status does not poll.
      for (int naps = 0; !endpoint.status(receive); ++naps) {
        REQUIRE(naps < 20'000);
        endpoint.sleep(1ms);
      }
      endpoint.release(receive);
      REQUIRE(heard == payload(300'000, 5));
    });
  }
}

TEST(SharedMemory, ComputationWritesToTheWholeWorkingSet) {
  constexpr std::int64_t pages = 256;
  const auto faults = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
  };
  const auto bytes = static_cast<std::uint64_t>(pages * sysconf(_SC_PAGESIZE));
  const JobResult result = run_job({.ranks = 1, .working_set_bytes = bytes}, [&](Endpoint& rank) {
    // After a fork, the first write to each page faults.
    const pid_t child = fork();
    if (child == 0) _exit(0);
    waitpid(child, nullptr, 0);
    const std::int64_t before = faults();
    for (int tries = 0; tries < 1000 && faults() - before < pages; ++tries) rank.compute(1ms);
    REQUIRE(faults() - before >= pages);
    return std::string{};
  });
  EXPECT_EQ(result.status, JobStatus::ok) << result.diagnosis;
}

TEST(SharedMemory, TheTimeSplitAddsUp) {
  expect_ok(1, {}, [](Endpoint& endpoint) {
    const Picoseconds outer_start = endpoint.now();
    const Counters before = endpoint.counters();
    const Picoseconds inner_start = endpoint.now();
    endpoint.compute(20ms);
    endpoint.sleep(20ms);
    const Picoseconds inner = endpoint.now() - inner_start;
    const Counters spent = endpoint.counters() - before;
    const Picoseconds total{spent.polling_ps + spent.matching_ps + spent.copying_ps +
                            spent.posting_ps + spent.computing_ps + spent.sleeping_ps};
    REQUIRE(inner <= total && total <= endpoint.now() - outer_start);
    REQUIRE(Picoseconds{spent.computing_ps} > 19ms && Picoseconds{spent.sleeping_ps} > 15ms);
  });
}

}  // namespace
}  // namespace pollab::shm
