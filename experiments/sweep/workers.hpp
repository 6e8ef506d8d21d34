// Many points, as many at once as the cores and the memory allow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "pollab/experiments/results/results.hpp"
#include "pollab/experiments/sweep/machine.hpp"

namespace pollab {

struct Resources {
  std::size_t jobs = usable_cores();
  std::uint64_t memory_bytes = usable_memory_bytes();
};

/// Runs `point_at(0)` up to `point_at(count - 1)`, and calls `finished` in this process as each
/// ends. Real runs would disturb each other, so they go one at a time, in order. A point that
/// cannot fit in memory ends as an error without running. Throws the InputError of a point that
/// cannot be set up.
void run_points(std::size_t count, const std::function<Point(std::size_t)>& point_at,
                Backend backend, const Resources& resources,
                const std::function<void(std::size_t, RunOutcome)>& finished);

}  // namespace pollab
