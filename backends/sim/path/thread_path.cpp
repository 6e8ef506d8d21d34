#include "pollab/backends/sim/path/thread_path.hpp"

#include <numeric>
#include <utility>

namespace pollab::sim {
namespace {

/// A long loop of tests keeps the order of at least so many of its latest stretches.
constexpr std::size_t ordered_stretches = 32;

Picoseconds share_of(Picoseconds amount, Picoseconds numerator, Picoseconds denominator) {
  __extension__ using Wide = __int128;
  if (amount == Picoseconds{0} || numerator == denominator) return amount;
  if (amount == denominator) return numerator;
  return Picoseconds{
      static_cast<std::int64_t>(Wide{amount.count()} * numerator.count() / denominator.count())};
}

/// What noise and other threads have left it since then. Of a shared core, the present turn counts.
Picoseconds core_time_since(const Thread& thread, Picoseconds since) {
  const Thread::Placement& place = thread.placement();
  if (place.shared_core != nullptr && place.shared_core->holder() == &thread)
    since = std::clamp(place.shared_core->turn_start(), since, thread.now());
  return place.noise.core_time(thread.now()) - place.noise.core_time(since);
}

}  // namespace

ThreadPath::ThreadPath(const Thread& thread, PathHistory& history)
    : thread_(thread),
      history_(history),
      path_(history.branch({})),
      longest_wait_(2 * ordered_stretches) {}

ThreadPath::Spent ThreadPath::take_spent() {
  Spent spent;
  for (std::size_t activity = 0; activity < activity_count; ++activity) {
    const Picoseconds total = thread_.spent(static_cast<Activity>(activity));
    spent[activity] = total - std::exchange(noted_spent_[activity], total);
  }
  return spent;
}

void ThreadPath::catch_up() {
  catch_up_from(noted_until_);
}

// Within one poll, probes and pauses alternate, so a part of it gets its share of each.
void ThreadPath::catch_up_from(Picoseconds from) {
  const Picoseconds whole = thread_.now() - noted_until_;
  if (whole <= Picoseconds{0}) return;
  noted_until_ = thread_.now();
  const Spent spent = take_spent();
  const auto on = [&](Activity activity) { return spent[static_cast<std::size_t>(activity)]; };

  const Picoseconds kept = noted_until_ - from;
  const Picoseconds busy = std::reduce(spent.begin(), spent.end());
  Picoseconds kept_busy = share_of(busy, kept, whole);
  // Losing the core is no such alternation: a message lies there until the core is back.
  if (kept < whole && !thread_.is_undisturbed()) {
    const bool has_paused = on(Activity::waking) > Picoseconds{0};
    kept_busy = std::min(has_paused ? kept_busy : busy, core_time_since(thread_, from));
  }
  Picoseconds left = kept;
  const auto take = [&](Picoseconds time) {
    const Picoseconds share = std::min(left, share_of(time, kept_busy, busy));
    left -= share;
    return share;
  };
  // The application's computing is noted apart, so what is left of it is that of reductions.
  const Picoseconds handling =
      take(on(Activity::matching) + on(Activity::copying) + on(Activity::computing));
  const Picoseconds polling = take(on(Activity::polling));
  const Picoseconds posting = take(on(Activity::posting));
  add(PathPart::matching_and_copying, handling);
  // Outside a wait, "polling" is the reading of packets and a strategy's bookkeeping.
  add(is_waiting_ ? PathPart::scan : PathPart::matching_and_copying, polling);
  add(PathPart::posting, posting);
  add(PathPart::sleeping, left);
}

void ThreadPath::catch_up_as(PathPart on_core, PathPart off_core) {
  const Picoseconds whole = thread_.now() - noted_until_;
  if (whole <= Picoseconds{0}) return;
  noted_until_ = thread_.now();
  const Spent spent = take_spent();
  const Picoseconds busy = std::min(whole, std::reduce(spent.begin(), spent.end()));
  add(on_core, busy);
  add(off_core, whole - busy);
}

void ThreadPath::add(PathPart part, Picoseconds duration) {
  if (duration <= Picoseconds{0}) return;
  if (!is_waiting_) return history_.extend(path_, {duration, part, phase});
  wait_.push_back({duration, part, phase});
  if (wait_.size() < longest_wait_) return;
  sum_up(wait_, wait_.size() - ordered_stretches);
  longest_wait_ = 2 * wait_.size();
}

void ThreadPath::begin_wait() {
  if (is_waiting_) return;
  catch_up();
  is_waiting_ = true;
}

void ThreadPath::end_wait(PathPart polls) {
  catch_up();
  is_waiting_ = false;
  for (PathStretch stretch : wait_) {
    if (stretch.part == PathPart::scan) stretch.part = polls;
    history_.extend(path_, stretch);
  }
  wait_.clear();
  longest_wait_ = 2 * ordered_stretches;
}

void ThreadPath::forget_wait_until(Picoseconds time) {
  if (time >= noted_until_) {
    wait_.clear();
    return catch_up_from(time);
  }
  Picoseconds left = time - path_.time;
  auto first = wait_.begin();
  for (; first->duration <= left; ++first) left -= first->duration;
  first->duration -= left;
  wait_.erase(wait_.begin(), first);
}

void ThreadPath::follow(const PathEnd& other) {
  forget_wait_until(other.time);
  path_ = history_.branch(other);
}

void ThreadPath::follow(const Journey& journey, Picoseconds arrival) {
  forget_wait_until(arrival);
  path_ = history_.branch(journey.posted);
  Picoseconds left = arrival - journey.posted.time;
  const auto take = [&left](Picoseconds time) {
    time = std::min(time, left);
    left -= time;
    return time;
  };
  const Picoseconds retries = take(journey.retries);
  history_.extend(path_, {take(journey.adapter_queue), PathPart::adapter_queue, journey.phase});
  history_.extend(path_, {take(journey.link_queue), PathPart::link_queue, journey.phase});
  history_.extend(path_, {left, PathPart::wire, journey.phase});
  history_.extend(path_, {retries, PathPart::retries, journey.phase});
}

}  // namespace pollab::sim
