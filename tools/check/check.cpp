#include "pollab/tools/check/check.hpp"

#include <algorithm>

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/tools/check/generator.hpp"

namespace pollab::check {
namespace {

/// The scripted fabric makes every probe, where the simulator would skip them.
constexpr std::uint32_t most_idle_rings = 256;
/// Some fifty times what the longest programs take.
constexpr std::uint64_t livelock_steps = 2'000'000;

/// Small limits, so that short programs earn rings, fill them and run out of buffers.
WrittenSettings draw_engine_settings(scripted::Dice& dice) {
  return {
      {"engine.fast_path", dice.among({"always", "always", "always", "always", "always", "adaptive",
                                       "adaptive", "adaptive", "adaptive", "off"})},
      {"engine.ring_threshold", dice.among({"1", "1", "2", "5"})},
      {"engine.ring_limit", dice.among({"1", "2", "64", "64"})},
      {"engine.ring_slots", dice.among({"1", "2", "2", "3", "4", "16"})},
      {"engine.ring_slot_bytes", dice.among({"64", "128", "4096"})},
      {"engine.ring_batch", dice.among({"1", "1", "2", "16"})},
      {"engine.ring_full", dice.among({"fall-back", "wait"})},
      {"engine.idle_rings", dice.among({"0", "0", "0", "0", "0", "3", "3", "200"})},
      {"engine.scan_start", dice.among({"first", "rotating"})},
      {"engine.receive_queue_entries", dice.among({"2", "4", "256"})},
      {"engine.completion_batch", dice.among({"1", "2", "16"})},
      {"engine.eager_limit", dice.among({"0", "64", "64", "256", "256", "2048"})},
      {"engine.rendezvous", dice.among({"put", "get"})},
      {"engine.registration_cache_entries", dice.among({"0", "1", "1024"})},
      {"engine.wait",
       dice.among({"spin", "spin", "yield", "sleep", "block", "block", "spin-then-block"})},
      {"engine.spin_time", dice.among({"0 ns", "500 ns", "100 us"})},
      {"engine.progress_thread", dice.among({"off", "off", "off", "off", "polling", "interrupt"})},
      {"engine.signal", dice.among({"none", "rendezvous", "priority", "all"})},
      {"engine.wildcard_order", dice.among({"lowest-rank", "round-robin", "arrival"})},
      {"engine.probe_progress", dice.among({"on-miss", "always"})},
  };
}

std::string draw_value(scripted::Dice& dice, const StrategyKey& key) {
  const std::int64_t small = key.minimum + dice.among({0, 1, 3, 7});
  return std::to_string(dice.percent(20) ? key.initial : std::min(small, key.maximum));
}

Trial draw_trial(const Plan& plan, std::uint64_t number) {
  scripted::Dice dice(plan.seed, number);
  Trial trial{.base = plan.engine, .drawn = draw_engine_settings(dice)};
  for (const StrategyKey& key : plan.engine.strategies->at(plan.engine.polling).keys) {
    trial.drawn["engine." + key.name] = draw_value(dice, key);
  }
  for (const std::string& key : plan.fixed_keys) trial.drawn.erase(key);

  trial.conditions = scripted::hostile_conditions(dice.next());
  trial.conditions.most_steps = livelock_steps;
  trial.conditions.defects = plan.defects;
  trial.program = generate_program(dice, trial.config());
  return trial;
}

}  // namespace

Findings run_check(const Plan& plan) {
  if (plan.engine.idle_rings > most_idle_rings) {
    throw InputError("engine.idle_rings: a check takes at most " + std::to_string(most_idle_rings) +
                     ", since more would only slow it down; leave the key unset");
  }
  Findings findings;
  for (std::uint64_t done = 0; done < plan.programs; ++done) {
    const std::uint64_t number = plan.first_program + done;
    const Trial trial = draw_trial(plan, number);
    if (const std::optional<Failure> failure = run_trial(trial, &findings.coverage)) {
      findings.counterexample = {number, shrink({trial, *failure})};
      break;
    }
  }
  return findings;
}

}  // namespace pollab::check
