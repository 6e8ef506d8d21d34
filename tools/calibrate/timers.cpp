#include "pollab/tools/calibrate/timers.hpp"

#include <cstring>
#include <thread>
#include <vector>

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/experiments/workloads/payload.hpp"
#include "pollab/launch/working_set.hpp"
#include "pollab/tools/calibrate/observation.hpp"

namespace {
std::uint64_t blocks_in_sample = 0;
}  // namespace

// The two builds of block_sample.c, and what the second calls at each block.
extern "C" {
int pollab_timed_sample(std::uint32_t passes);
int pollab_counted_sample(std::uint32_t passes);
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
[[gnu::visibility("hidden")]] void __sanitizer_cov_trace_pc() {
  ++blocks_in_sample;
}
}

namespace pollab::calibration {
namespace {

using namespace std::chrono_literals;

void start_together(Endpoint& endpoint) {
  collectives::run(endpoint, collectives::Group::world(endpoint, 0), collectives::barrier);
}

template <class Action>
double nanoseconds_for(Endpoint& endpoint, std::size_t times, Action action) {
  const Picoseconds start = endpoint.now();
  for (std::size_t done = 0; done < times; ++done) action();
  return std::chrono::duration<double, std::nano>(endpoint.now() - start).count();
}

/// The time of one action: the median over batches that are each long enough to hide the clock.
template <class Action>
double typical_nanoseconds(Endpoint& endpoint, Action action) {
  constexpr double least_batch_ns = 50'000;
  start_together(endpoint);
  std::size_t times = 1;
  std::vector<double> batches;
  for (const Picoseconds end = endpoint.now() + 2ms; batches.size() < 5 || endpoint.now() < end;) {
    const double batch_ns = nanoseconds_for(endpoint, times, action);
    if (batch_ns < least_batch_ns) {
      times *= 2;
    } else {
      batches.push_back(batch_ns / static_cast<double>(times));
    }
  }
  return median(batches);
}

double packed_block_ns(Endpoint& endpoint) {
  constexpr std::size_t block_bytes = 8;
  constexpr std::size_t moving_blocks = 512;
  const std::vector<std::byte> blocks(2 * moving_blocks * block_bytes);
  std::vector<std::byte> packed(moving_blocks * block_bytes);
  const auto pack = [&] { collectives::pack_blocks(blocks, 1, block_bytes, packed); };
  return typical_nanoseconds(endpoint, pack) / moving_blocks;
}

double basic_block_ns(Endpoint& endpoint) {
  constexpr std::uint32_t passes = 1024;
  blocks_in_sample = 0;
  pollab_counted_sample(passes);
  return typical_nanoseconds(endpoint, [] { pollab_timed_sample(passes); }) /
         static_cast<double>(blocks_in_sample);
}

}  // namespace

double warm_pass_ns(Endpoint& endpoint) {
  return typical_nanoseconds(endpoint, [&] { endpoint.progress(); });
}

double pass_after_computation_ns(Endpoint& endpoint) {
  launch::WorkingSet working_set(32 << 20);
  start_together(endpoint);
  endpoint.progress();
  std::vector<double> first_passes(7);
  for (double& pass_ns : first_passes) {
    working_set.go_round();
    pass_ns = nanoseconds_for(endpoint, 1, [&] { endpoint.progress(); });
  }
  return median(first_passes);
}

double touch_ns_per_byte(Endpoint& endpoint) {
  constexpr std::size_t bytes = 96 << 20;
  launch::WorkingSet working_set(bytes);
  start_together(endpoint);
  return nanoseconds_for(endpoint, 1, [&] { working_set.go_round(); }) / bytes;
}

ProcessorTimes time_processor(Endpoint& endpoint) {
  constexpr std::size_t block_bytes = 16 << 10;
  // As large as the receive queue that eager messages are copied out of.
  std::vector<std::byte> pool(4 << 20);
  std::vector<std::byte> block(block_bytes);
  std::size_t offset = 0;
  const auto next_block = [&] {
    offset = (offset + block_bytes) % pool.size();
    return Bytes{pool}.subspan(offset, block_bytes);
  };
  const auto copy = [&] { std::memcpy(block.data(), next_block().data(), block_bytes); };
  const auto reduce = [&] { workloads::add_words(next_block(), block); };
  return {.system_call_ns = typical_nanoseconds(endpoint, std::this_thread::yield),
          .block_ns = packed_block_ns(endpoint),
          .basic_block_ns = basic_block_ns(endpoint),
          .copy_ns_per_byte = typical_nanoseconds(endpoint, copy) / block_bytes,
          .reduce_ns_per_byte = typical_nanoseconds(endpoint, reduce) / block_bytes};
}

}  // namespace pollab::calibration
