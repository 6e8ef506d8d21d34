#include "pollab/backends/sim/caches.hpp"

#include <cmath>
#include <utility>

namespace pollab::sim {

RankCaches::RankCaches(const Hardware& hardware, std::uint64_t working_set_bytes)
    : hardware_(hardware), working_set_bytes_(static_cast<double>(working_set_bytes)) {}

Picoseconds RankCaches::cost_since(const ProbeCurve& curve, Picoseconds used_at) const {
  const double age_ns = std::chrono::duration<double, std::nano>{computed_ - used_at}.count();
  const double touched_kib =
      std::min(age_ns * hardware_.touch_bandwidth, working_set_bytes_) / 1024;
  if (touched_kib < curve.points.front().members) return Picoseconds{0};
  return Picoseconds{std::llround(curve.probe_ns(touched_kib) * 1000)};
}

Picoseconds RankCaches::fetch_engine() {
  return cost_since(hardware_.cold_call_curve, std::exchange(engine_used_at_, computed_));
}

Picoseconds RankCaches::use_strategy() {
  // Measured under `targeted`. Both miss in the same caches, so the ratio is one of cache lines.
  constexpr std::int64_t engine_to_strategy = 3;
  return cost_since(hardware_.cold_call_curve, std::exchange(strategy_used_at_, computed_)) /
         engine_to_strategy;
}

void RankCaches::compute_between_polls(Picoseconds cpu_time, const Schedule& schedule) {
  computed_ += cpu_time;
  engine_used_at_ += cpu_time;
  strategy_used_at_ += cpu_time;
  histories_.resize(schedule.segments.size());
  for (std::size_t index = 0; index < histories_.size(); ++index) {
    History& history = histories_[index];
    const auto members = static_cast<std::int64_t>(schedule.segments[index].member_count());
    for (auto batch = newest(history, members); batch != history.end(); ++batch)
      batch->probed_at += cpu_time;
  }
}

std::span<ColdProbes> RankCaches::begin_poll(const Schedule& schedule, const PollLimit& limit) {
  histories_.resize(schedule.segments.size());
  poll_.clear();
  for (const Segment& segment : schedule.segments)
    poll_.push_back(cold_probes(histories_[poll_.size()], segment, limit.passes));
  return poll_;
}

ColdProbes RankCaches::cold_probes(History& history, const Segment& segment,
                                   std::uint64_t passes) const {
  constexpr std::int64_t doorbells_per_line = 64;
  const std::uint64_t members = segment.member_count();
  const auto reach = static_cast<std::int64_t>(
      std::min(members, std::min(passes, members) * segment.probe_count()));

  std::int64_t stale = 0;
  Picoseconds total{0};
  for (auto batch = newest(history, static_cast<std::int64_t>(members));
       batch != history.end() && stale < reach; ++batch) {
    const Picoseconds each = cost_since(hardware_.cold_probe_curve, batch->probed_at);
    if (each == Picoseconds{0}) break;
    const std::int64_t probes = std::min(batch->members, reach - stale);
    stale += probes;
    total += probes * each;
  }
  if (stale == 0) return {};
  if (segment.source == Source::doorbells) total /= doorbells_per_line;
  return {.stale = stale, .extra = total / stale};
}

void RankCaches::end_poll(const Schedule& schedule) {
  for (std::size_t index = 0; index < poll_.size(); ++index) {
    const auto members = static_cast<std::int64_t>(schedule.segments[index].member_count());
    const std::int64_t probed = std::min(poll_[index].made, members);
    if (probed == 0) continue;
    History& history = histories_[index];
    const auto first = newest(history, members);
    const std::ptrdiff_t older_batches = first - history.begin();
    const auto unprobed = newest(history, members - probed);
    history.erase(history.begin() + older_batches, unprobed);
    history.push_back({.members = probed, .probed_at = computed_});
    shorten(history);
  }
}

/// Where the last so many members begin. A batch is split if need be, and members that the history
/// lacks have never been probed.
RankCaches::History::iterator RankCaches::newest(History& history, std::int64_t members) {
  auto first = history.end();
  for (; members > 0 && first != history.begin(); members -= first->members) {
    --first;
    if (first->members <= members) continue;
    const Batch older{.members = first->members - members, .probed_at = first->probed_at};
    first->members = members;
    return history.insert(first, older) + 1;
  }
  return members > 0 ? history.insert(first, {.members = members}) : first;
}

/// Joins the neighbours whose ages that changes least.
void RankCaches::shorten(History& history) {
  constexpr std::size_t most_batches = 8;
  const auto loss = [&](std::size_t older) {
    return static_cast<double>((history[older + 1].probed_at - history[older].probed_at).count()) *
           static_cast<double>(std::min(history[older].members, history[older + 1].members));
  };
  while (history.size() > most_batches) {
    std::size_t best = 0;
    for (std::size_t older = 1; older + 1 < history.size(); ++older) {
      if (loss(older) < loss(best)) best = older;
    }
    Batch& joined = history[best];
    const Batch& newer = history[best + 1];
    joined.members += newer.members;
    joined.probed_at += (newer.probed_at - joined.probed_at) / joined.members * newer.members;
    history.erase(history.begin() + static_cast<std::ptrdiff_t>(best) + 1);
  }
}

}  // namespace pollab::sim
