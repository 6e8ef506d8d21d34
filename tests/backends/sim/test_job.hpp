// A simulated job on hardware with round numbers, so that tests can work times out by hand.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "pollab/backends/sim/run.hpp"
#include "pollab/engine/settings.hpp"

namespace pollab::sim {

using namespace std::chrono_literals;

using WrittenKeys = std::map<std::string, std::string>;

/// Work is free, apart from a pass of 1 ps for each step. A link takes 100 ns and 1 ns per byte.
inline Hardware round_hardware() {
  constexpr double instantly = 1e12;
  return {.copy_bandwidth = instantly,
          .reduce_bandwidth = instantly,
          .pass_cost = Picoseconds{1},
          .completion_poll_cost = Picoseconds{1},
          .pcie_latency = 250ns,
          .pcie_bandwidth = instantly,
          .inline_limit = 128,
          .retry_delay = 10us,
          .registration_bandwidth = instantly,
          .link_latency = 100ns,
          .link_bandwidth = 1,
          .shm_latency = 50ns,
          .shm_poll_cost = Picoseconds{1},
          .time_slice = 1ms,
          .lock_cost = Picoseconds{1}};
}

struct TestJob {
  explicit TestJob(Rank ranks, const WrittenKeys& keys = {}) : spec{.ranks = ranks} { set(keys); }

  void set(const WrittenKeys& keys) {
    SettingList list;
    declare_settings(list, spec.engine);
    declare_settings(list, platform);
    list.count("ranks_per_node", spec.ranks_per_node, {1, 4096}, "");
    for (const auto& [key, value] : keys) {
      ASSERT_NE(list.find(key), nullptr) << key;
      list.find(key)->assign(value);
    }
  }

  [[nodiscard]] JobResult run(const std::function<void(Endpoint&)>& program) const {
    return run_job(spec, platform, [&](Endpoint& rank) {
      program(rank);
      return std::string{};
    });
  }

  /// The number that each rank returned.
  [[nodiscard]] std::vector<double> measure(const std::function<double(Endpoint&)>& program) const {
    const JobResult result =
        run_job(spec, platform, [&](Endpoint& rank) { return std::to_string(program(rank)); });
    EXPECT_EQ(result.status, JobStatus::ok) << result.diagnosis;
    std::vector<double> numbers(static_cast<std::size_t>(spec.ranks));
    for (std::size_t rank = 0; rank < result.reports.size(); ++rank) {
      numbers[rank] = std::stod(result.reports[rank]);
    }
    return numbers;
  }

  /// When each rank was done, in nanoseconds.
  [[nodiscard]] std::vector<double> finish_ns(const std::function<void(Endpoint&)>& program) const {
    return measure([&](Endpoint& rank) {
      program(rank);
      return std::chrono::duration<double, std::nano>{rank.now()}.count();
    });
  }

  JobSpec spec;
  PlatformConfig platform{.hardware = round_hardware(), .topology = "switch"};
};

inline void send_bytes(Endpoint& rank, Rank to, std::size_t bytes) {
  const std::vector<std::byte> data(bytes);
  rank.send(data, {.peer = to});
}

inline void receive_bytes(Endpoint& rank, Rank from, std::size_t bytes) {
  std::vector<std::byte> data(bytes);
  rank.recv(data, {.peer = from});
}

/// The first rank sends to the last.
inline std::function<void(Endpoint&)> one_message(std::size_t bytes) {
  return [bytes](Endpoint& rank) {
    if (rank.rank() == 0) send_bytes(rank, rank.size() - 1, bytes);
    if (rank.rank() == rank.size() - 1) receive_bytes(rank, 0, bytes);
  };
}

inline bool mentions(const JobResult& result, std::string_view words) {
  return result.diagnosis.find(words) != std::string::npos;
}

}  // namespace pollab::sim
