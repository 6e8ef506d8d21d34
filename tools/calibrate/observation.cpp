#include "pollab/tools/calibrate/observation.hpp"

#include <algorithm>
#include <array>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <set>

namespace pollab::calibration {

std::string_view use_name(Use use) {
  constexpr std::array<std::string_view, 3> names{"fitted", "held out", "unfitted"};
  return names.at(static_cast<std::size_t>(use));
}

std::string_view unit_of(Benchmark benchmark) {
  if (benchmark == Benchmark::pair_rate) return "M/s";
  return benchmark == Benchmark::bandwidth ? "MB/s" : "us";
}

Point point_of(const Observation& observation) {
  const Setup& setup = observation.setup;

  Point point;
  point.job.ranks = setup.ranks;
  point.job.ranks_per_node = setup.ranks_per_node;
  point.job.engine.fast_path = setup.rings ? FastPath::always : FastPath::off;
  point.job.engine.idle_rings = setup.idle_rings;
  if (setup.doorbells) point.job.engine.polling = "doorbell";
  if (setup.immediates) point.job.engine.polling = "write-imm";
  point.job.engine.wait = setup.blocking ? WaitMode::block : WaitMode::spin;
  point.job.engine.eager_limit = setup.eager_limit;
  point.job.engine.alltoall = setup.alltoall;
  if (setup.fixed_algorithms) {
    EngineConfig& engine = point.job.engine;
    engine.collective_levels = CollectiveLevels::flat;
    engine.allreduce = AllreduceAlgorithm::recursive_doubling;
    engine.barrier = BarrierAlgorithm::recursive_doubling;
    engine.broadcast = BroadcastAlgorithm::binomial;
    engine.alltoall_window = 1;
  }
  if (setup.checksums) point.platform.queues.ring_framing = RingFraming::checksum;
  point.platform.oversubscription = setup.oversubscription;
  point.workload.pattern = observation.benchmark == Benchmark::bandwidth ? "bandwidth" : "pingpong";
  point.workload.bytes = observation.bytes;
  if (observation.benchmark == Benchmark::bandwidth) {
    point.workload.window = observation.window;
    point.workload.pairs = setup.ranks / 2;
  }
  return point;
}

void describe_system(const Setup& setup, PlatformConfig& platform) {
  Hardware& hardware = platform.hardware;
  if (setup.cores_per_cache > 0) hardware.cores_per_cache = setup.cores_per_cache;
  if (setup.adapters_per_node > 0) hardware.adapters_per_node = setup.adapters_per_node;
  if (setup.link_gb_s > 0)
    hardware.link_bandwidth = std::min(hardware.link_bandwidth, setup.link_gb_s);
  if (setup.distance == Distance::other_cache) hardware.cores_per_cache = 1;
  if (setup.distance == Distance::other_socket) {
    hardware.sockets_per_node = 2;
    platform.placement = RankPlacement::block_cyclic;
  }
}

double figure_of(const Observation& observation, const Measurement& measurement) {
  return observation.benchmark == Benchmark::bandwidth ? measurement.bandwidth_mb_s
                                                       : measurement.time_us;
}

void spare_large_transfers(Observations& observations) {
  const auto traffic_bytes = [](const Observation& observation) {
    if (observation.benchmark >= Benchmark::alltoall) return std::uint64_t{0};
    const auto pairs = static_cast<std::uint64_t>(observation.setup.ranks / 2);
    const bool streams = observation.benchmark == Benchmark::bandwidth;
    return observation.bytes * (streams ? pairs * observation.window : 16);
  };
  std::erase_if(observations, [&](const Observation& observation) {
    return traffic_bytes(observation) > (observation.setup.ranks > 2 ? 16U << 20 : 256U << 20);
  });

  std::set<std::string> fitted_series;
  for (Observation& observation : observations) {
    if (observation.use != Use::fitted) continue;
    const bool is_first = fitted_series.insert(observation.series).second;
    const bool several_pairs =
        observation.benchmark == Benchmark::bandwidth && observation.setup.ranks > 2;
    const bool costly =
        several_pairs ? observation.bytes > 128 : traffic_bytes(observation) > 16U << 20;
    if (costly && !is_first) observation.use = Use::held_out;
  }
}

double median(std::vector<double> values) {
  return boost::math::statistics::median(values);
}

}  // namespace pollab::calibration
