// The simulated cluster's settings: the "platform." keys. `declare_settings` explains each.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pollab/engine/types.hpp"
#include "pollab/job/queue_config.hpp"
#include "pollab/simmodels/probe_curve.hpp"

namespace pollab {

class SettingList;

/// Between two cores of a node.
enum class Distance : std::uint8_t { same_cache, other_cache, other_socket };

/// What a profile gives. Each member is the key of the same name. Bandwidths are in GB/s. Where a
/// profile may leave a member out, its initial value changes nothing on `sim`.
struct Hardware {
  // The node.
  Rank sockets_per_node = 1;
  Rank cores_per_cache = 0;
  Rank adapters_per_node = 1;
  double memory_bandwidth = 0;

  // A whole MPI library, beyond the engine.
  Picoseconds library_cost{};
  Picoseconds match_entry_cost{};
  Picoseconds peer_change_cost{};

  // The processor.
  Picoseconds request_cost{};
  Picoseconds match_cost{};
  Picoseconds packet_cost{};
  Picoseconds bookkeeping_cost{};
  Picoseconds block_cost{};
  Picoseconds basic_block_cost{500};
  double copy_bandwidth = 1;
  double reduce_bandwidth = 1;

  // Polling.
  Picoseconds pass_cost{};
  ProbeCurve aligned_probe_curve;
  ProbeCurve staggered_probe_curve;
  ProbeCurve doorbell_probe_curve;
  double probe_scale = 1;
  Picoseconds completion_poll_cost{};
  Picoseconds completion_cost{};

  // Cold caches. The curves are by the KiB that computation has touched.
  double touch_bandwidth = 3;
  ProbeCurve cold_call_curve;
  ProbeCurve cold_probe_curve;

  // The adapter.
  Picoseconds post_cost{};
  Picoseconds buffer_cost{};
  Picoseconds pcie_latency{};
  double pcie_bandwidth = 1;
  std::uint32_t inline_limit = 0;
  Picoseconds fetch_latency{};
  Picoseconds receive_latency{};
  Picoseconds immediate_latency{};
  Picoseconds far_adapter_latency{};
  Picoseconds connection_cost{};
  double checksum_bandwidth = 1e5;
  Picoseconds transfer_latency{};
  Picoseconds transfer_gap{};
  Picoseconds message_gap{};
  std::uint32_t chunk_bytes = 4096;
  Picoseconds retry_delay{};
  Picoseconds registration_cost{};
  double registration_bandwidth = 1;
  std::uint32_t queue_pair_bytes = 0;
  std::uint32_t queue_pair_cache = 0;
  Picoseconds queue_pair_miss_latency{};

  // The wires.
  Picoseconds link_latency{};
  Picoseconds switch_latency{};
  double link_bandwidth = 1;

  // Shared memory, between the ranks of a node.
  Picoseconds shm_latency{};
  Picoseconds shm_post_cost{};
  Picoseconds shm_poll_cost{};
  Picoseconds shm_fetch_cost{};
  Picoseconds shm_transfer_cost{};
  Picoseconds shm_doorbell_cost{};
  double shm_bandwidth = 1;
  double shm_transfer_slowdown = 1;
  Picoseconds cross_cache_latency{};
  Picoseconds cross_socket_latency{};
  double cross_cache_slowdown = 1;
  double cross_socket_slowdown = 1;

  // The operating system.
  Picoseconds system_call_cost{};
  Picoseconds interrupt_latency{};
  Picoseconds wakeup_cost{};
  Picoseconds context_switch_cost{};
  Picoseconds time_slice{};
  Picoseconds lock_cost{};

  [[nodiscard]] Picoseconds shm_latency_at(Distance distance) const {
    if (distance == Distance::same_cache) return shm_latency;
    return shm_latency +
           (distance == Distance::other_cache ? cross_cache_latency : cross_socket_latency);
  }
};

/// The default profile's values.
[[nodiscard]] const Hardware& default_hardware();

enum class NetworkModel : std::uint8_t { packet, flow };
/// Over nodes, and then over a node's sockets.
enum class RankPlacement : std::uint8_t { block, cyclic, block_cyclic, cyclic_block };

struct PlatformConfig {
  /// Only a name: `apply_profile` (profile.hpp) is what fills `hardware`.
  std::string profile = "edr";
  Hardware hardware = default_hardware();

  /// "switch", "fat-tree", "dragonfly", or the path of a SimGrid platform file.
  std::string topology = "fat-tree";
  std::uint32_t switch_ports = 36;
  double oversubscription = 1;
  NetworkModel network = NetworkModel::packet;
  std::uint32_t send_queue_entries = 256;
  /// Not "platform." keys: the backend's entry fills it.
  QueueConfig queues;

  RankPlacement placement = RankPlacement::block;
  /// Zero means one for each rank and thread.
  std::uint32_t cores_per_node = 0;
  Picoseconds noise_period = std::chrono::milliseconds{1};
  Picoseconds noise_duration{0};

  /// What a node can hold. Zero means no limit. The simulator itself does not enforce them.
  std::uint64_t max_queue_pairs = 0;
  std::uint64_t node_memory = 0;

  bool literal_polling = false;
  double compute_scale = 1;
  std::uint64_t literal_tests = 25'000'000;
  std::uint64_t stack_bytes = std::uint64_t{1} << 20;

  /// Not a key: the command line's `--trace` options fill it.
  struct Trace {
    std::string path;         ///< Empty for no trace.
    std::vector<Rank> ranks;  ///< Empty for every rank.
    std::uint64_t limit_bytes = std::uint64_t{64} << 20;
  } trace;
  /// Not a key: `--explain` sets it.
  bool records_critical_path = false;

  [[nodiscard]] bool topology_is_file() const {
    return topology != "switch" && topology != "fat-tree" && topology != "dragonfly";
  }
};

/// Declares every "platform." key but ranks_per_node.
void declare_settings(SettingList& list, PlatformConfig& config);
/// Declares only those that a profile gives.
void declare_settings(SettingList& list, Hardware& hardware);

}  // namespace pollab
