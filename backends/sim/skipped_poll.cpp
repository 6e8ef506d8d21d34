#include "pollab/backends/sim/skipped_poll.hpp"

namespace pollab::sim {
namespace {

Picoseconds pause_of(const PollLimit& limit, const Hardware& hardware) {
  switch (limit.pause) {
    case PollLimit::Pause::yield:
      return hardware.system_call_cost;
    case PollLimit::Pause::sleep:
      return hardware.system_call_cost + limit.sleep_interval + hardware.wakeup_cost;
    case PollLimit::Pause::none:
      break;
  }
  return Picoseconds{0};
}

/// Replays the last pass, whose outcome is already known.
struct ForetoldProber {
  [[nodiscard]] std::size_t scan(const Segment& segment, std::size_t first,
                                 std::size_t count) const {
    const bool hits = &segment == &hit_segment && first <= member && member < first + count;
    return hits ? member - first : count;
  }
  [[nodiscard]] bool poll_completions() const { return hit_segment.source == Source::completions; }

  const Segment& hit_segment;
  std::size_t member;
};

}  // namespace

void SkippedPoll::begin(Thread& thread, Schedule& schedule, const PollLimit& limit,
                        const Costs& costs, std::span<ColdProbes> cold) {
  thread_ = &thread;
  noise_ = &thread.noise();
  schedule_ = &schedule;
  limit_ = &limit;
  cold_ = cold;
  cold_total_ = done_ = Picoseconds{0};
  timetable_.draw_up(schedule, costs, pause_of(limit, costs.hardware));
  for (const ColdProbes& probes : cold) cold_total_ += probes.cost_of(probes.stale);
}

bool SkippedPoll::run_turn(const Inbox& inbox, Picoseconds deadline, Picoseconds lookahead) {
  origin_ = noise_->core_time(thread_->now()) - done_;
  stop_ = {};
  if (limit_->passes != PollLimit::unlimited) {
    stop_ = timetable_.after_passes(
        std::max<std::int64_t>(1, static_cast<std::int64_t>(limit_->passes)));
  }
  if (deadline < end_of_time) consider(timetable_.end_of_pass(offset_seeing(deadline)));
  if (const Picoseconds visible_at = inbox.completions.visible_at(); visible_at != never) {
    consider(timetable_.completion_poll(offset_seeing(visible_at)));
  }
  for (const Timetable::Scan& scan : timetable_.scans()) {
    if (const RingIndex& index = inbox.index_of(scan.source); !index.rings().empty())
      search(scan, index);
  }

  in_turn_ = true;
  thread_->work_until(stop_date(), Activity::polling, lookahead);
  in_turn_ = false;
  done_ = noise_->core_time(thread_->now()) - origin_;
  return done_ == work_to(stop_.offset);
}

// Walks the smaller of the two sets in the scan's own order, so the first visible write ends it.
void SkippedPoll::search(const Timetable::Scan& scan, const RingIndex& index) {
  const PeerSet& members = *scan.members;
  const std::span<const RingIndex::Ring> occupied = index.rings();
  const auto cursor = static_cast<std::size_t>(scan.cursor);

  if (members.size() < occupied.size()) {
    for (std::size_t step = 0, member = cursor; step < members.size(); ++step, ++member) {
      if (member == members.size()) member = 0;
      const Picoseconds visible_at = index.visible_at(members[member]);
      if (visible_at != never && consider(scan, member, visible_at)) return;
    }
  } else {
    std::size_t place = index.count_below(members[cursor]);
    for (std::size_t step = 0; step < occupied.size(); ++step, ++place) {
      if (place == occupied.size()) place = 0;
      const RingIndex::Ring& ring = occupied[place];
      if (!members.contains(ring.peer)) continue;
      if (consider(scan, members.count_below(ring.peer), ring.visible_at)) return;
    }
  }
}

/// Says whether the member's very first probe hits, which no later member can beat.
bool SkippedPoll::consider(const Timetable::Scan& scan, std::size_t member,
                           Picoseconds visible_at) {
  const Picoseconds earliest = offset_seeing(visible_at);
  const Stop first = timetable_.probe_of(scan, member, Picoseconds{1});
  const bool first_hits = first.offset >= earliest;
  consider(first_hits ? first : timetable_.probe_of(scan, member, earliest));
  return first_hits;
}

void SkippedPoll::consider(const Stop& stop) {
  if (!stop.precedes(stop_)) return;
  stop_ = stop;
  if (in_turn_) thread_->wake_by(stop_date());
}

[[gnu::flatten]] void SkippedPoll::on_write(Source source, Rank peer, Picoseconds visible_at) {
  if (!in_turn_) return;
  for (const Timetable::Scan& scan : timetable_.scans()) {
    if (scan.source == source && scan.members->contains(peer)) {
      consider(
          timetable_.probe_of(scan, scan.members->count_below(peer), offset_seeing(visible_at)));
    }
  }
}

[[gnu::flatten]] void SkippedPoll::on_completion(Picoseconds visible_at) {
  if (in_turn_) consider(timetable_.completion_poll(offset_seeing(visible_at)));
}

void SkippedPoll::on_deadline(Picoseconds deadline) {
  if (in_turn_) consider(timetable_.end_of_pass(offset_seeing(deadline)));
}

/// The least offset, among those still to come, that is reached at or after the date.
Picoseconds SkippedPoll::offset_seeing(Picoseconds date) const {
  const Picoseconds just_before = std::max(date - Picoseconds{1}, Picoseconds{0});
  const Picoseconds work =
      std::max(noise_->core_time(just_before) - origin_, done_) + Picoseconds{1};
  return cold_total_ == Picoseconds{0} ? work : offset_after(work);
}

Picoseconds SkippedPoll::cold_cost_to(Picoseconds offset) const {
  Picoseconds cost{0};
  for (const Timetable::Scan& scan : timetable_.scans())
    cost += cold_[scan.segment].cost_of(timetable_.probes_before(scan, offset + Picoseconds{1}));
  return cost;
}

/// The least positive offset that takes at least so much work.
Picoseconds SkippedPoll::offset_after(Picoseconds work) const {
  Picoseconds least = std::max(work - cold_total_, Picoseconds{1});
  if (work_to(least) >= work) return least;
  for (Picoseconds most = work; least < most;) {
    const Picoseconds middle = least + (most - least) / 2;
    if (work_to(middle) >= work) {
      most = middle;
    } else {
      least = middle + Picoseconds{1};
    }
  }
  return least;
}

Picoseconds SkippedPoll::stop_date() const {
  return stop_.offset == never ? never : noise_->wall_time(origin_ + work_to(stop_.offset));
}

PollResult SkippedPoll::settle(ProbeCounts& counts, const Hardware& hardware) {
  Picoseconds polling = done_;
  if (!cold_.empty()) {
    for (const Timetable::Scan& scan : timetable_.scans())
      cold_[scan.segment].made += timetable_.probes_before(scan, stop_.offset + Picoseconds{1});
  }
  if (limit_->pause == PollLimit::Pause::sleep) {
    const std::int64_t sleeps = stop_.empty_passes - (stop_.is_hit() ? 0 : 1);
    polling -= sleeps * pause_of(*limit_, hardware);
    thread_->account(Activity::waking, sleeps * (hardware.system_call_cost + hardware.wakeup_cost));
  }
  thread_->account(Activity::polling, polling);

  if (stop_.empty_passes > 0) skip_empty_passes(counts);
  if (!stop_.is_hit()) return {};
  CountingProber<ForetoldProber> prober{{schedule_->segments[stop_.segment], stop_.member}, counts};
  return run_pass(*schedule_, prober);
}

void SkippedPoll::skip_empty_passes(ProbeCounts& counts) {
  const std::int64_t passes = stop_.empty_passes;
  for (const Timetable::Scan& scan : timetable_.scans()) {
    const std::int64_t probes = passes * scan.probes_per_pass;
    count_probes(counts, scan.source, static_cast<std::uint64_t>(probes), 0);
    if (scan.probes_per_pass == scan.size) continue;
    schedule_->segments[scan.segment].cursor =
        (*scan.members)[static_cast<std::size_t>((scan.cursor + probes) % scan.size)];
  }
  const std::int64_t polls = timetable_.completion_polls_in(passes);
  counts.completion_polls += static_cast<std::uint64_t>(polls);
  schedule_->completion_skips_left = static_cast<std::uint32_t>(
      schedule_->completion_skips_left + polls * schedule_->completion_period - passes);
}

}  // namespace pollab::sim
