// Machines that the guest cannot imitate: InfiniBand, several adapters, and mlx5's table of GIDs.
#include <arpa/inet.h>
#include <gmock/gmock.h>

#include "pollab/backends/verbs/ports.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Gid make_gid(std::int32_t index, const char* address, bool roce_v2) {
  Gid gid{.index = index, .roce_v2 = roce_v2};
  inet_pton(AF_INET6, address, gid.bytes.data());
  return gid;
}

Port infiniband_port(std::string device, double rate_gbit_s) {
  return {.device = std::move(device),
          .lid = 7,
          .mtu_bytes = 4096,
          .rate_gbit_s = rate_gbit_s,
          .gids = {make_gid(0, "fe80::1", false)}};
}

Port roce_port(std::string device, double rate_gbit_s) {
  return {.device = std::move(device),
          .link_layer = LinkLayer::roce,
          .needs_gid = true,
          .mtu_bytes = 1024,
          .rate_gbit_s = rate_gbit_s,
          .gids = {make_gid(0, "fe80::2", false), make_gid(1, "fe80::2", true),
                   make_gid(2, "::ffff:192.0.2.1", false), make_gid(3, "::ffff:192.0.2.1", true)}};
}

auto refusal(const std::vector<Port>& ports, const VerbsConfig& config = {}) {
  return [=] { static_cast<void>(choose_port(ports, config)); };
}

TEST(PortChoice, TakesTheFastestActiveInfinibandPortAndAddressesItByLid) {
  Port down = infiniband_port("mlx5_3", 400);
  down.fault = "the port is down";
  const std::vector ports{roce_port("mlx5_0", 400), infiniband_port("mlx5_1", 100),
                          infiniband_port("mlx5_2", 200), down};
  EXPECT_EQ(describe(choose_port(ports, {})),
            "mlx5_2 port 1 (InfiniBand, 200 Gb/s, MTU 4096, LID 7)");
}

TEST(PortChoice, TakesTheRoutableGidOnRoce) {
  EXPECT_EQ(describe(choose_port({roce_port("mlx5_0", 25)}, {})),
            "mlx5_0 port 1 (RoCE, 25 Gb/s, MTU 1024), GID 3 (::ffff:192.0.2.1)");
}

TEST(PortChoice, PrefersAPortWithAnAddressToAFasterOneWithout) {
  Port unconfigured = roce_port("mlx5_0", 100);
  unconfigured.gids = {make_gid(1, "fe80::2", true), make_gid(3, "::ffff:169.254.0.1", true)};
  EXPECT_EQ(choose_port({unconfigured, roce_port("mlx5_1", 25)}, {}).port.device, "mlx5_1");
}

std::string choice_near_second(const std::vector<Port>& ports, const VerbsConfig& config = {}) {
  return choose_port(ports, config, {"mlx5_1"}).port.device;
}

TEST(PortChoice, TakesTheNearestOfEquals) {
  const std::vector ports{infiniband_port("mlx5_0", 200), infiniband_port("mlx5_1", 200)};
  EXPECT_EQ(describe_with_equals(choose_port(ports, {}, {"mlx5_1"})),
            "mlx5_1 port 1 (InfiniBand, 200 Gb/s, MTU 4096, LID 7) or, for a rank that is nearer "
            "to it, mlx5_0 port 1");
  EXPECT_EQ(choose_port(ports, {}).port.device, "mlx5_0");
  EXPECT_EQ(choice_near_second(ports, {.device = "mlx5_0"}), "mlx5_0");
  EXPECT_EQ(choice_near_second({roce_port("mlx5_0", 25), roce_port("mlx5_1", 25)}), "mlx5_1");
}

TEST(PortChoice, DoesNotTakeANearPortThatIsSlowerOrOnAnotherNetwork) {
  const Port infiniband = infiniband_port("mlx5_0", 200);
  Port other_manager = infiniband_port("mlx5_1", 200);
  other_manager.manager_lid = 9;
  Port other_prefix = infiniband_port("mlx5_1", 200);
  other_prefix.gids = {make_gid(0, "fec0::1", false)};
  for (const Port& port : {infiniband_port("mlx5_1", 100), other_manager, other_prefix})
    EXPECT_EQ(choice_near_second({infiniband, port}), "mlx5_0");

  Port other_rail = roce_port("mlx5_1", 25);
  other_rail.gids = {make_gid(3, "::ffff:198.51.100.1", true)};
  EXPECT_EQ(choice_near_second({roce_port("mlx5_0", 25), other_rail}), "mlx5_0");
}

TEST(PortChoice, PassesOverAPortWithoutALid) {
  Port forgotten = infiniband_port("mlx5_0", 400);
  forgotten.lid = 0;
  EXPECT_EQ(choose_port({forgotten, infiniband_port("mlx5_1", 100)}, {}).port.device, "mlx5_1");
  EXPECT_THAT(refusal({forgotten}), ThrowsMessage<InputError>(HasSubstr("it has no LID")));
}

TEST(Partition, IsRankZerosWhereverANodeListsIt) {
  const std::vector<std::uint16_t> keys{0x7fff, 0x8000, 0x8002, 0x0001, 0x8001};
  EXPECT_EQ(choose_partition(keys, {}, std::nullopt), 2);
  EXPECT_EQ(choose_partition(keys, {}, 0x8001), 4);
  EXPECT_EQ(choose_partition(keys, {}, 0xffff), 0);
  EXPECT_EQ(choose_partition(keys, {.pkey_index = 3}, 0x8001), 3);
}

TEST(Partition, ARefusalListsThePortsKeys) {
  const std::vector<std::uint16_t> keys{0x7fff, 0, 0x8002};
  const auto expect_refusal = [&](std::int32_t index, std::optional<std::uint16_t> first,
                                  const std::string& cause) {
    EXPECT_THAT([&] { static_cast<void>(choose_partition(keys, {.pkey_index = index}, first)); },
                ThrowsMessage<InputError>(
                    HasSubstr(cause + "; this port has 0x7fff at index 0, 0x8002 at index 2")));
  };
  expect_refusal(1, std::nullopt, "there is no partition key at index 1");
  expect_refusal(99, std::nullopt, "there is no partition key at index 99");
  expect_refusal(VerbsConfig::any_partition, 0x8001, "rank 0's partition 0x8001 is missing");
  expect_refusal(0, 0x8002, "rank 0's partition 0x8002 is missing at index 0");
}

TEST(PortChoice, SettingsOverrideIt) {
  Port second = infiniband_port("mlx4_0", 40);
  second.number = 2;
  const std::vector ports{infiniband_port("mlx5_0", 100), infiniband_port("mlx4_0", 40), second};
  const PortChoice choice = choose_port(ports, {.device = "mlx4_0", .port = 2, .gid_index = 0});
  EXPECT_EQ(describe(choice),
            "mlx4_0 port 2 (InfiniBand, 40 Gb/s, MTU 4096, LID 7), GID 0 (fe80::1)");
}

TEST(PortChoice, ARefusalNamesTheCauseAndTheAlternatives) {
  const Port port = roce_port("mlx5_0", 25);
  EXPECT_THAT(refusal({}), ThrowsMessage<InputError>(HasSubstr("no RDMA device")));
  EXPECT_THAT(refusal({port}, {.device = "mlx5_9"}),
              ThrowsMessage<InputError>(HasSubstr("choose among mlx5_0 port 1")));
  EXPECT_THAT(refusal({port}, {.gid_index = 9}),
              ThrowsMessage<InputError>(HasSubstr("set verbs.gid_index to one of 0, 1, 2, 3")));
}

}  // namespace
}  // namespace pollab::verbs
