// Polling passes and messages, through the real engine on shared memory.
#include <benchmark/benchmark.h>

#include <cstring>

#include "pollab/backends/shm/ring.hpp"
#include "pollab/backends/shm/run.hpp"

namespace pollab {
namespace {

/// Has every rank of a job take `step` once for each iteration, and reports rank 0's time. Starting
/// the job, and a first few steps that touch its memory, are left out.
template <class Step>
void time_in_job(benchmark::State& state, const JobSpec& spec, Step step) {
  constexpr int untimed_steps = 64;
  while (state.KeepRunningBatch(state.max_iterations)) {
    const JobResult result = shm::run_job(spec, [&](Endpoint& endpoint) {
      for (int count = 0; count < untimed_steps; ++count) step(endpoint);
      const Picoseconds start = endpoint.now();
      for (auto left = state.max_iterations; left > 0; --left) step(endpoint);
      return std::to_string((endpoint.now() - start).count());
    });
    if (result.status != JobStatus::ok) return state.SkipWithError(result.diagnosis.c_str());
    state.SetIterationTime(std::stod(result.reports[0]) / std::pico::den);
  }
}

/// One pass that finds nothing, the poll of the completion queue included.
void polling_pass(benchmark::State& state, const char* strategy, RingLayout layout) {
  const EngineConfig engine{.polling = strategy,
                            .fast_path = FastPath::always,
                            .ring_layout = layout,
                            .idle_rings = static_cast<std::uint32_t>(state.range(0))};
  time_in_job(state, {.ranks = 1, .engine = engine}, [](Endpoint& rank) { rank.progress(); });
}

void set_sizes(benchmark::internal::Benchmark* run) {
  run->ArgName("rings")->RangeMultiplier(8)->Range(8, 16384)->UseManualTime();
}
BENCHMARK_CAPTURE(polling_pass, aligned, "full", RingLayout::aligned)->Apply(set_sizes);
BENCHMARK_CAPTURE(polling_pass, staggered, "full", RingLayout::staggered)->Apply(set_sizes);
BENCHMARK_CAPTURE(polling_pass, doorbell, "doorbell", RingLayout::aligned)->Apply(set_sizes);
BENCHMARK_CAPTURE(polling_pass, targeted, "targeted", RingLayout::aligned)->Apply(set_sizes);

void message_sizes(benchmark::internal::Benchmark* run) {
  run->ArgName("bytes")->Arg(8)->Arg(256)->Arg(4000);
}

/// A message and its reply, between two processes.
void round_trip(benchmark::State& state, FastPath fast_path) {
  std::vector<std::byte> buffer(state.range(0));
  time_in_job(state, {.engine = {.fast_path = fast_path}}, [&](Endpoint& endpoint) {
    const Envelope partner{.peer = 1 - endpoint.rank()};
    if (endpoint.rank() == 0) endpoint.send(buffer, partner);
    endpoint.recv(buffer, partner);
    if (endpoint.rank() == 1) endpoint.send(buffer, partner);
  });
}
BENCHMARK_CAPTURE(round_trip, ring, FastPath::always)->Apply(message_sizes)->UseManualTime();
BENCHMARK_CAPTURE(round_trip, send_recv, FastPath::off)->Apply(message_sizes)->UseManualTime();

/// Writes a packet to a ring and copies it out again, on one core and without the engine.
void ring_send_receive(benchmark::State& state) {
  const shm::RingShape shape{EngineConfig{}};
  std::vector<std::byte> ring(shape.bytes());
  std::vector<std::byte> buffer(state.range(0));
  shm::RingCursor writer{ring.data()};
  shm::RingCursor reader{ring.data()};
  for ([[maybe_unused]] auto iteration : state) {
    writer.write({.payload = buffer});
    writer.advance(shape);
    if (!reader.has_packet()) return state.SkipWithError("no packet");
    std::memcpy(buffer.data(), reader.packet().payload.data(), buffer.size());
    reader.advance(shape);
  }
}
BENCHMARK(ring_send_receive)->Apply(message_sizes);

}  // namespace
}  // namespace pollab
