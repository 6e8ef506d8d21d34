#include "pollab/tools/calibrate/published.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <optional>

namespace pollab::calibration {
namespace {

constexpr std::string_view published_csv =
#include "published_measurements.inc"
    ;

namespace column {
enum : std::uint8_t { system, fabric, benchmark, ranks, bytes, value };
}

/// Every other size. The fit keeps 128 bytes, since it cannot place the step at the inline limit
/// without the sizes on both sides of it.
constexpr std::array<std::uint64_t, 10> held_out_bytes{
    2, 8, 32, 512, 2 << 10, 8 << 10, 32 << 10, 128 << 10, 512 << 10, 2 << 20};
constexpr std::array<Rank, 3> held_out_peers{4, 16, 64};

Use use_by_size(const Observation& observation) {
  return std::ranges::count(held_out_bytes, observation.bytes) > 0 ? Use::held_out : Use::fitted;
}

/// Nothing for a row that pollab has no counterpart of, such as send/recv without a shared queue.
std::optional<Observation> interpret(const std::vector<std::string>& row) {
  const std::string& name = row[column::benchmark];
  Observation observation{.series = row[column::system] + " " + name,
                          .setup = {.ranks = std::stoi(row[column::ranks])},
                          .bytes = std::stoull(row[column::bytes]),
                          .measured = std::stod(row[column::value])};
  Setup& setup = observation.setup;
  observation.use = use_by_size(observation);
  // The default of Open MPI's own InfiniBand transport, which later systems have left for UCX.
  if (row[column::system] == "lcc2") setup.eager_limit = 12 << 10;

  if (name == "osu_bw" || name == "osu_mbw_mr") {
    observation.benchmark = Benchmark::bandwidth;
    setup.ranks_per_node = setup.ranks / 2;
    // One pair is osu_bw over again.
    if (name == "osu_mbw_mr" && setup.ranks == 2) return std::nullopt;
  } else if (name == "imb_pingpong:same_node") {
    setup.ranks_per_node = setup.ranks;
  } else if (name == "imb_alltoall") {
    observation.benchmark = Benchmark::alltoall;
    observation.use = Use::unfitted;
    setup.ranks_per_node = 28;
    setup.oversubscription = 3;
  } else if (name == "allpairs_pingpong:mvapich_rdma_small" ||
             name == "allpairs_pingpong:ompi_srq") {
    setup.rings = boost::contains(name, "rdma");
    if (std::ranges::count(held_out_peers, setup.ranks) > 0) observation.use = Use::held_out;
  } else if (name == "pingpong:mvapich_rdma" || name == "pingpong:mvapich_sendrecv") {
    setup.rings = boost::contains(name, "rdma");
    observation.use = Use::unfitted;
  } else if (name != "osu_latency") {
    return std::nullopt;
  }
  return observation;
}

/// The source does not say which algorithm its library chose, so the engine tries both of its own.
void add_pairwise_alltoalls(Observations& observations) {
  for (Observation observation : Observations{observations}) {
    if (observation.benchmark != Benchmark::alltoall) continue;
    observation.series += ":pairwise";
    observation.setup.alltoall = AlltoallAlgorithm::pairwise;
    observations.push_back(observation);
  }
}

}  // namespace

std::vector<std::string> published_profiles() {
  return {"sdr", "ddr", "fdr", "edr", "hdr"};
}

Observations published_observations(std::string_view profile) {
  std::vector<std::string> lines;
  boost::split(lines, published_csv, boost::is_any_of("\n"));
  Observations observations;
  for (const std::string& line : boost::make_iterator_range(lines.begin() + 1, lines.end())) {
    std::vector<std::string> row;
    boost::split(row, line, boost::is_any_of(","));
    if (row.size() <= column::value || !boost::iequals(row[column::fabric], profile)) continue;
    if (const std::optional<Observation> observation = interpret(row))
      observations.push_back(*observation);
  }
  add_pairwise_alltoalls(observations);
  spare_large_transfers(observations);
  return observations;
}

}  // namespace pollab::calibration
