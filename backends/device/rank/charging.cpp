#include "pollab/backends/device/rank/charging.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "pollab/backends/device/rank/scheduler.hpp"

namespace pollab::device::rank {
namespace {

using sim::Activity;
using std::chrono::nanoseconds;

constinit nanoseconds stopwatch_overhead{0};

/// The wall clock is the finer, and the CPU clock leaves out the time in which others have the
/// core.
nanoseconds read_stopwatch(const Stopwatch& stopwatch) {
  constexpr nanoseconds least_preemption{5000};
  const nanoseconds passed = host_time(CLOCK_MONOTONIC) - stopwatch.wall_time;
  if (passed < least_preemption) return passed;
  return std::min(passed, host_time(CLOCK_THREAD_CPUTIME_ID) - stopwatch.cpu_time);
}

bool is_measured(const Thread& self) {
  return self.library_depth == 0 && channel().setup.compute_scale > 0;
}

void put_off_hang(const Thread& self, Picoseconds duration) {
  Picoseconds& busy_until = channel().totals.busy_until;
  busy_until = std::max(busy_until, self.clock + duration);
}

/// One long reading may be the host's doing, so it is their sum that tells work from waiting.
bool is_at_work(Stopwatch& stopwatch, Picoseconds computed) {
  constexpr Picoseconds most_between_polls = std::chrono::microseconds{20};
  constexpr Picoseconds least_work = std::chrono::milliseconds{1};
  const std::uint64_t polls = channel().totals.empty_polls;
  if (std::exchange(stopwatch.polls_seen, polls) != polls) computed -= most_between_polls;
  stopwatch.work = std::clamp(stopwatch.work + computed, Picoseconds{0}, 2 * least_work);
  return stopwatch.work > least_work;
}

void charge_measured_time(Thread& self) {
  // What other ranks have left of the caches is not the application's doing.
  constexpr nanoseconds warming_up{500};
  Stopwatch& stopwatch = self.stopwatch;
  nanoseconds taken = read_stopwatch(stopwatch) - stopwatch_overhead;
  const Picoseconds turn = channel().turn_start;
  if (std::exchange(stopwatch.turn, turn) != turn) stopwatch.cold_readings = 2;
  if (stopwatch.cold_readings > 0) {
    --stopwatch.cold_readings;
    taken -= warming_up;
  }
  // Readings scatter about the overhead. What one falls short by is set against the next.
  const Picoseconds owed = stopwatch.debt + taken;
  stopwatch.debt = std::clamp<Picoseconds>(owed, -stopwatch_overhead, Picoseconds{0});
  const bool works = is_at_work(stopwatch, std::max(owed, Picoseconds{0}));
  if (owed <= Picoseconds{0}) return;
  const auto scaled = std::chrono::round<Picoseconds>(owed * channel().setup.compute_scale);
  if (works) put_off_hang(self, scaled);
  spend(Activity::computing, scaled);
}

void add_to_trace(const Span& span) {
  constexpr std::uint32_t spare_spans = 64;
  Channel& shared = channel();
  if (shared.span_count > 0) {
    Span& last = shared.spans[shared.span_count - 1];
    const bool continues = last.activity == span.activity && last.end == span.begin &&
                           last.is_helper_thread == span.is_helper_thread;
    if (continues || shared.span_count == shared.spans.size()) {
      last.end = std::max(last.end, span.end);
      return;
    }
  }
  shared.spans[shared.span_count++] = span;
  if (shared.span_count + spare_spans > shared.spans.size()) end_turn_soon();
}

}  // namespace

void calibrate_stopwatch() {
  if (channel().setup.compute_scale == 0) return;
  std::array<nanoseconds, 101> gaps{};
  for (nanoseconds& gap : gaps) {
    start_stopwatch(*this_thread);
    gap = read_stopwatch(this_thread->stopwatch);
  }
  std::ranges::sort(gaps);
  stopwatch_overhead = gaps[gaps.size() / 2];
}

void start_charging(Thread& self) {
  const Picoseconds block_cost = channel().setup.costs.basic_block;
  self.granted_blocks = INT64_MAX;
  if (self.library_depth > 0 && block_cost > Picoseconds{0}) {
    const Picoseconds left = std::max(next_pause() - self.clock, Picoseconds{0});
    self.granted_blocks = code_is_counted() ? left / block_cost + 1 : 1;
  }
  blocks_left = self.granted_blocks;
  if (is_measured(self)) start_stopwatch(self);
}

void finish_charging(Thread& self) {
  if (is_measured(self)) charge_measured_time(self);
  const std::int64_t blocks = self.granted_blocks - std::exchange(blocks_left, INT64_MAX);
  if (self.library_depth == 0 || blocks == 0) return;
  channel().totals.counted_blocks += static_cast<std::uint64_t>(blocks);
  spend(Activity::polling, blocks * channel().setup.costs.basic_block);
}

void start_stopwatch(Thread& self) {
  self.stopwatch.cpu_time = host_time(CLOCK_THREAD_CPUTIME_ID);
  self.stopwatch.wall_time = host_time(CLOCK_MONOTONIC);
}

void rewind_stopwatch(Thread& self, nanoseconds cpu_time) {
  const nanoseconds kept = std::max(cpu_time - self.stopwatch.cpu_time, nanoseconds{0});
  start_stopwatch(self);
  self.stopwatch.cpu_time -= kept;
  self.stopwatch.wall_time -= kept;
}

bool code_is_counted() {
  return channel().totals.counted_blocks > 0;
}

void spend(Activity activity, Picoseconds cpu_time) {
  Thread& self = *this_thread;
  self.clock += cpu_time;
  account(self, activity, self.clock - cpu_time);
}

void account(Thread& self, Activity activity, Picoseconds begin) {
  Channel& shared = channel();
  const Picoseconds cpu_time = self.clock - begin;
  self.cpu_time += cpu_time;
  shared.totals.cpu_time += cpu_time;
  if (self.index == 0) shared.totals.spent[static_cast<std::size_t>(activity)] += cpu_time;
  if (shared.setup.traces) add_to_trace({activity, self.index != 0, begin, self.clock});
}

void note_busy(Thread& self, Picoseconds duration) {
  // A nap between two polls is only a way to wait.
  constexpr Picoseconds longest_nap = std::chrono::milliseconds{10};
  const bool follows_poll = std::exchange(self.has_polled_in_vain, false);
  if (self.is_helper || (follows_poll && duration <= longest_nap)) return;
  put_off_hang(self, duration);
}

Activity present_activity(const Thread& self) {
  return self.library_depth == 0 ? Activity::computing : Activity::polling;
}

}  // namespace pollab::device::rank

/// What `-fsanitize-coverage=trace-pc` calls in each basic block.
POLLAB_STAND_IN void __sanitizer_cov_trace_pc() {
  using namespace pollab::device::rank;
  if (--blocks_left <= 0) [[unlikely]] {
    const Call pause;
  }
}
