// Seats, placements and what ranks hand each other.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <random>
#include <thread>

#include "pollab/backends/shm/run.hpp"
#include "pollab/launch/coordinating/seats.hpp"
#include "pollab/launch/events.hpp"
#include "pollab/launch/exchanges.hpp"
#include "pollab/launch/handover.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::launch {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// Two sockets of two cores of two threads. As on many servers, numbers alternate between sockets.
Topologies server(std::vector<Topology::Adapter> adapters = {}) {
  return {
      {"a",
       {{{0, 0, 0}, {4, 0, 0}, {2, 1, 0}, {6, 1, 0}, {1, 2, 1}, {5, 2, 1}, {3, 3, 1}, {7, 3, 1}},
        std::move(adapters)}}};
}

std::vector<Hello> unbound(std::size_t ranks) {
  return {ranks, Hello{"a", {0, 1, 2, 3, 4, 5, 6, 7}}};
}

TEST(Seats, AFewRanksGetCoresOfOneSocket) {
  const std::vector<Seat> seats = assign_seats(unbound(2), false, server());
  EXPECT_THAT(seats[0].share, ElementsAre(0, 4));
  EXPECT_THAT(seats[1].share, ElementsAre(2, 6));
  EXPECT_EQ(seats[1].cpu, 2);
  EXPECT_FALSE(seats[0].cores_are_shared);
}

TEST(Seats, WhereCoresAreShortAProgressThreadJoinsItsOwnRank) {
  for (const Seat& seat : assign_seats(unbound(4), true, server())) {
    EXPECT_EQ(seat.progress_cpu, seat.cpu + 4);
    EXPECT_THAT(seat.share, ElementsAre(seat.cpu));
    EXPECT_TRUE(seat.cores_are_shared);
  }
  EXPECT_TRUE(assign_seats(unbound(5), true, server())[0].crowded);
}

TEST(Seats, ALaunchersBindingIsKept) {
  const std::vector<Seat> wide = assign_seats({{"a", {0, 2, 3}}, {"a", {5}}}, false, server());
  EXPECT_THAT(wide[0].share, UnorderedElementsAre(0, 2, 3));
  EXPECT_THAT(wide[1].share, ElementsAre(5));
  EXPECT_EQ(assign_seats({{"a", {0, 2}}, {"a", {0}}}, false, server())[0].cpu, 2);
  EXPECT_TRUE(assign_seats({{"a", {0}}, {"a", {4}}}, false, server())[0].cores_are_shared);
}

TEST(Seats, EachRankLearnsItsNearestAdapters) {
  const std::vector<Seat> seats = assign_seats(
      unbound(4), false, server({{"mlx5_0", {0, 4}}, {"mlx5_1", {1, 5}}, {"mlx5_2", {3, 7}}}));
  EXPECT_THAT(seats[1].locality.near_adapters, ElementsAre("mlx5_0"));
  EXPECT_THAT(seats[2].locality.near_adapters, ElementsAre("mlx5_1"));
  const Locality told = Welcome::from(Welcome{seats[3]}.message()).seat.locality;
  EXPECT_EQ(told.socket, 1);
  EXPECT_THAT(told.near_adapters, ElementsAre("mlx5_2"));
}

TEST(Seats, HwlocFindsTheSocketWithTheAdapter) {
  ASSERT_THAT(Topology::describe_this_machine(), testing::HasSubstr("by hwloc"));
  setenv("HWLOC_XMLFILE", "tests/launch/two_sockets.xml", 1);
  const Topology topology = Topology::from(Topology::of_this_machine().message());
  unsetenv("HWLOC_XMLFILE");
  const std::vector<Seat> seats =
      assign_seats({{"a", {0, 1}}, {"a", {0, 1}}}, false, {{"a", topology}});
  EXPECT_EQ(seats[0].cpu, 1);
  EXPECT_THAT(seats[0].locality.near_adapters, ElementsAre("mlx5_1"));
  EXPECT_EQ(seats[1].locality.socket, 0);
  EXPECT_THAT(seats[1].locality.near_adapters, IsEmpty());
}

TEST(Placement, NetworkNamespacesDivideANode) {
  Placement placement{{0, 0, 0, 1}};
  EXPECT_FALSE(separate_unreachable(placement, unbound(4)));
  EXPECT_TRUE(separate_unreachable(
      placement, {{.network = 5}, {.network = 6}, {.network = 5}, {.network = 5}}));
  EXPECT_THAT(placement.node_of, ElementsAre(0, 1, 0, 2));
}

TEST(Placement, BlocksAndCyclesTakeAFewBytes) {
  for (const Rank together : {1, 4, 48}) {
    Placement dealt;
    for (Rank rank = 0; rank < 4099; ++rank) dealt.node_of.push_back(rank / together % 100);
    EXPECT_LE(dealt.encode().size(), 48U);
    EXPECT_EQ(Placement::decode(dealt.encode()).node_of, dealt.node_of);
  }
}

TEST(Placement, AnyOtherSurvivesItsEncoding) {
  std::mt19937 random{1};
  for (int trial = 0; trial < 200; ++trial) {
    Placement placement{std::vector<std::int32_t>(random() % 30)};
    for (std::int32_t& node : placement.node_of) node = static_cast<std::int32_t>(random() % 3);
    EXPECT_EQ(Placement::decode(placement.encode()).node_of, placement.node_of);
  }
}

TEST(Records, GoOnlyToThoseWhoAskEvenBeforeTheyArePublished) {
  using Kind = ControlMessage::Kind;
  std::vector<std::string> told;
  Exchanges exchanges{1000, [&](Rank to, const ControlMessage& message) {
                        told.push_back(std::to_string(to) + message.parts.at(1));
                      }};
  for (auto [rank, message] :
       std::vector<std::pair<Rank, ControlMessage>>{{3, {Kind::look_up, 7, {"port"}}},
                                                    {7, {Kind::publish, 0, {"other", "x"}}},
                                                    {8, {Kind::publish, 0, {"port", "y"}}},
                                                    {7, {Kind::publish, 0, {"port", "z"}}},
                                                    {4, {Kind::look_up, 8, {"port"}}}})
    exchanges.hear(rank, message);
  EXPECT_THAT(told, ElementsAre("3z", "4y"));
}

TEST(Records, CanBeLookedUpByTwoThreadsAtOnce) {
  std::array<Rank, 2> sums{};
  const auto factory = [&](Bootstrap& bootstrap) {
    bootstrap.publish_value("square", bootstrap.rank() * bootstrap.rank());
    const auto add_up = [&](Rank& sum) {
      for (Rank peer = 0; peer < 3; ++peer) sum += bootstrap.look_up_value<Rank>(peer, "square");
    };
    std::thread other{[&] { add_up(sums[0]); }};
    add_up(sums[1]);
    other.join();
    return shm::open_endpoint(bootstrap, {});
  };
  const JobResult result = run_job({.ranks = 3}, Nodes::one, factory, [&](Endpoint&) {
    return std::to_string(sums[0]) + std::to_string(sums[1]);
  });
  EXPECT_THAT(result.reports, ElementsAre("55", "55", "55"));
}

TEST(Handover, GivesNothingWithoutTheSecret) {
  const Descriptor file{memfd_create("test", 0)};
  ASSERT_EQ(ftruncate(file.number(), 77), 0);
  const Handover handover;
  const LocalSocket stranger;
  ASSERT_TRUE(stranger.connect(handover.ticket().giver));
  const decltype(Handover::Ticket::secret) guess{};
  send(stranger.descriptor().number(), guess.data(), guess.size(), 0);

  std::thread giver{[&] { handover.give(file, 1); }};
  const Descriptor taken = Handover::take(handover.ticket());
  giver.join();
  EXPECT_EQ(lseek(taken.number(), 0, SEEK_END), 77);
  EXPECT_FALSE(stranger.descriptor().await_input({}));
}

TEST(Events, AKnockWakesAThreadThatWatchesADescriptor) {
  Vitals vitals;
  Events events{vitals, false};
  WakeWords words;
  events.share(words);
  const LocalSocket::Name door = events.open_door();
  const LocalSocket silent;
  events.watch(silent.descriptor().number(), [] {});
  std::thread sleeper{[&] { events.wait(events.arm(), never); }};
  while (!words.watching) std::this_thread::yield();
  if (words.raise(false, true)) Knocker{}.knock(door);
  sleeper.join();
  EXPECT_EQ(events.interrupts(), 1U);
}

}  // namespace
}  // namespace pollab::launch
