#include "pollab/backends/scripted/conditions.hpp"

#include "pollab/backends/scripted/dice.hpp"

namespace pollab::scripted {

Conditions hostile_conditions(std::uint64_t seed) {
  Dice dice(seed);
  return {
      .timing_seed = dice.next(),
      .send_queue_entries = dice.among({1U, 2U, 8U, 1024U, 1024U}),
      .refusal_percent = dice.among({0U, 0U, 0U, 20U}),
      .registration_failure_percent = dice.among({0U, 0U, 30U, 100U}),
      .ring_failure_percent = dice.among({0U, 0U, 0U, 30U}),
      .may_cache_registrations = dice.percent(75),
      .solicited_writes_complete = dice.percent(50),
      .has_windows = dice.percent(75),
      .has_atomics = dice.percent(75),
  };
}

}  // namespace pollab::scripted
