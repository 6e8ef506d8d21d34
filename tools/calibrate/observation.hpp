// One measured figure, with enough about its run to repeat it on any backend.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/experiments/scenario/point.hpp"

namespace pollab::calibration {

enum class Benchmark : std::uint8_t {
  latency,
  bandwidth,
  // Those below have programs of their own, in field_programs.hpp.
  alltoall,
  allreduce,
  barrier,
  bcast,
  dissemination,  ///< A barrier's rounds, with messages of any size.
  pair_rate,      ///< Each rank of the job's first half sends to each of the second.
};

enum class Use : std::uint8_t {
  fitted,
  held_out,  ///< Left out of a series that was fitted.
  unfitted,  ///< Of a series that no fit has seen.
};

/// The job that a benchmark ran in. All else has its default.
struct Setup {
  Rank ranks = 2;
  Rank ranks_per_node = 1;
  bool rings = false;
  std::uint32_t idle_rings = 0;
  bool doorbells = false;
  bool blocking = false;
  double oversubscription = 1;
  std::uint32_t eager_limit = EngineConfig{}.eager_limit;
  AlltoallAlgorithm alltoall = AlltoallAlgorithm::automatic;
  bool immediates = false;  ///< Ring writes carry immediate data.
  bool checksums = false;   ///< Rings are framed by checksums, and not by flags.
  /// Collectives are flat, with Open MPI's recursive doubling, binomial tree and pairwise exchange.
  bool fixed_algorithms = false;
  bool times_slowest_rank = false;           ///< And not the mean of all.
  Distance distance = Distance::same_cache;  ///< Between the two ranks of a job on one node.
  // What the source says of its system. Zero leaves it to the profile.
  Rank cores_per_cache = 0;
  Rank adapters_per_node = 0;
  double link_gb_s = 0;

  [[nodiscard]] bool one_node() const { return ranks <= ranks_per_node; }
  /// The rings that each rank polls.
  [[nodiscard]] std::uint32_t polled_rings() const {
    return rings ? static_cast<std::uint32_t>(ranks) - 1 + idle_rings : 0;
  }
  friend bool operator==(const Setup&, const Setup&) = default;
};

/// The same benchmark on the same nodes, with one thing changed.
struct Reference {
  Setup setup;
  double measured = 0;
};

struct Observation {
  std::string series;  ///< As in "alaska osu_bw".
  Benchmark benchmark = Benchmark::latency;
  Setup setup;
  std::uint64_t bytes = 0;
  /// Of a bandwidth test, in which each rank of the job's first half sends to one of the second.
  std::uint32_t window = 64;
  /// In the benchmark's `unit_of`.
  double measured = 0;
  Use use = Use::fitted;
  /// As in "osu.out:6", if it was read from a user's file.
  std::string place;
  std::string system;  ///< If it was published.
  /// If there is one, only the difference from it is predicted.
  std::optional<Reference> reference;

  [[nodiscard]] bool is_collective() const {
    return benchmark >= Benchmark::alltoall && benchmark != Benchmark::pair_rate;
  }
};

using Observations = std::vector<Observation>;

[[nodiscard]] std::string_view use_name(Use use);
[[nodiscard]] std::string_view unit_of(Benchmark benchmark);

/// The run that repeats an observation, apart from its hardware and its number of iterations.
[[nodiscard]] Point point_of(const Observation& observation);
/// Overrides a profile's description of a usual node with what is known of this one.
void describe_system(const Setup& setup, PlatformConfig& platform);
/// The figure of such a run that corresponds to `Observation::measured`.
[[nodiscard]] double figure_of(const Observation& observation, const Measurement& measurement);

/// Payloads really move in the simulator, so the largest transfers are costly, and they only repeat
/// the link's bandwidth. This holds them out of the fit, and removes those too big to run at all.
void spare_large_transfers(Observations& observations);

/// The middle value, or the mean of the middle two. There must be at least one.
[[nodiscard]] double median(std::vector<double> values);

}  // namespace pollab::calibration
