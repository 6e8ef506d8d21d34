// The verbs backend's settings. This header needs no libibverbs.
#pragma once

#include <cstdint>
#include <string>

#include "pollab/job/queue_config.hpp"

namespace pollab {

struct VerbsConfig : QueueConfig {
  static constexpr std::int32_t any_gid = -1;
  static constexpr std::int32_t any_partition = -1;

  std::string device;      ///< Empty picks one.
  std::uint32_t port = 0;  ///< Zero picks one.
  std::int32_t gid_index = any_gid;
  std::int32_t pkey_index = any_partition;
  std::uint32_t service_level = 0;
  std::uint32_t traffic_class = 0;
  std::uint32_t ack_timeout = 16;
  /// Its key is platform.retry_delay, which the simulator reads too.
  Picoseconds retry_delay = std::chrono::microseconds{640};
};

/// Declares the "verbs." keys. It is inline so that a build without verbs still reads them.
inline void declare_settings(SettingList& list, VerbsConfig& config) {
  list.text("verbs.device", config.device,
            "The RDMA device, such as mlx5_0. Empty takes the fastest active one, InfiniBand "
            "before RoCE, and of equals on one network the nearest to each rank.");
  list.count("verbs.port", config.port, {0, 255}, "The device's port. 0 takes an active one.");
  list.count("verbs.gid_index", config.gid_index, {VerbsConfig::any_gid, 255},
             "The port's GID. -1 addresses InfiniBand by LID, and takes a routable GID on RoCE.");
  list.count("verbs.pkey_index", config.pkey_index, {VerbsConfig::any_partition, 65535},
             "The port's partition key. -1 takes the first partition in which rank 0's port is a "
             "full member, wherever the other nodes list it.");
  list.count("verbs.service_level", config.service_level, {0, 15},
             "The service level (on RoCE, the priority) of all traffic.");
  list.count("verbs.traffic_class", config.traffic_class, {0, 255},
             "The traffic class of packets addressed by GID: four times a lossless class's DSCP.");
  declare_settings(list, static_cast<QueueConfig&>(config));
  list.count("verbs.ack_timeout", config.ack_timeout, {8, 24},
             "A request is repeated after 4.096 us times 2 to this power, and fails at the "
             "seventh try.");
}

}  // namespace pollab
