// The history of paths, set against plain lists that forget nothing.
#include "pollab/backends/sim/path/history.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace pollab::sim {
namespace {

using TimeByKind = std::map<std::pair<PathPart, PhaseId>, std::int64_t>;

/// `ticks` has the part and phase of each picosecond.
struct MirroredPath {
  PathEnd end;
  std::vector<TimeByKind::key_type> ticks;
};

TEST(PathHistory, CondensingKeepsAllSumsFromACutAndBoundsItsSize) {
  std::mt19937 bits{1};
  PathHistory history;
  std::vector<MirroredPath> paths(8);
  for (MirroredPath& path : paths) path.end = history.branch({});
  std::vector<Picoseconds> cuts;

  for (int round = 1; round <= 600; ++round) {
    const std::vector<MirroredPath> earlier = paths;
    for (MirroredPath& path : paths) {
      if (bits() % 4 == 0) {
        const MirroredPath& other = earlier[bits() % earlier.size()];
        path = {history.branch(other.end), other.ticks};
      }
      const auto first = static_cast<std::int64_t>(bits() % 4);
      for (const std::int64_t duration : {first, 4 - first}) {
        const PathStretch stretch{Picoseconds{duration}, static_cast<PathPart>(bits() % 3),
                                  static_cast<PhaseId>(bits() % 5)};
        history.extend(path.end, stretch);
        path.ticks.insert(path.ticks.end(), duration, {stretch.part, stretch.phase});
      }
    }
    const Picoseconds now = paths.front().end.time;
    if (round % 170 == 0) cuts.push_back(now - Picoseconds{1});
    if (round % 50 > 0) continue;
    cuts.push_back(now);
    history.condense(cuts);
    cuts.pop_back();
  }

  EXPECT_LT(history.legs(), 8 * paths.size());
  for (const MirroredPath& path : paths) {
    for (const Picoseconds cut : cuts) {
      TimeByKind expected;
      for (auto tick = path.ticks.begin() + cut.count(); tick != path.ticks.end(); ++tick)
        ++expected[*tick];
      TimeByKind traced;
      PathHistory::trace_back(path.end, cut, never, [&](const PathStretch& stretch) {
        traced[{stretch.part, stretch.phase}] += stretch.duration.count();
      });
      EXPECT_EQ(traced, expected);
    }
  }
  paths.clear();
  EXPECT_EQ(history.legs(), 0);
}

}  // namespace
}  // namespace pollab::sim
