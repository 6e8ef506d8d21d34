#include <gmock/gmock.h>

#include <set>

#include "backends/device/adapter/bench.hpp"
#include "pollab/backends/device/adapter/timers.hpp"

namespace pollab::device {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

double nanoseconds(Picoseconds time) {
  return std::chrono::duration<double, std::nano>{time}.count();
}

/// Across one switch.
Picoseconds wire(const Hardware& hardware) {
  return 2 * hardware.link_latency + hardware.switch_latency;
}

Picoseconds write_latency(Rank ranks_per_node, std::uint64_t seed) {
  Bench bench{ranks_per_node, seed};
  bench.post(1us, bench.posting(IBV_WR_RDMA_WRITE));
  bench.run_until(1ms);
  return bench.landed<Write>(1).at(0).due - 1us;
}

TEST(DeviceTiming, AWriteCrossesTwoAdaptersAndTheWire) {
  const Hardware& hardware = default_hardware();
  EXPECT_NEAR(nanoseconds(write_latency(1, 1)),
              nanoseconds(2 * hardware.pcie_latency + wire(hardware)), 20);
}

TEST(DeviceTiming, AWriteWithinANodeLoopsBackThroughTheAdapter) {
  EXPECT_NEAR(nanoseconds(write_latency(2, 1)), nanoseconds(2 * default_hardware().pcie_latency),
              20);
}

TEST(DeviceTiming, TheSeedMovesAPacketALittle) {
  std::set<Picoseconds> latencies;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) latencies.insert(write_latency(1, seed));
  EXPECT_EQ(latencies.size(), 8U);
  EXPECT_LT(nanoseconds(*latencies.rbegin()), 1.025 * nanoseconds(*latencies.begin()));
  EXPECT_EQ(write_latency(1, 3), write_latency(1, 3));
}

TEST(DeviceTiming, AReadIsAskedOfTheTargetAndItsDataComesBack) {
  Bench bench;
  const Hardware& hardware = bench.platform.hardware;
  bench.post(0us, bench.posting(IBV_WR_RDMA_READ));
  bench.run_until(500ns);
  const auto question = bench.landed<Question>(1).at(0);
  EXPECT_GE(question.due, 283ns + bench.adapters.lookahead());
  bench.tell(1, question.due, Answer{question.body.ticket}, 8);
  bench.run_until(1ms);

  const auto outcome = bench.landed<Outcome>(0).at(0);
  EXPECT_EQ(outcome.data_bytes, 8U);
  EXPECT_NEAR(nanoseconds(outcome.due),
              nanoseconds(3 * hardware.pcie_latency + 2 * wire(hardware) + hardware.fetch_latency),
              25);
}

TEST(DeviceTimers, FollowInfiniBandsCodes) {
  EXPECT_EQ(not_ready_pause(1), 10us);
  EXPECT_EQ(not_ready_pause(12), 640us);
  EXPECT_EQ(not_ready_pause(31), 491520us);
  EXPECT_EQ(not_ready_pause(0), 655360us);
  EXPECT_EQ(answer_timeout(14), 67108864ns);
}

TEST(DeviceDelivery, AnUnsignalledRequestDoesNotWakeItsSender) {
  Bench bench;
  Posting posting = bench.posting(IBV_WR_RDMA_WRITE);
  posting.is_signalled = false;
  bench.post(0us, posting);
  bench.run_until(1ms);
  EXPECT_THAT(bench.wakes, testing::ElementsAre(0, 1));
}

TEST(DeviceDelivery, AShortWriteDoesNotOvertakeALongSend) {
  Bench bench;
  bench.post_receives(0us, 1, 100'000);
  bench.post(0us, bench.posting(IBV_WR_SEND, 100'000));
  bench.post(0us, bench.posting(IBV_WR_RDMA_WRITE));
  bench.run_until(1ms);
  EXPECT_GE(bench.landed<Write>(1).at(0).due, bench.landed<Arrival>(1).at(0).due);
}

TEST(DeviceDelivery, AReceiveCountsOnlyFromItsDate) {
  Bench bench;
  bench.post_receives(25us, 1);
  bench.post(0us, bench.posting(IBV_WR_SEND));
  bench.post(0us, bench.posting(IBV_WR_RDMA_WRITE));
  bench.run_until(20us);
  EXPECT_THAT(bench.adapters.describe_stuck(0), HasSubstr("rank 1, which has no receive posted"));
  EXPECT_TRUE(bench.landed<Write>(1).empty());

  bench.run_until(1ms);
  EXPECT_EQ(bench.adapters.traffic(0).packets.receiver_not_ready, 3U);
  EXPECT_GT(bench.landed<Arrival>(1).at(0).due, 30us);
  EXPECT_EQ(bench.landed<Outcome>(0).size(), 2U);
  EXPECT_EQ(bench.adapters.describe_stuck(0), "");
}

TEST(DeviceDelivery, ASenderGivesUpOnAReceiverThatIsNeverReady) {
  Bench bench;
  PairSettings impatient = bench.settings(0);
  impatient.not_ready_retries = 2;
  bench.tell(0, 0us, impatient);
  bench.post(0us, bench.posting(IBV_WR_SEND));
  bench.post(0us, bench.posting(IBV_WR_RDMA_WRITE));
  bench.run_until(1ms);
  ASSERT_EQ(bench.landed<Outcome>(0).size(), 1U);
  EXPECT_EQ(bench.landed<Outcome>(0)[0].body.status, IBV_WC_RNR_RETRY_EXC_ERR);
  EXPECT_EQ(bench.adapters.traffic(0).packets.receiver_not_ready, 2U);
  EXPECT_TRUE(bench.landed<Write>(1).empty());
}

TEST(DeviceDelivery, ARetryFindsAQueuePairThatWasConnectedLate) {
  Bench bench;
  PairSettings unready = bench.settings(1);
  unready.state = IBV_QPS_INIT;
  bench.tell(1, 0us, unready);
  bench.tell(1, 5us, bench.settings(1));
  bench.post(0us, bench.posting(IBV_WR_RDMA_WRITE));
  bench.run_until(1ms);
  EXPECT_GT(bench.landed<Write>(1).at(0).due, answer_timeout(1));
  EXPECT_EQ(bench.adapters.traffic(0).packets.transport_retries, 1U);
}

TEST(DeviceDelivery, ARequestForNobodyFailsWhenItsRetriesRunOut) {
  Bench bench;
  Posting astray = bench.posting(IBV_WR_RDMA_WRITE);
  astray.destination.lid = 999;
  bench.post(0us, astray);
  bench.run_until(1ms);
  const auto outcome = bench.landed<Outcome>(0).at(0);
  EXPECT_EQ(outcome.body.status, IBV_WC_RETRY_EXC_ERR);
  EXPECT_GT(outcome.due, 3 * answer_timeout(1));
}

TEST(DeviceDelivery, AReadOfARankThatEndsMeanwhileFails) {
  Bench bench;
  bench.post(0us, bench.posting(IBV_WR_RDMA_READ));
  bench.run_until(500ns);
  bench.adapters.close(1);
  bench.run_until(1ms);
  EXPECT_EQ(bench.landed<Outcome>(0).at(0).body.status, IBV_WC_RETRY_EXC_ERR);
}

TEST(DeviceDelivery, AWritePastTheEndOfARegionBreaksBothQueuePairs) {
  Bench bench;
  Posting stray = bench.posting(IBV_WR_RDMA_WRITE);
  stray.access.range.address += Bench::region_bytes - 7;
  bench.post(0us, stray);
  bench.post(0us, bench.posting(IBV_WR_RDMA_WRITE));
  bench.run_until(1ms);
  EXPECT_EQ(bench.landed<Outcome>(0).at(0).body.status, IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(bench.landed<Breakage>(1).at(0).body.event, IBV_EVENT_QP_ACCESS_ERR);
  EXPECT_TRUE(bench.landed<Write>(1).empty());
}

TEST(DeviceDelivery, ADatagramThatFindsNoReceiveIsDroppedInSilence) {
  Bench bench;
  for (const Rank rank : {0, 1}) {
    PairSettings settings = bench.settings(rank);
    settings.is_datagram = true;
    bench.tell(rank, 0us, settings);
  }
  bench.post_receives(0us, 1);
  for (int count = 0; count < 2; ++count) bench.post(0us, bench.posting(IBV_WR_SEND));
  bench.run_until(1ms);
  EXPECT_EQ(bench.landed<Arrival>(1).size(), 1U);
  EXPECT_EQ(bench.landed<Outcome>(0).at(1).body.status, IBV_WC_SUCCESS);
  EXPECT_EQ(bench.adapters.traffic(0).packets.dropped_datagrams, 1U);
}

TEST(DeviceTraffic, KeepsTheMostMemoryThatWasPinned) {
  Bench bench;
  bench.tell(0, 0us, Region{.key = Bench::key, .bytes = Bench::region_bytes});
  const Footprint footprint = bench.adapters.traffic(0).footprint;
  EXPECT_EQ(footprint.queue_pairs, 1U);
  EXPECT_EQ(footprint.pinned_bytes, Bench::region_bytes + bench.platform.hardware.queue_pair_bytes);
}

}  // namespace
}  // namespace pollab::device
