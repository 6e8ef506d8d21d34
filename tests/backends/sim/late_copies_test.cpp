// A long message's bytes are copied late, and no correct program can tell.
#include <algorithm>

#include "backends/sim/test_job.hpp"
#include "pollab/engine/collectives/task.hpp"

namespace pollab::sim {
namespace {

using Buffer = std::vector<std::byte>;

constexpr std::size_t long_bytes = 40'000;
constexpr Tag go_on_tag = 1;
constexpr std::byte sent_byte{7};
constexpr std::byte later_byte{9};

double wrong_bytes(const Buffer& received) {
  return static_cast<double>(received.size()) -
         static_cast<double>(std::ranges::count(received, sent_byte));
}

void expect_right_bytes(const std::function<double(Endpoint&)>& program) {
  for (const char* protocol : {"get", "put"}) {
    for (const char* per_node : {"1", "2"}) {
      for (const char* thread : {"off", "polling"}) {
        const TestJob job(2, {{"engine.rendezvous", protocol},
                              {"ranks_per_node", per_node},
                              {"engine.progress_thread", thread}});
        EXPECT_EQ(job.measure(program), (std::vector<double>{0, 0}))
            << protocol << ", " << per_node << " on a node, thread " << thread;
      }
    }
  }
}

/// Its wait goes on after the transfers, until the other rank says so.
void wait_for_these_and_word(Endpoint& rank, std::vector<Request> requests) {
  requests.push_back(rank.irecv({}, {1 - rank.rank(), go_on_tag}));
  rank.wait_all(requests);
}

TEST(LateCopies, ASenderMayOverwriteItsBuffersWhileTheReceiverStillWaits) {
  // More than are ever put off.
  constexpr std::size_t messages = 20;
  expect_right_bytes([](Endpoint& rank) {
    const bool sends = rank.rank() == 0;
    Buffer data(messages * long_bytes, sends ? sent_byte : std::byte{0});
    std::vector<Request> requests;
    for (std::size_t message = 0; message < messages; ++message) {
      const Bytes part = Bytes{data}.subspan(message * long_bytes, long_bytes);
      requests.push_back(sends ? rank.isend(part, {1}) : rank.irecv(part, {0}));
    }
    if (!sends) {
      wait_for_these_and_word(rank, requests);
      return wrong_bytes(data);
    }
    rank.wait_all(requests);
    std::ranges::fill(data, later_byte);
    rank.send({}, {1, go_on_tag});
    return 0.0;
  });
}

TEST(LateCopies, AReceiverHasItsBytesWhileTheSenderStillWaits) {
  expect_right_bytes([](Endpoint& rank) {
    if (rank.rank() == 0) {
      const Buffer data(long_bytes, sent_byte);
      wait_for_these_and_word(rank, {rank.isend(data, {1})});
      return 0.0;
    }
    Buffer data(long_bytes);
    const Request receive = rank.irecv(data, {0});
    rank.wait_any({&receive, 1});
    const double wrong = wrong_bytes(data);
    rank.send({}, {0, go_on_tag});
    return wrong;
  });
}

TEST(LateCopies, ARankThatOnlyTestsIsDoneWithItsBufferWhileTheOtherStillWaits) {
  for (const Rank tester : {0, 1}) {
    expect_right_bytes([tester](Endpoint& rank) {
      const bool sends = rank.rank() == 0;
      Buffer data(long_bytes, sends ? sent_byte : std::byte{0});
      const Request request = sends ? rank.isend(data, {1}) : rank.irecv(data, {0});
      if (rank.rank() != tester) {
        wait_for_these_and_word(rank, {request});
        return wrong_bytes(data);
      }
      while (!rank.status(request)) {
        rank.sleep(std::chrono::microseconds{20});
        rank.progress({&request, 1});
      }
      const double wrong = wrong_bytes(data);
      std::ranges::fill(data, later_byte);
      rank.send({}, {1 - tester, go_on_tag});
      return wrong;
    });
  }
}

collectives::Task receive_and_count(collectives::Team& team, double* wrong) {
  Buffer data(long_bytes);
  co_await team.irecv(data, 0);
  *wrong = wrong_bytes(data);
}

TEST(LateCopies, ACollectiveHasItsBytesInTheMiddleOfAWait) {
  expect_right_bytes([](Endpoint& rank) {
    if (rank.rank() == 0) {
      const Buffer data(long_bytes, sent_byte);
      wait_for_these_and_word(rank, {rank.isend(data, {1})});
      return 0.0;
    }
    double wrong = -1;
    collectives::run(rank, {.size = 2, .self = 1}, receive_and_count, &wrong);
    rank.send({}, {0, go_on_tag});
    return wrong;
  });
}

}  // namespace
}  // namespace pollab::sim
