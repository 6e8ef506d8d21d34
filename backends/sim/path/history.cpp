#include "pollab/backends/sim/path/history.hpp"

#include <memory>

#include "pollab/simmodels/cluster/prefetch.hpp"

namespace pollab::sim {
namespace {

void add_to_sums(PathStretches& sums, const PathStretch& stretch) {
  const auto same = std::ranges::find_if(sums, [&](const PathStretch& sum) {
    return sum.part == stretch.part && sum.phase == stretch.phase;
  });
  if (same == sums.end()) return sums.push_back(stretch);
  same->duration += stretch.duration;
}

}  // namespace

void sum_up(PathStretches& stretches, std::size_t count) {
  PathStretches sums;
  const auto rest = stretches.begin() + static_cast<std::ptrdiff_t>(count);
  for (auto stretch = stretches.begin(); stretch != rest; ++stretch) add_to_sums(sums, *stretch);
  sums.insert(sums.end(), rest, stretches.end());
  stretches = std::move(sums);
}

PathEnd PathHistory::branch(const PathEnd& from) {
  if (spare_.empty()) spare_.push_back(&legs_.emplace_back());
  Leg* leg = spare_.back();
  spare_.pop_back();
  if (!spare_.empty()) prefetch_bytes(spare_.back(), sizeof(Leg));
  leg->history = this;
  leg->before = from.leg;
  leg->begin = from.time;
  leg->stretches.clear();
  return {leg, from.time};
}

void PathHistory::extend(PathEnd& path, const PathStretch& stretch) {
  if (stretch.duration <= Picoseconds{0}) return;
  PathStretches& stretches = path.leg->stretches;
  if (!stretches.empty() && stretches.back().part == stretch.part &&
      stretches.back().phase == stretch.phase) {
    stretches.back().duration += stretch.duration;
  } else {
    if (stretches.size() == stretches_per_leg) path = branch(path);
    path.leg->stretches.push_back(stretch);
  }
  path.time += stretch.duration;
}

// A loop, since a long path would overflow a rank's stack.
void PathHistory::discard(Leg* leg) {
  do {
    spare_.push_back(leg);
    if (leg->stretches.capacity() > stretches_per_leg) {
      // Nothing else makes a small vector give up its memory.
      std::destroy_at(&leg->stretches);
      std::construct_at(&leg->stretches);
    }
    leg = leg->before.detach();
  } while (leg != nullptr && --leg->holders == 0);
}

void PathHistory::condense(std::span<const Picoseconds> cuts) {
  for (Leg& leg : legs_) {
    if (leg.holders > 0 && leg.begin <= cuts.front()) leg.before.reset();
  }
  for (const Leg& leg : legs_) {
    if (leg.before == nullptr || leg.before->holders > 1 || leg.begin > cuts.back()) continue;
    const Picoseconds last_cut = *(std::ranges::lower_bound(cuts, leg.begin) - 1);
    merge_with_earlier(*leg.before, last_cut, leg.begin);
  }
}

/// Only a leg with one holder is known to be left at `end`, and nowhere else.
void PathHistory::merge_with_earlier(Leg& leg, Picoseconds earliest, Picoseconds end) {
  const auto may_merge = [&] {
    return leg.before != nullptr && leg.before->holders == 1 && leg.before->begin >= earliest;
  };
  if (!may_merge()) return;
  PathStretches sums;
  const auto add = [&](const PathStretch& stretch) { add_to_sums(sums, stretch); };
  visit_between(leg, leg.begin, end, add);
  while (may_merge()) {
    const LegRef earlier = std::move(leg.before);
    visit_between(*earlier, earlier->begin, leg.begin, add);
    leg.begin = earlier->begin;
    leg.before = std::move(earlier->before);
  }
  leg.stretches = std::move(sums);
}

}  // namespace pollab::sim
