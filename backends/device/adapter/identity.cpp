#include "pollab/backends/device/adapter/identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "pollab/backends/device/channel/addresses.hpp"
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

void write_port_files(const AdapterSpec& spec, std::uint8_t port,
                      const std::filesystem::path& folder) {
  const Generation& generation =
      *std::ranges::find(generations, spec.lane_speed, &Generation::lane_speed);
  const bool is_up = port == port_count(spec);
  const char* lid = is_up && !spec.is_ethernet() ? "0x1" : "0x0";
  const std::initializer_list<std::pair<const char*, std::string>> entries{
      {"state", is_up ? "4: ACTIVE" : "1: DOWN"},
      {"phys_state", is_up ? "5: LinkUp" : "2: Polling"},
      {"link_layer", spec.is_ethernet() ? "Ethernet" : "InfiniBand"},
      {"rate", fmt::format("{} Gb/sec (4X {})", generation.signalling_gbps, generation.name)},
      {"lid", lid},
      {"lid_mask_count", "0"},
      {"sm_lid", lid},
      {"sm_sl", "0"},
      {"cap_mask", "0x00000000"}};
  for (const auto& [name, line] : entries) write_line(folder / name, line);

  for (std::uint32_t index = 0; const auto entry = gid_entry(spec, index); ++index) {
    const ibv_gid gid = entry->of(is_up ? spec.lid : 0);
    write_line(folder / "gids" / std::to_string(index),
               in_groups(be64toh(gid.global.subnet_prefix)) + ":" +
                   in_groups(be64toh(gid.global.interface_id)));
    if (!spec.is_ethernet()) continue;
    write_line(folder / "gid_attrs/types" / std::to_string(index),
               entry->type == IBV_GID_TYPE_ROCE_V2 ? "RoCE v2" : "IB/RoCE v1");
  }
  for (std::uint16_t index = 0; index < partition_count(spec); ++index) {
    write_line(folder / "pkeys" / std::to_string(index),
               fmt::format("{:#06x}", partition_at(spec, index)));
  }
}

void write_one_device(const AdapterSpec& spec, const char* name, const char* file,
                      const std::filesystem::path& root) {
  const std::string guid = in_groups(guid_of(spec.lid));
  const std::initializer_list<std::pair<const char*, std::string>> entries{
      {"node_type", "1: CA"},
      {"node_desc", "pollab's simulated adapter"},
      {"node_guid", guid},
      {"sys_image_guid", guid},
      {"fw_ver", spec.firmware.data()},
      {"hw_rev", "0x0"},
      {"hca_type", fmt::format("MT{}", spec.habits.part)},
      {"board_id", "pollab"},
      {"device/vendor", fmt::format("{:#x}", spec.habits.pci_vendor)},
      {"device/device", fmt::format("{:#x}", spec.habits.part)},
      {"device/numa_node", "-1"}};
  const std::filesystem::path folder = root / "sys/class/infiniband" / name;
  for (const auto& [entry, line] : entries) write_line(folder / entry, line);
  for (std::uint8_t port = 1; port <= port_count(spec); ++port)
    write_port_files(spec, port, folder / "ports" / std::to_string(port));

  write_line(root / "sys/class/infiniband_verbs" / file / "ibdev", name);
  // UCX passes over a device whose file is not a character device.
  std::filesystem::create_directories(root / "dev/infiniband");
  std::filesystem::create_symlink("/dev/null", root / "dev/infiniband" / file);
}

}  // namespace

AdapterSpec adapter_for(const Hardware& hardware, const Conditions& conditions) {
  constexpr std::uint32_t few_queue_pairs = 16;
  const Generation& generation = generation_nearest(hardware.link_bandwidth);
  Habits habits = conditions.habits;
  if (habits.part == 0) habits.part = generation.part;
  if (conditions.quirks.few_queue_pairs) habits.limits.queue_pairs = few_queue_pairs;
  return {.habits = habits,
          .quirks = conditions.quirks,
          .firmware = {"0.0.0-pollab"},
          .lane_speed = generation.lane_speed,
          .costs = costs_of(hardware),
          .interrupt_latency = hardware.interrupt_latency,
          .quick_inline_bytes = hardware.inline_limit,
          .packet_bytes = static_cast<std::uint32_t>(packet_bytes(EngineConfig{}))};
}

// All nodes share the files, which describe the first one's adapter.
void write_device_files(const AdapterSpec& spec, const std::filesystem::path& root) {
  AdapterSpec first = spec;
  first.lid = 1;
  write_one_device(first, spec.habits.name.data(), "uverbs0", root);
  if (spec.quirks.management_device)
    write_one_device(first, management_device_name, "uverbs1", root);
  write_line(root / "sys/class/infiniband_verbs/abi_version", "6");
  write_line(root / "sys/class/infiniband_mad/abi_version", "5");
}

}  // namespace pollab::device
