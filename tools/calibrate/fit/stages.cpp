#include "pollab/tools/calibrate/fit/stages.hpp"

#include <algorithm>
#include <limits>

#include "pollab/engine/collectives/collectives.hpp"

namespace pollab::calibration {
namespace {

constexpr double ns = 1e3;
constexpr double us = 1e6;
constexpr double ms = 1e9;
constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t any_size = std::numeric_limits<std::uint64_t>::max();

ObservationTest sizes(std::uint64_t least, std::uint64_t most) {
  return [=](const Observation& seen) { return seen.bytes >= least && seen.bytes <= most; };
}

ObservationTest sizes(Benchmark benchmark, std::uint64_t least, std::uint64_t most) {
  return [=](const Observation& seen) {
    return seen.benchmark == benchmark && sizes(least, most)(seen);
  };
}

bool over_rings(const Observation& seen) {
  return seen.setup.rings;
}
bool over_send_recv(const Observation& seen) {
  return !seen.setup.rings;
}
bool with_many_rings(const Observation& seen) {
  return seen.setup.polled_rings() >= 32;
}

// The ring's advantage over send/recv is fitted only where both were measured. Were it left to the
// optimiser otherwise, the choice of winner would be an accident of the fit.
Stage between_nodes() {
  using enum Benchmark;
  return {
      is_plain_pair,
      {{{"post_cost", "request_cost", "library_cost", "match_cost", "packet_cost"},
        10 * ns,
        1 * ms,
        {sizes(bandwidth, 0, 128)}},
       {{"pcie_latency"}, 50 * ns, 10 * ms, {sizes(latency, 0, kib)}},
       {{"fetch_latency"}, 50 * ns, 1 * ms, {sizes(latency, 0, 64), sizes(latency, 256, 4 * kib)}},
       {{"buffer_cost"}, 1 * ns, 1 * ms, {sizes(bandwidth, 0, 64), sizes(bandwidth, 256, 2 * kib)}},
       {{"copy_bandwidth"}, 0.05, 60, {sizes(kib, 16 * kib)}},
       {{"link_bandwidth", "pcie_bandwidth"}, 0.002, 200, {shows_full_rate}},
       {{"chunk_bytes"}, kib, 64 * kib, {sizes(latency, 4 * kib, 16 * kib)}},
       {{"transfer_latency"}, 10 * ns, 10 * ms, {sizes(latency, 16 * kib + 1, 256 * kib)}},
       {{"transfer_gap"}, 10 * ns, 10 * ms, {sizes(bandwidth, 16 * kib + 1, 128 * kib)}},
       {{"receive_latency"}, 10 * ns, 10 * ms, {over_rings, over_send_recv}},
       {{"aligned_probe_curve"}, 0.2, 500, {with_many_rings}}}};
}

Stage several_pairs() {
  return {[](const Observation& seen) {
            return seen.benchmark == Benchmark::bandwidth && seen.setup.ranks > 2;
          },
          {{{"message_gap"}, 1 * ns, 1 * ms, {sizes(0, 128)}}}};
}

Stage many_queue_pairs() {
  return {[](const Observation& seen) { return seen.benchmark == Benchmark::pair_rate; },
          {{{"queue_pair_miss_latency"}, 1 * ns, 10 * us, {}}}};
}

bool is_spinning_pair(const Observation& seen) {
  return seen.setup.one_node() && !seen.is_collective() && !seen.setup.blocking &&
         !seen.setup.doorbells;
}

bool is_spinning_neighbour(const Observation& seen) {
  return is_spinning_pair(seen) && seen.setup.distance == Distance::same_cache;
}

bool is_long_eager(const Observation& seen) {
  return sizes(kib, seen.setup.eager_limit)(seen);
}

// One bandwidth describes the caches only roughly, so its errors are kept from the fixed costs.
Stage short_within_a_node() {
  using enum Benchmark;
  return {[](const Observation& seen) { return is_spinning_neighbour(seen) && seen.bytes <= 32; },
          {{{"shm_latency"}, 5 * ns, 100 * us, {}},
           {{"request_cost", "match_cost", "packet_cost"},
            1 * ns,
            10 * us,
            {sizes(bandwidth, 0, any_size)}},
           {{"shm_post_cost"}, 1 * ns, 10 * us, {over_rings, over_send_recv}}}};
}

Stage past_one_cache_line() {
  return {[](const Observation& seen) {
            return is_spinning_neighbour(seen) && sizes(Benchmark::latency, 64, 512)(seen);
          },
          {{{"shm_fetch_cost"}, 2 * ns, 100 * us, {}}}};
}

Stage long_within_a_node() {
  return {[](const Observation& seen) { return is_spinning_neighbour(seen) && seen.bytes >= kib; },
          {{{"shm_bandwidth"}, 0.05, 100, {}},
           {{"shm_transfer_cost"},
            200 * ns,
            1 * ms,
            {sizes(32 * kib, 128 * kib), sizes(256 * kib, any_size)}},
           {{"shm_transfer_slowdown"}, 0.1, 10, {is_long_eager, sizes(256 * kib, any_size)}}}};
}

Stage short_across(Distance distance, std::string_view latency) {
  return {[=](const Observation& seen) {
            return is_spinning_pair(seen) && seen.setup.distance == distance && seen.bytes <= 32;
          },
          {{{latency}, 1 * ns, 100 * us, {}}}};
}

Stage long_across(Distance distance, std::string_view slowdown) {
  return {[=](const Observation& seen) {
            return is_spinning_pair(seen) && seen.setup.distance == distance && is_long_eager(seen);
          },
          {{{slowdown}, 1, 100, {}}}};
}

// Systems differ by far more here than two ranks do, so the base holds its values more firmly.
Stage collectives_of_many() {
  using enum Benchmark;
  const auto on_full_nodes = [](std::uint64_t least, std::uint64_t most) -> ObservationTest {
    return [=](const Observation& seen) {
      return seen.setup.ranks_per_node > 2 && sizes(least, most)(seen);
    };
  };
  const auto packs_blocks = [](const Observation& seen) {
    return seen.benchmark == alltoall &&
           collectives::uses_bruck(point_of(seen).job.engine, seen.setup.ranks, seen.bytes);
  };
  return {
      &Observation::is_collective,
      {{{"peer_change_cost"}, 1 * ns, 10 * us, {}},
       {{"block_cost"}, 1 * ns, 1 * us, {packs_blocks}},
       {{"reduce_bandwidth"}, 0.1, 100, {sizes(allreduce, 16 * kib, any_size)}},
       {{"cross_socket_latency", "cross_cache_latency"}, 1 * ns, 10 * us, {on_full_nodes(0, 64)}},
       {{"memory_bandwidth"}, 1, 1000, {on_full_nodes(4 * kib, any_size)}}},
      0.3};
}

Stage doorbells_within_a_node() {
  return {[](const Observation& seen) { return seen.setup.doorbells; },
          {{{"shm_doorbell_cost"}, 1 * ns, 100 * us, {}}}};
}

Stage waking(bool one_node, std::string_view parameter) {
  return {[=](const Observation& seen) {
            return seen.setup.blocking && seen.setup.one_node() == one_node;
          },
          {{{parameter}, 100 * ns, 100 * ms, {}}}};
}

}  // namespace

bool Knob::is_decided_by(const Observations& covered) const {
  return !covered.empty() && std::ranges::all_of(evidence, [&](const ObservationTest& test) {
    return std::ranges::any_of(covered, test);
  });
}

bool is_plain_pair(const Observation& observation) {
  const Setup& setup = observation.setup;
  return !setup.one_node() && !setup.blocking && !observation.reference &&
         observation.benchmark <= Benchmark::bandwidth &&
         (observation.benchmark == Benchmark::latency || setup.ranks == 2);
}

bool shows_full_rate(const Observation& observation) {
  return observation.bytes >= 64 * kib && observation.setup.link_gb_s == 0;
}

std::vector<Stage> fit_stages() {
  return {between_nodes(),
          several_pairs(),
          many_queue_pairs(),
          short_within_a_node(),
          past_one_cache_line(),
          long_within_a_node(),
          short_across(Distance::other_cache, "cross_cache_latency"),
          short_across(Distance::other_socket, "cross_socket_latency"),
          long_across(Distance::other_cache, "cross_cache_slowdown"),
          long_across(Distance::other_socket, "cross_socket_slowdown"),
          collectives_of_many(),
          doorbells_within_a_node(),
          waking(true, "wakeup_cost"),
          waking(false, "interrupt_latency")};
}

}  // namespace pollab::calibration
