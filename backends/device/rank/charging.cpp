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

// The cycle counter is trapped, and this clock leaves out the time in which others have the core.
nanoseconds host_cpu_time() {
  timespec time{};
  to_kernel(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + nanoseconds{time.tv_nsec};
}

bool is_measured(const Thread& self) {
  return self.library_depth == 0 && channel().setup.compute_scale > 0;
}

void charge_measured_time(Thread& self) {
  const nanoseconds taken = host_cpu_time() - self.host_cpu_time - stopwatch_overhead;
  // Readings scatter about the overhead. What one falls short by is set against the next.
  const Picoseconds owed = self.stopwatch_debt + taken;
  self.stopwatch_debt = std::clamp<Picoseconds>(owed, -stopwatch_overhead, Picoseconds{0});
  if (owed <= Picoseconds{0}) return;
  const auto scaled = std::chrono::round<Picoseconds>(owed * channel().setup.compute_scale);
  note_busy(self, scaled);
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
    const nanoseconds first = host_cpu_time();
    gap = host_cpu_time() - first;
  }
  std::ranges::sort(gaps);
  stopwatch_overhead = gaps[gaps.size() / 2];
}

void start_charging(Thread& self) {
  const Picoseconds block_cost = channel().setup.costs.basic_block;
  self.granted_blocks = INT64_MAX;
  if (self.library_depth > 0 && block_cost > Picoseconds{0}) {
    self.granted_blocks = std::max(next_pause() - self.clock, Picoseconds{0}) / block_cost + 1;
  }
  blocks_left = self.granted_blocks;
  if (is_measured(self)) self.host_cpu_time = host_cpu_time();
}

void finish_charging(Thread& self) {
  if (is_measured(self)) charge_measured_time(self);
  const std::int64_t blocks = self.granted_blocks - std::exchange(blocks_left, INT64_MAX);
  if (self.library_depth == 0 || blocks == 0) return;
  channel().totals.counted_blocks += static_cast<std::uint64_t>(blocks);
  spend(Activity::polling, blocks * channel().setup.costs.basic_block);
}

void discard_measured_time(Thread& self) {
  self.host_cpu_time = host_cpu_time();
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
  // A little work or a nap between two polls is only a way to wait.
  constexpr Picoseconds longest_nap = std::chrono::milliseconds{10};
  const bool follows_poll = std::exchange(self.has_polled_in_vain, false);
  if (self.is_helper || (follows_poll && duration <= longest_nap)) return;
  Picoseconds& busy_until = channel().totals.busy_until;
  busy_until = std::max(busy_until, self.clock + duration);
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
