#include "pollab/backends/device/adapter/identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "pollab/engine/config.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/job/buffer_memory.hpp"
#include "pollab/simmodels/cluster/rate.hpp"

namespace pollab::device {
namespace {

struct Generation {
  const char* name;
  std::uint8_t lane_speed;
  int signalling_gbps;  ///< Of four lanes.
  double data_gbps;
  std::uint32_t part;
};

// Libraries choose their defaults by these, so the parts are ones that they know: ConnectX-4 and 6.
constexpr std::array<Generation, 7> generations{{{"SDR", 1, 10, 8, 4115},
                                                 {"DDR", 2, 20, 16, 4115},
                                                 {"QDR", 4, 40, 32, 4115},
                                                 {"FDR", 16, 56, 54, 4115},
                                                 {"EDR", 32, 100, 100, 4115},
                                                 {"HDR", 64, 200, 200, 4123},
                                                 {"NDR", 128, 400, 400, 4123}}};

const Generation& generation_nearest(double gigabytes_per_second) {
  return *std::ranges::min_element(generations, {}, [&](const Generation& one) {
    return std::abs(std::log(one.data_gbps / (8 * gigabytes_per_second)));
  });
}

VerbsCosts costs_of(const Hardware& hardware) {
  // Each end makes a queue pair and takes it through three states, one end after the other.
  constexpr int commands_per_connection = 8;
  return {
      .post_send = hardware.post_cost,
      .send_buffer = hardware.buffer_cost,
      .peer_change = hardware.peer_change_cost,
      .post_receive = hardware.bookkeeping_cost,
      .poll = hardware.completion_poll_cost,
      .completion = hardware.completion_cost,
      .command = hardware.connection_cost / commands_per_connection,
      .registration = hardware.registration_cost,
      .registration_ps_per_byte =
          sim::Rate::gigabytes_per_second(hardware.registration_bandwidth).picoseconds_per_byte};
}

/// As "fe80:0000:0000:0000".
std::string in_groups(std::uint64_t value) {
  return fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", value >> 48, value >> 32 & 0xffff,
                     value >> 16 & 0xffff, value & 0xffff);
}

void write_line(const std::filesystem::path& path, const std::string& line) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file{path};
  if (!(file << line << '\n' << std::flush)) throw RunError("cannot write " + path.string());
}

}  // namespace

AdapterSpec adapter_for(const Hardware& hardware) {
  constexpr std::uint32_t mellanox = 0x2c9;
  const Generation& generation = generation_nearest(hardware.link_bandwidth);
  return {.name = {"mlx5_0"},
          .firmware = {"0.0.0-pollab"},
          .vendor = mellanox,
          .part = generation.part,
          .lane_speed = generation.lane_speed,
          .costs = costs_of(hardware),
          .interrupt_latency = hardware.interrupt_latency,
          .quick_inline_bytes = hardware.inline_limit,
          .packet_bytes = static_cast<std::uint32_t>(packet_bytes(EngineConfig{}))};
}

void write_device_files(const AdapterSpec& spec, const std::filesystem::path& root) {
  const Generation& generation =
      *std::ranges::find(generations, spec.lane_speed, &Generation::lane_speed);
  const std::string guid = in_groups(guid_of(1));
  const std::initializer_list<std::pair<const char*, std::string>> entries{
      {"node_type", "1: CA"},
      {"node_desc", "pollab's simulated adapter"},
      {"node_guid", guid},
      {"sys_image_guid", guid},
      {"fw_ver", spec.firmware.data()},
      {"hw_rev", "0x0"},
      {"hca_type", fmt::format("MT{}", spec.part)},
      {"board_id", "pollab"},
      {"device/vendor", "0x15b3"},
      {"device/device", fmt::format("{:#x}", spec.part)},
      {"device/numa_node", "-1"},
      {"ports/1/state", "4: ACTIVE"},
      {"ports/1/phys_state", "5: LinkUp"},
      {"ports/1/link_layer", "InfiniBand"},
      {"ports/1/rate",
       fmt::format("{} Gb/sec (4X {})", generation.signalling_gbps, generation.name)},
      {"ports/1/lid", "0x1"},
      {"ports/1/lid_mask_count", "0"},
      {"ports/1/sm_lid", "0x1"},
      {"ports/1/sm_sl", "0"},
      {"ports/1/cap_mask", "0x00000000"},
      {"ports/1/gids/0", in_groups(subnet_prefix) + ":" + guid},
      {"ports/1/pkeys/0", "0xffff"}};

  const std::filesystem::path classes = root / "sys/class";
  for (const auto& [name, line] : entries)
    write_line(classes / "infiniband" / spec.name.data() / name, line);
  write_line(classes / "infiniband_verbs/abi_version", "6");
  write_line(classes / "infiniband_verbs/uverbs0/ibdev", spec.name.data());
  write_line(classes / "infiniband_mad/abi_version", "5");
  // UCX passes over a device whose file is not a character device.
  std::filesystem::create_directories(root / "dev/infiniband");
  std::filesystem::create_symlink("/dev/null", root / "dev/infiniband/uverbs0");
}

}  // namespace pollab::device
