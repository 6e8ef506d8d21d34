#include "pollab/backends/device/rank/idle_loop.hpp"

#include <utility>

namespace pollab::device::rank {

void IdleLoop::restart(Picoseconds now) {
  step_count_ = 0;
  next_search_ = literal_steps;
  round_ = {};
  began_ = last_step_at_ = now;
}

std::int64_t IdleLoop::step(std::uintptr_t source, bool reads_clock, Picoseconds now) {
  steps_.resize(literal_steps);
  steps_[step_count_++ % literal_steps] = {source, now - std::exchange(last_step_at_, now),
                                           reads_clock};
  if (step_count_ >= next_search_) {
    round_ = {.steps = shortest_period()};
    measure_round();
    repeats_ = 0;
    next_search_ = step_count_ + literal_steps;
  }
  if (round_.steps == 0) return 0;

  if (step_before(0) != step_before(round_.steps)) {
    // A loop that only watches the clock is a delay, and the next is a wait of its own.
    round_.polls ? doubt() : restart(now);
    return 0;
  }
  if (++repeats_ < static_cast<std::ptrdiff_t>(round_.steps)) return 0;
  repeats_ = 0;
  next_search_ = step_count_ + literal_steps;
  measure_round();
  return round_.duration > Picoseconds{0} ? (now - began_) / wait_per_skip / round_.duration : 0;
}

void IdleLoop::resume(Picoseconds now) {
  last_step_at_ = now;
}

/// Of the later three quarters of the steps, since a wait's first passes differ. Zero unless it
/// fits in them three times.
std::size_t IdleLoop::shortest_period() const {
  constexpr std::size_t count = literal_steps / 4 * 3;
  // Knuth, Morris and Pratt: the longest prefix of the first i + 1 steps that also ends them.
  std::vector<std::size_t> border(count, 0);
  for (std::size_t i = 1; i < count; ++i) {
    std::size_t length = border[i - 1];
    while (length > 0 && step_before(i) != step_before(length)) length = border[length - 1];
    border[i] = step_before(i) == step_before(length) ? length + 1 : 0;
  }
  const std::size_t period = count - border.back();
  return period <= count / 3 ? period : 0;
}

void IdleLoop::measure_round() {
  round_ = {.steps = round_.steps};
  for (std::size_t distance = 0; distance < round_.steps; ++distance) {
    round_.duration += step_before(distance).duration;
    round_.reads_clock |= step_before(distance).reads_clock;
    round_.polls |= !step_before(distance).reads_clock;
  }
}

}  // namespace pollab::device::rank
