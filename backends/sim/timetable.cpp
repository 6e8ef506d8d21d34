#include "pollab/backends/sim/timetable.hpp"

namespace pollab::sim {

void Timetable::draw_up(const Schedule& schedule, const Costs& costs, Picoseconds pause) {
  pause_ = pause;
  completion_cost_ = costs.completion_poll;
  period_ = schedule.completion_period;
  skips_ = schedule.completion_skips_left;
  scans_.clear();

  Picoseconds elapsed = costs.pass_overhead(schedule);
  bool follows_completions = false;
  const auto segments = static_cast<std::uint32_t>(schedule.segments.size());
  for (std::uint32_t step = 0, index = schedule.first_segment; step < segments; ++step, ++index) {
    if (index == segments) index = 0;
    const Segment& segment = schedule.segments[index];
    if (segment.source == Source::completions) {
      completion_segment_ = index;
      completion_end_ = elapsed + completion_cost_;
      follows_completions = true;
    } else if (const auto probes = static_cast<std::int64_t>(segment.probe_count()); probes > 0) {
      scans_.push_back({.members = segment.members,
                        .source = segment.source,
                        .follows_completions = follows_completions,
                        .segment = index,
                        .size = static_cast<std::int64_t>(segment.member_count()),
                        .probes_per_pass = probes,
                        .cursor = static_cast<std::int64_t>(segment.cursor_index()),
                        .probe_cost = costs.probe(segment.source, segment.member_count()),
                        .start = elapsed});
      elapsed += probes * scans_.back().probe_cost;
    }
  }
  passes_apart_ = elapsed + pause;
}

std::int64_t Timetable::pass_before(Picoseconds offset) const {
  offset -= Picoseconds{1};
  if (offset < passes_apart_) return 0;
  if (offset < skips_ * passes_apart_) return offset / passes_apart_;
  if (period_ == 1 && skips_ == 0) return offset / (passes_apart_ + completion_cost_);

  // From here on, each round of passes begins with the one that polls the completion queue.
  offset -= skips_ * passes_apart_;
  const Picoseconds round = period_ * passes_apart_ + completion_cost_;
  const Picoseconds into_round = std::max(offset % round - completion_cost_, Picoseconds{0});
  return skips_ + offset / round * period_ + into_round / passes_apart_;
}

std::int64_t Timetable::probes_before(const Scan& scan, Picoseconds offset) const {
  const std::int64_t pass = pass_before(offset);
  const Picoseconds into_scan = offset - Picoseconds{1} - start_of(scan, pass);
  return pass * scan.probes_per_pass +
         std::clamp<std::int64_t>(into_scan / scan.probe_cost, 0, scan.probes_per_pass);
}

Timetable::Stop Timetable::probe_of(const Scan& scan, std::size_t member,
                                    Picoseconds earliest) const {
  // A scan's probes are numbered through all passes. The cursor's member gets number 0.
  std::int64_t number = static_cast<std::int64_t>(member) - scan.cursor;
  if (number < 0) number += scan.size;

  if (scan.probes_per_pass == scan.size) {
    // Every pass has it, which spares four divisions.
    const Picoseconds into_scan = (number + 1) * scan.probe_cost;
    std::int64_t pass = pass_before(earliest);
    if (start_of(scan, pass) + into_scan < earliest) ++pass;
    return {.offset = start_of(scan, pass) + into_scan,
            .empty_passes = pass,
            .segment = scan.segment,
            .member = static_cast<std::uint32_t>(member)};
  }

  const std::int64_t too_early = probes_before(scan, earliest);
  if (number < too_early) number += (too_early - number + scan.size - 1) / scan.size * scan.size;

  const std::int64_t pass = number / scan.probes_per_pass;
  return {.offset = start_of(scan, pass) + (number % scan.probes_per_pass + 1) * scan.probe_cost,
          .empty_passes = pass,
          .segment = scan.segment,
          .member = static_cast<std::uint32_t>(member)};
}

Timetable::Stop Timetable::completion_poll(Picoseconds earliest) const {
  std::int64_t pass = skips_ + completion_polls_in(pass_before(earliest)) * period_;
  if (start_of(pass) + completion_end_ < earliest) pass += period_;
  return {.offset = start_of(pass) + completion_end_,
          .empty_passes = pass,
          .segment = completion_segment_};
}

Timetable::Stop Timetable::end_of_pass(Picoseconds earliest) const {
  const Stop current = after_passes(pass_before(earliest) + 1);
  return current.offset >= earliest ? current : after_passes(current.empty_passes + 1);
}

}  // namespace pollab::sim
