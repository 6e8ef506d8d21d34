// The CPU's share of the verbs backend. None of this needs a device.
#include <benchmark/benchmark.h>

#include "pollab/backends/verbs/frame.hpp"
#include "pollab/backends/verbs/unmap_monitor.hpp"

namespace pollab::verbs {
namespace {

/// Frames a packet, checks that it is whole, and copies it out.
void frame_send_receive(benchmark::State& state, FrameCheck frame_check) {
  std::vector<std::byte> buffer(state.range(0));
  std::vector<std::byte> slot(framed_bytes(buffer.size()));
  std::uint32_t number = 0;
  for ([[maybe_unused]] auto iteration : state) {
    write_frame(slot, {.payload = buffer}, ++number, frame_check);
    const std::optional<Packet> packet = read_frame(slot, number);
    if (!packet) return state.SkipWithError("no packet");
    std::memcpy(buffer.data(), packet->payload.data(), buffer.size());
  }
}

void frame_sizes(benchmark::internal::Benchmark* run) {
  run->ArgName("bytes")->Arg(8)->Arg(256)->Arg(4000);
}
BENCHMARK_CAPTURE(frame_send_receive, flags, FrameCheck::flags)->Apply(frame_sizes);
BENCHMARK_CAPTURE(frame_send_receive, checksum, FrameCheck::checksum)->Apply(frame_sizes);

/// What keeping the registration cache true adds: `take` to each lookup, and `watch` to a miss.
void unmap_monitor(benchmark::State& state, bool miss) {
  const std::vector<std::byte> buffer(1 << 20);
  keep_pinned_pages_from_children();
  UnmapMonitor monitor;
  if (!monitor.watch(buffer)) return state.SkipWithError(monitor.obstacle().c_str());
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(monitor.take());
    if (miss) benchmark::DoNotOptimize(monitor.watch(buffer));
  }
}
BENCHMARK_CAPTURE(unmap_monitor, hit, false);
BENCHMARK_CAPTURE(unmap_monitor, miss, true);

}  // namespace
}  // namespace pollab::verbs
