// The engine's tables, whose cost should hardly grow with what they hold.
#include <benchmark/benchmark.h>

#include <numeric>
#include <random>

#include "pollab/engine/matching.hpp"
#include "pollab/engine/registration_cache.hpp"

namespace pollab {
namespace {

constexpr Rank other_sources = 64;
constexpr Envelope timed_message{.peer = other_sources, .tag = 0};

/// The envelope of one of the entries that lie in the way.
Envelope other_envelope(std::int64_t index) {
  return {static_cast<Rank>(index % other_sources), static_cast<Tag>(1 + index / other_sources)};
}

void depths(benchmark::internal::Benchmark* run) {
  run->ArgName("depth")->Arg(0)->RangeMultiplier(16)->Range(16, 65536);
}

/// Posts a receive behind `depth` others, and matches a message to it.
void match_posted(benchmark::State& state, Rank source) {
  PostedReceives posted;
  std::vector<RequestState> others(state.range(0));
  for (std::int64_t index = 0; index < state.range(0); ++index) {
    others[index].envelope = other_envelope(index);
    posted.add(others[index]);
  }
  RequestState receive{.envelope = {source, timed_message.tag}};
  for ([[maybe_unused]] auto iteration : state) {
    posted.add(receive);
    if (posted.take_match(timed_message) != &receive) return state.SkipWithError("no match");
  }
}
BENCHMARK_CAPTURE(match_posted, named, timed_message.peer)->Apply(depths);
BENCHMARK_CAPTURE(match_posted, any_source, any_source)->Apply(depths);

/// Queues a message behind `depth` others, and matches a receive to it.
void match_unexpected(benchmark::State& state, Rank source) {
  const std::array<std::byte, 8> payload{};
  UnexpectedMessages unexpected{WildcardOrder::arrival};
  const auto arrive = [&](Envelope from) {
    unexpected.add(from.peer, {{.tag = from.tag}, payload});
  };
  for (std::int64_t index = 0; index < state.range(0); ++index) arrive(other_envelope(index));
  for ([[maybe_unused]] auto iteration : state) {
    arrive(timed_message);
    UnexpectedMessage* message = unexpected.find({source, timed_message.tag});
    if (message == nullptr) return state.SkipWithError("no match");
    unexpected.claim(*message);
    unexpected.free(*message);
  }
}
BENCHMARK_CAPTURE(match_unexpected, named, timed_message.peer)->Apply(depths);
BENCHMARK_CAPTURE(match_unexpected, any_source, any_source)->Apply(depths);

/// Goes round some buffers in a random order. With more of them than entries, every use misses.
void registration_cache(benchmark::State& state, std::size_t buffers_per_entry) {
  constexpr std::uintptr_t buffer_bytes = 64 << 10;
  const auto entries = static_cast<std::size_t>(state.range(0));
  RegistrationCache cache{entries, entries * buffer_bytes};
  std::vector<std::uintptr_t> order(entries * buffers_per_entry);
  std::iota(order.begin(), order.end(), 1);
  std::shuffle(order.begin(), order.end(), std::mt19937{1});

  MemoryKey misses = 0;
  const auto use_every_buffer = [&] {
    for (const std::uintptr_t buffer : order) {
      const AddressRange range{buffer * buffer_bytes, (buffer + 1) * buffer_bytes};
      Registration* found = cache.acquire(range);
      cache.release(found != nullptr ? *found : cache.add(cache.widened(range), ++misses, true));
      benchmark::DoNotOptimize(cache.next_retired());
    }
  };
  use_every_buffer();
  while (state.KeepRunningBatch(std::ssize(order))) use_every_buffer();
  state.counters["miss_fraction"] = {static_cast<double>(misses - order.size()),
                                     benchmark::Counter::kAvgIterations};
}
BENCHMARK_CAPTURE(registration_cache, hit, 1)->ArgName("entries")->Arg(16)->Arg(1024)->Arg(65536);
BENCHMARK_CAPTURE(registration_cache, miss, 2)->ArgName("entries")->Arg(16)->Arg(1024)->Arg(65536);

}  // namespace
}  // namespace pollab
