#include "pollab/tools/calibrate/published.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <optional>
#include <stdexcept>

namespace pollab::calibration {
namespace {

constexpr std::string_view published_csv =
#include "published_measurements.inc"
    ;

constexpr std::pair<std::string_view, std::string_view> start_profiles[] = {
#include "published_starts.inc"
};

struct PublishedRow {
  std::string system;
  std::string name;
  Rank ranks = 0;
  std::uint64_t bytes = 0;
  double value = 0;

  [[nodiscard]] bool has(std::string_view word) const { return boost::contains(name, word); }
};

/// The payload rates of the links of 100 and 200 Gb/s, as alaska and azure-hbv3 reach them.
constexpr double gb_s_at_100g = 12.3;
constexpr double gb_s_at_200g = 24.6;

struct PublishedSystem {
  std::string_view name;
  /// The profiles that its figures bear on. Differences between its rows bear on all since fdr.
  std::string_view profiles;
  Setup setup;
};

// published/README.md describes each.
const std::array<PublishedSystem, 15> published_systems{{
    {"ipdps06-cluster", "sdr"},
    {"ipdps06-pair", "sdr"},
    // The default of Open MPI's own InfiniBand transport, which later systems have left for UCX.
    {"lcc2", "ddr", {.eager_limit = 12 << 10}},
    {"hoffman2-fdr", "fdr"},
    {"alaska", "edr"},
    {"athena", "edr", {.ranks_per_node = 28, .oversubscription = 3}},
    {"summit", "edr", {.ranks_per_node = 42, .fixed_algorithms = true, .cores_per_cache = 2}},
    {"azure-hc44", "edr", {.fixed_algorithms = true, .times_slowest_rank = true}},
    {"scal-cx5", "edr"},
    {"azure-hbv3", "hdr"},
    {"zaratan", "hdr", {.link_gb_s = gb_s_at_100g}},
    {"expanse", "hdr", {.link_gb_s = gb_s_at_100g}},
    // Cray MPICH copies once from 8 KiB on.
    {"archer2", "hdr", {.eager_limit = (8 << 10) - 1}},
    {"orfeo-genoa", "hdr ndr", {.link_gb_s = gb_s_at_200g}},
    {"marenostrum5",
     "ndr",
     {.fixed_algorithms = true,
      .times_slowest_rank = true,
      .adapters_per_node = 4,
      .link_gb_s = gb_s_at_200g}},
}};

/// Every other size. The fit keeps 128 bytes, since it cannot place the step at the inline limit
/// without the sizes on both sides of it.
constexpr std::array<std::uint64_t, 10> held_out_bytes{
    2, 8, 32, 512, 2 << 10, 8 << 10, 32 << 10, 128 << 10, 512 << 10, 2 << 20};
constexpr std::array<std::uint64_t, 3> held_out_placement_bytes{64, 64 << 10, 4 << 20};
constexpr std::array<Rank, 3> held_out_peers{4, 16, 64};

template <class Values, class Value>
Use held_out_if_among(const Values& values, Value value) {
  return std::ranges::count(values, value) > 0 ? Use::held_out : Use::fitted;
}

const std::vector<PublishedRow>& published_rows() {
  static const std::vector<PublishedRow> rows = [] {
    std::vector<std::string> lines;
    boost::split(lines, boost::trim_copy(std::string{published_csv}), boost::is_any_of("\n"));
    std::vector<PublishedRow> read;
    for (const std::string& line : std::span{lines}.subspan(1)) {
      std::vector<std::string> cells;
      boost::split(cells, line, boost::is_any_of(","));
      read.push_back({cells.at(0), cells.at(2), std::stoi(cells.at(3)), std::stoull(cells.at(4)),
                      std::stod(cells.at(5))});
    }
    return read;
  }();
  return rows;
}

Observation plain_observation(const PublishedRow& row, Setup setup) {
  setup.ranks = row.ranks;
  return {.series =
              row.system + " " + row.name.substr(0, row.name.find("_pair", row.name.find("_leaf"))),
          .setup = setup,
          .bytes = row.bytes,
          .measured = row.value,
          .use = held_out_if_among(held_out_bytes, row.bytes),
          .system = row.system};
}

std::optional<Benchmark> collective_of(const PublishedRow& row) {
  using enum Benchmark;
  const std::pair<std::string_view, Benchmark> words[] = {{"alltoall", alltoall},
                                                          {"allreduce", allreduce},
                                                          {"barrier", barrier},
                                                          {"bcast", bcast},
                                                          {"dissemination", dissemination}};
  for (const auto& [word, benchmark] : words) {
    if (row.has(word)) return benchmark;
  }
  return std::nullopt;
}

/// A fit repeats each run hundreds of times, so it takes only the smaller jobs.
void describe_collective(const PublishedRow& row, Observation& observation) {
  constexpr Rank most_fitted_ranks = 128;
  constexpr std::uint64_t most_fitted_bytes = 64 << 20;
  Setup& setup = observation.setup;
  if (row.has("bruck")) setup.alltoall = AlltoallAlgorithm::bruck;
  if (row.has("pairwise")) setup.alltoall = AlltoallAlgorithm::pairwise;
  if (row.has("linear")) setup.alltoall = AlltoallAlgorithm::linear;
  const auto ranks = static_cast<std::uint64_t>(row.ranks);
  const std::uint64_t messages = ranks * (observation.benchmark == Benchmark::alltoall ? ranks : 8);
  const bool is_small = row.ranks <= most_fitted_ranks && messages * row.bytes <= most_fitted_bytes;
  observation.use = is_small ? Use::fitted : Use::held_out;
  // Open MPI's version builds a datatype and copies once more in each round. Ours packs as MPICH's.
  if (row.has("bruck")) observation.use = Use::unfitted;
}

void describe_placement(const PublishedRow& row, Observation& observation) {
  Setup& setup = observation.setup;
  setup.ranks_per_node = 2;
  if (row.has("same_socket")) setup.distance = Distance::other_cache;
  if (row.has("cross_socket")) setup.distance = Distance::other_socket;
  // Its times fall between 128 and 256 KiB.
  if (row.system == "orfeo-genoa") setup.eager_limit = 128 << 10;
  observation.use = held_out_if_among(held_out_placement_bytes, row.bytes);
}

/// Nothing for a row that pollab has no counterpart of, such as send/recv without a shared queue.
std::optional<Observation> interpret(const PublishedRow& row, const PublishedSystem& system,
                                     std::string_view profile) {
  const std::string& name = row.name;
  Observation observation = plain_observation(row, system.setup);
  Setup& setup = observation.setup;
  if (const std::optional<Benchmark> collective = collective_of(row)) {
    observation.benchmark = *collective;
    describe_collective(row, observation);
  } else if (name == "osu_bw" || name == "osu_mbw_mr") {
    observation.benchmark = Benchmark::bandwidth;
    setup.ranks_per_node = setup.ranks / 2;
    // One pair is osu_bw over again.
    if (name == "osu_mbw_mr" && setup.ranks == 2) return std::nullopt;
  } else if (row.has("verbs_rate:send_rc")) {
    observation.series = row.system + " verbs_rate:send_rc";
    observation.benchmark = Benchmark::pair_rate;
    setup.ranks_per_node = setup.ranks / 2;
    // With fewer, the rate is that of the benchmark's own loop.
    if (setup.ranks < 24) return std::nullopt;
    observation.use = Use::fitted;
  } else if (name == "imb_pingpong:same_node") {
    setup = {.ranks_per_node = 2};
  } else if (row.has(":same_l3") || row.has("_socket")) {
    describe_placement(row, observation);
  } else if (name == "allpairs_pingpong:mvapich_rdma_small" ||
             name == "allpairs_pingpong:ompi_srq") {
    setup.rings = row.has("rdma");
    observation.use = held_out_if_among(held_out_peers, setup.ranks);
  } else if (name == "pingpong:mvapich_rdma" || name == "pingpong:mvapich_sendrecv" ||
             name == "netgauge_pingpong" || name == "pingpong:openmpi_ucx") {
    setup.rings = row.has("rdma");
    observation.use = Use::unfitted;
  } else if (name != "osu_latency") {
    return std::nullopt;
  } else if (row.system == "orfeo-genoa") {
    // Its generation is not known. It is ndr's only curve, and a check on hdr.
    if (profile == "hdr") observation.use = Use::unfitted;
    if (profile == "ndr" && row.bytes == 8) observation.use = Use::fitted;
  }
  return observation;
}

/// The median of the system's rows of that size whose names begin so.
double median_of_rows(const PublishedRow& like, const std::string& prefix) {
  std::vector<double> values;
  for (const PublishedRow& row : published_rows()) {
    if (row.system == like.system && row.bytes == like.bytes && row.name.starts_with(prefix))
      values.push_back(row.value);
  }
  return median(values);
}

/// Bare verbs have no engine, so only what one mechanism adds to another carries over.
std::optional<Observation> interpret_difference(const PublishedRow& row) {
  constexpr std::uint64_t most_bytes = 256;
  constexpr std::uint64_t most_fitted_bytes = 32;
  // One more than a switch holds, so that the last rank is three switches from the first.
  constexpr Rank two_tiers_of_ranks = 37;
  if (row.bytes > most_bytes) return std::nullopt;
  Observation observation = plain_observation(row, {});
  observation.use = row.bytes <= most_fitted_bytes ? Use::fitted : Use::held_out;
  const auto set_against = [&](std::string_view label, const Setup& setup,
                               const std::string& name) {
    observation.series += label;
    observation.reference = {setup, median_of_rows(row, name)};
  };
  if (row.has("ib_send_lat:cross_leaf")) {
    observation.setup.ranks = two_tiers_of_ranks;
    set_against(" over same_leaf", {}, "ib_send_lat:same_leaf");
  } else if (row.has("ib_send_lat")) {
    set_against(" over write", {.rings = true},
                boost::replace_first_copy(row.name, "send", "write"));
  } else if (row.has("send_srq")) {
    set_against(" over write", {.rings = true}, "verbs_pingpong:write_polled");
  } else if (row.has("write_imm_srq")) {
    observation.setup.rings = observation.setup.immediates = true;
    set_against(" over send", {}, "verbs_pingpong:send_srq");
  } else {
    return std::nullopt;
  }
  return observation;
}

}  // namespace

std::vector<std::string> published_profiles() {
  return {"sdr", "ddr", "fdr", "edr", "hdr", "ndr"};
}

Observations published_observations(std::string_view profile) {
  const std::vector<std::string> names = published_profiles();
  const auto known = std::ranges::find(names, boost::to_lower_copy(std::string{profile}));
  if (known == names.end()) return {};
  const bool takes_differences = known >= std::ranges::find(names, "fdr");

  Observations observations;
  for (const PublishedRow& row : published_rows()) {
    const auto system = std::ranges::find(published_systems, row.system, &PublishedSystem::name);
    std::optional<Observation> observation;
    if (system != published_systems.end() && boost::contains(system->profiles, *known))
      observation = interpret(row, *system, *known);
    if (!observation && takes_differences) observation = interpret_difference(row);
    if (observation) observations.push_back(*observation);
  }
  spare_large_transfers(observations);
  return observations;
}

bool is_borrowed(const Observation& observation, std::string_view profile) {
  if (observation.reference) return profile != (observation.system == "mit-b200" ? "ndr" : "hdr");
  // hdr has another node, and another curve between nodes, to predict it from.
  return observation.system == "orfeo-genoa" && profile == "ndr";
}

Profile published_start(std::string_view profile) {
  for (const auto& [name, text] : start_profiles) {
    if (name == profile) return parse_profile(text, std::string{name});
  }
  throw std::out_of_range("no fit starts from " + std::string{profile});
}

}  // namespace pollab::calibration
