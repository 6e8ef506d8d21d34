#include "pollab/mpi/simulated/test_loop.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "pollab/backends/sim/run.hpp"
#include "pollab/mpi/simulated/test_loops.hpp"

namespace pollab::mpi {
namespace {

/// Paces are measured, and calls skipped, in whole laps. That keeps the phase of a loop whose round
/// has up to 8 unlike calls.
constexpr std::int64_t calls_per_lap = 840;
/// A loop that watches the clock sees it jump by at most the loop's age, divided by this.
constexpr std::int64_t clock_resolution = 1000;
/// A loop that takes the host longer than this between its calls has work to do.
constexpr Picoseconds longest_idle_gap = std::chrono::microseconds{2};
/// A call that takes this long costs the host a switch of ranks, and so counts as several.
constexpr Picoseconds slow_call = std::chrono::microseconds{1};
constexpr std::uint64_t slow_call_weight = 4;
constexpr int most_share_halvings = 6;

/// amount * numerator / denominator, whose product may not fit 64 bits.
template <class Integer>
Integer in_proportion(Integer amount, std::int64_t numerator, std::int64_t denominator) {
  __extension__ using Wide = __int128;
  return static_cast<Integer>(Wide{amount} * numerator / denominator);
}

}  // namespace

TestLoop::TestLoop(sim::SimRank& rank, const ProgramClock& clock, TestLoops& all)
    : rank_(rank),
      cluster_(rank.fabric.host().cluster),
      thread_(rank.fabric.host().application),
      clock_(clock),
      all_(all),
      is_alone_(thread_.placement().shared_core == nullptr &&
                cluster_.spec.engine.progress_thread == ProgressThread::off) {
  all.add(*this);
}

Picoseconds TestLoop::on_empty_test(const Schedule& schedule, Picoseconds longest) {
  return count_empty_test() && !may_yet_find_data(schedule) ? stretch(longest) : Picoseconds{0};
}

// Data may lie for ever in a ring that nobody polls. But the loop's other calls may have other
// schedules, and those may probe only one ring in a pass.
bool TestLoop::may_yet_find_data(const Schedule& schedule) const {
  constexpr std::int64_t calls_per_ring = 8;
  const std::int64_t rings = std::int64_t{cluster_.spec.ranks} + cluster_.spec.engine.idle_rings;
  const sim::Inbox& inbox = rank_.reception.inbox;
  return inbox.holds_anything_for(schedule) ||
         (!inbox.rings.rings().empty() && calls_ < calls_per_ring * rings);
}

void TestLoop::confirm_hang(Picoseconds now) {
  confirmed_at_call_ = calls_ + all_.calls_to_confirm_hang();
  thread_.wake_by(std::max(now, thread_.now()));
}

Counters TestLoop::read_counters() const {
  // With a progress thread, the endpoint would wait for the lock that this test holds.
  if (cluster_.spec.engine.progress_thread == ProgressThread::off)
    return rank_.endpoint().counters();
  Counters counters;
  rank_.fabric.read_counters(counters);
  return counters;
}

bool TestLoop::count_empty_test() {
  if (calls_ > 0 && has_set_new_deadline()) restart();
  if (calls_++ == 0) begin();
  const bool ends_lap = calls_ % calls_per_lap == 0;
  if (ends_lap) end_lap();
  if (!is_idle() || calls_ < confirmed_at_call_.value_or(0)) return false;

  // One stretch for each reading, or several would add up between two of them.
  if (watches_clock()) return is_alone_ && clock_.readings != readings_at_stretch_;
  if (is_alone_) return ends_lap;
  // The other thread would get too much of the core, or none of the lock. That is harmless only on
  // the way to a timeout.
  if (!ends_lap || !cluster_.looks_hung()) return false;
  if (confirmed_at_call_) return true;
  confirmed_at_call_ = calls_ + all_.calls_to_confirm_hang();
  return false;
}

void TestLoop::begin() {
  began_at_ = thread_.now();
  readings_at_call_ = clock_.readings;
  fewest_readings_ = std::numeric_limits<std::uint64_t>::max();
  longest_sleep_ = {};
}

// The clock's jumps grow with the loop's age, and would soon dwarf each of a series of short
// deadlines. A new deadline shows as more readings than one round of the loop makes.
bool TestLoop::has_set_new_deadline() {
  const std::uint64_t readings =
      clock_.readings - std::exchange(readings_at_call_, clock_.readings);
  if (readings > 0) fewest_readings_ = std::min(fewest_readings_, readings);
  return was_stretched_ && readings > fewest_readings_;
}

// The first half of a share lets the loop settle, as one that backs off has to. The second half
// gives its pace, and so does each further one.
void TestLoop::end_lap() {
  if (calls_ == calls_per_lap) ++all_.looping_ranks;
  if (2 * (calls_ - (sample_ ? sample_->calls : 0)) >= share()) take_sample();
}

std::int64_t TestLoop::share() const {
  const Picoseconds call =
      pace_ ? pace_->time / pace_->calls : (thread_.now() - began_at_) / calls_;
  const std::uint64_t divisor = all_.looping_ranks * (call > slow_call ? slow_call_weight : 1);
  return static_cast<std::int64_t>(cluster_.platform.literal_tests / divisor >> share_halvings_);
}

void TestLoop::take_sample() {
  const Sample latest{calls_, thread_.now() - skipped_time_, read_counters() - skipped_};
  readings_before_pace_ = std::exchange(readings_at_sample_, clock_.readings);
  const std::optional<Sample> earlier = std::exchange(sample_, latest);
  if (!earlier) return;

  pace_ = {latest.calls - earlier->calls, latest.time - earlier->time,
           latest.counters - earlier->counters};
  const Counters& counted = pace_->counters;
  const double gap_ps =
      static_cast<double>(counted.computing_ps) / static_cast<double>(pace_->calls);
  // If computation is free, all that is charged is readings of the clock.
  const double scale = cluster_.platform.compute_scale;
  works_ = counted.messages > 0 || counted.copying_ps > 0 ||
           (scale > 0 && gap_ps > scale * static_cast<double>(longest_idle_gap.count()));
}

Picoseconds TestLoop::stretch(Picoseconds longest) {
  const Picoseconds start = thread_.now();
  readings_at_stretch_ = clock_.readings;
  if (watches_clock()) longest = std::min(longest, (start - began_at_) / clock_resolution);
  Stretch stretch =
      most_within(std::min({longest, clock_.alarm_due - start, sim::end_of_time / 2 - start}));
  if (stretch.calls <= 0) return Picoseconds{0};
  const bool was_confirmed = confirmed_at_call_.has_value();
  if (was_confirmed) all_.warn_of_counted_loop(thread_.rank, calls_);
  was_stretched_ = true;

  const Picoseconds end = start + stretch.duration;
  first_visible_at_ = window_written_at_ = never;
  if (!is_alone_ || cluster_.kernel.may_be_disturbed_by(end, cluster_.network.lookahead()))
    park_until(end);
  if (confirmed_at_call_ && !was_confirmed && first_visible_at_ == never) {
    was_stretched_ = false;
    thread_.set_clock(start);
    return Picoseconds{0};
  }
  if (!was_confirmed) all_.warn_of_stretching(thread_.rank, calls_);
  if (first_visible_at_ <= end) stretch = most_within(first_visible_at_ - Picoseconds{1} - start);
  charge(stretch);
  // After an arrival this goes back a little, and the calls that lead up to it are really made.
  if (is_alone_) thread_.set_clock(start + stretch.duration);
  // But the very next call would see a write to a window, so its time must have come.
  if (window_written_at_ != never && window_written_at_ > thread_.now())
    thread_.spend(sim::Activity::polling, window_written_at_ - thread_.now());
  if (sim::Trace* trace = thread_.placement().trace)
    trace->add_span(thread_.placement().track, sim::Activity::polling, start, thread_.now());

  if (first_visible_at_ != never) restart();
  return stretch.duration;
}

void TestLoop::park_until(Picoseconds end) {
  is_parked_ = true;
  if (may_be_counting()) all_.look_out_for_hang(began_at_, std::max(thread_.now(), woke_at_));
  thread_.block_until(end);
  is_parked_ = false;
  woke_at_ = thread_.now();
}

TestLoop::Stretch TestLoop::most_within(Picoseconds limit) const {
  std::int64_t calls = in_proportion(limit.count(), pace_->calls, pace_->time.count());
  if (!watches_clock()) calls -= calls % calls_per_lap;
  return {calls, Picoseconds{in_proportion(pace_->time.count(), calls, pace_->calls)}};
}

void TestLoop::charge(const Stretch& stretch) {
  for (const CounterField& field : counter_fields()) {
    skipped_.*field.member +=
        in_proportion(pace_->counters.*field.member, stretch.calls, pace_->calls);
  }
  skipped_.skipped_tests += static_cast<std::uint64_t>(stretch.calls);
  skipped_time_ += stretch.duration;
  // What rounding has left, so that the six times still add up.
  skipped_.sleeping_ps = static_cast<std::uint64_t>(skipped_time_.count()) - skipped_.polling_ps -
                         skipped_.matching_ps - skipped_.posting_ps - skipped_.computing_ps;
}

void TestLoop::amend(Counters& counters) const {
  counters += skipped_;
  // To the thread, all of that time was sleep.
  counters.sleeping_ps -= static_cast<std::uint64_t>(skipped_time_.count());
}

void TestLoop::on_arrival(Picoseconds visible_at) {
  // It was a wait, as far as can be seen. A program that waits often need not prove that each time.
  if (std::exchange(was_stretched_, false) && share_halvings_ < most_share_halvings)
    ++share_halvings_;
  if (!is_parked_) return restart();
  first_visible_at_ = std::min(first_visible_at_, visible_at);
  thread_.wake_by(visible_at);
}

void TestLoop::on_window_written(Picoseconds visible_at) {
  if (is_parked_) window_written_at_ = std::min(window_written_at_, visible_at);
  on_arrival(visible_at);
}

void TestLoop::on_other_work() {
  // A loop that gives up just after its clock went back must not act in the others' past.
  if (is_alone_ && thread_.now() < woke_at_) {
    all_.warn_of_stretching(thread_.rank, calls_);
    thread_.spend(sim::Activity::polling, woke_at_ - thread_.now());
  }
  restart();
}

void TestLoop::on_sleep(Picoseconds duration) {
  if (duration <= longest_sleep_) return;
  longest_sleep_ = duration;
  if (sample_) restart();
}

void TestLoop::restart() {
  if (std::exchange(calls_, 0) < calls_per_lap) return;
  --all_.looping_ranks;
  sample_.reset();
  pace_.reset();
  confirmed_at_call_.reset();
  was_stretched_ = false;
}

void allow_stretched_tests(const ProgramClock& clock, std::shared_ptr<TestLoops>& loops) {
  sim::SimRank& rank = sim::running_rank();
  sim::Cluster& cluster = rank.fabric.host().cluster;
  if (cluster.platform.literal_tests == 0 || cluster.platform.literal_polling) return;
  if (!loops) loops = std::make_shared<TestLoops>(cluster);
  rank.tests.observe_with([&] { return std::make_unique<TestLoop>(rank, clock, *loops); });
}

}  // namespace pollab::mpi
