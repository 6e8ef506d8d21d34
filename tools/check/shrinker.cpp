#include "pollab/tools/check/shrinker.hpp"

#include <algorithm>
#include <set>

#include "pollab/backends/scripted/dice.hpp"

namespace pollab::check {
namespace {

/// Any change to a program shuffles its timing, so a race gets this many chances to show again.
constexpr std::uint64_t timings_per_candidate = 24;
/// A rare race gets more, once nothing else shortens a program that is too long to read.
constexpr std::uint64_t timings_for_rare_race = 400;
constexpr std::size_t readable_exchanges = 6;

void drop_steps(std::vector<Step>& steps, std::size_t index, bool of_epoch) {
  const auto is_meant = [&](const Step& step) {
    return (step.kind == Step::Kind::epoch) == of_epoch;
  };
  std::erase_if(steps, [&](const Step& step) { return is_meant(step) && step.exchange == index; });
  for (Step& step : steps) {
    if (is_meant(step) && step.exchange > index) --step.exchange;
  }
}

Program without_exchange(Program program, std::size_t index) {
  program.exchanges.erase(program.exchanges.begin() + static_cast<std::ptrdiff_t>(index));
  drop_steps(program.steps, index, /*of_epoch=*/false);
  return program;
}

Program without_epoch(Program program, std::size_t index) {
  program.epochs.erase(program.epochs.begin() + static_cast<std::ptrdiff_t>(index));
  drop_steps(program.steps, index, /*of_epoch=*/true);
  return program;
}

Program without_source(Program program, std::size_t index, Rank source) {
  std::erase(program.exchanges[index].sources, source);
  std::erase_if(program.steps, [&](const Step& step) {
    return step.exchange == index && step.rank == source &&
           (step.kind == Step::Kind::send || step.kind == Step::Kind::finish_send);
  });
  return program;
}

/// Drops up to `most` of the idle ranks, from the lowest or the highest on.
Program without_idle_ranks(Program program, Rank most, bool from_highest) {
  most = std::min(most, program.ranks - 2);
  std::set<Rank> dropped;
  for (Rank seen = 0; seen < program.ranks && std::ssize(dropped) < most; ++seen) {
    const Rank rank = from_highest ? program.ranks - 1 - seen : seen;
    if (program.is_idle(rank)) dropped.insert(rank);
  }
  program.renumber(program.ranks - static_cast<Rank>(dropped.size()), [&](Rank rank) {
    return rank - static_cast<Rank>(std::distance(dropped.begin(), dropped.lower_bound(rank)));
  });
  return program;
}

/// Each has one feature less, or is the same.
std::vector<Exchange> simpler_exchanges(const Exchange& exchange) {
  std::vector<Exchange> simpler;
  const auto next = [&]() -> Exchange& { return simpler.emplace_back(exchange); };
  next().count = 1;
  next().count = (exchange.count + 1) / 2;
  next().count = std::max(exchange.count, 2U) - 1;
  next().bytes = Exchange{}.bytes;
  next().synchronous = false;
  next().signal.reset();
  next().cancels_send = false;
  next().send_wait = WaitStyle::all;
  next().from_any_source = exchange.sources.size() > 1;
  next().with_any_tag = false;
  next().truncates = false;
  next().claims = false;
  next().probe = ProbeStyle::none;
  next().probe = std::min(exchange.probe, ProbeStyle::blocking);
  next().cancels_receive = false;
  next().receive_wait = WaitStyle::all;
  return simpler;
}

std::vector<Epoch> simpler_epochs(const Epoch& epoch) {
  std::vector<Epoch> simpler;
  const auto next = [&]() -> Epoch& { return simpler.emplace_back(epoch); };
  for (bool Epoch::*const feature : epoch_features) next().*feature = false;
  next().count = 1;
  next().count = (epoch.count + 1) / 2;
  next().bytes = Epoch{}.bytes;
  next().lock.reset();
  return simpler;
}

/// The boldest come first.
std::vector<Program> simpler_programs(const Program& program) {
  std::vector<Program> simpler;
  for (Rank most = program.ranks; most > 0; most /= 2) {
    for (const bool from_highest : {true, false}) {
      simpler.push_back(without_idle_ranks(program, most, from_highest));
    }
  }
  for (std::size_t index = program.exchanges.size(); index-- > 0;) {
    simpler.push_back(without_exchange(program, index));
  }
  for (std::size_t index = program.epochs.size(); index-- > 0;) {
    simpler.push_back(without_epoch(program, index));
  }
  simpler.emplace_back(program).adapter_atomics = false;
  for (std::size_t index = 0; index < program.epochs.size(); ++index) {
    for (const Epoch& variant : simpler_epochs(program.epochs[index])) {
      simpler.emplace_back(program).epochs[index] = variant;
    }
  }
  std::erase_if(simpler.emplace_back(program).steps,
                [](const Step& step) { return step.kind == Step::Kind::compute; });
  for (std::size_t index = 0; index < program.exchanges.size(); ++index) {
    const Exchange& exchange = program.exchanges[index];
    for (const Rank source : exchange.sources) {
      if (exchange.sources.size() > 1) simpler.push_back(without_source(program, index, source));
    }
    for (const Exchange& variant : simpler_exchanges(exchange)) {
      simpler.emplace_back(program).exchanges[index] = variant;
    }
  }
  std::erase(simpler, program);
  simpler.erase(std::unique(simpler.begin(), simpler.end()), simpler.end());
  return simpler;
}

class Shrinker {
 public:
  explicit Shrinker(FailingTrial failing) : best_(std::move(failing)) {}

  FailingTrial shrink() {
    shorten_the_way_to_rings();
    fail_every_registration();
    do {
      improved_ = false;
      simplify_fabric();
      simplify_program();
      simplify_settings();
      if (!improved_) drop_exchanges_patiently();
    } while (improved_);
    return best_;
  }

 private:
  // Otherwise most of the program may be there only to earn a ring, or to fill one.
  void shorten_the_way_to_rings() {
    const std::pair<const char*, const char*> shortcuts[] = {
        {"engine.fast_path", "always"}, {"engine.ring_threshold", "1"}, {"engine.ring_slots", "1"}};
    for (const auto& [key, value] : shortcuts) {
      if (!best_.trial.drawn.contains(key)) continue;
      Trial candidate = best_.trial;
      candidate.drawn[key] = value;
      adopt_if_failing(candidate);
    }
  }

  // Otherwise most of the program may be there only to use up the registrations that work.
  void fail_every_registration() {
    if (best_.trial.conditions.registration_failure_percent == 0) return;
    Trial candidate = best_.trial;
    candidate.conditions.registration_failure_percent = 100;
    adopt_if_failing(candidate);
  }

  void simplify_program() {
    std::vector<Program> candidates = simpler_programs(best_.trial.program);
    for (std::size_t next = 0; next < candidates.size();) {
      Trial candidate = best_.trial;
      candidate.program = candidates[next];
      // After a success, those before `next` have just been tried. The next round returns to them.
      if (adopt_if_failing(candidate)) {
        candidates = simpler_programs(best_.trial.program);
      } else {
        ++next;
      }
    }
  }

  void drop_exchanges_patiently() {
    const Program& program = best_.trial.program;
    for (std::size_t index = program.exchanges.size();
         index-- > 0 && program.exchanges.size() > readable_exchanges;) {
      Trial candidate = best_.trial;
      candidate.program = without_exchange(program, index);
      adopt_if_failing(candidate, timings_for_rare_race);
    }
  }

  void simplify_settings() {
    for (const auto& [key, value] : WrittenSettings(best_.trial.drawn)) {
      Trial candidate = best_.trial;
      candidate.drawn.erase(key);
      adopt_if_failing(candidate);
    }
  }

  void simplify_fabric() {
    using scripted::Conditions;
    make_benign(&Conditions::timing_seed);
    make_benign(&Conditions::send_queue_entries);
    make_benign(&Conditions::refusal_percent);
    make_benign(&Conditions::registration_failure_percent);
    make_benign(&Conditions::ring_failure_percent);
    make_benign(&Conditions::may_cache_registrations);
    make_benign(&Conditions::solicited_writes_complete);
    make_benign(&Conditions::has_windows);
    make_benign(&Conditions::has_atomics);
  }

  template <class T>
  void make_benign(T scripted::Conditions::*condition) {
    const scripted::Conditions benign;
    if (best_.trial.conditions.*condition == benign.*condition) return;
    Trial candidate = best_.trial;
    candidate.conditions.*condition = benign.*condition;
    adopt_if_failing(candidate);
  }

  bool adopt_if_failing(Trial& candidate, std::uint64_t timings = timings_per_candidate) {
    std::optional<std::uint64_t>& timing = candidate.conditions.timing_seed;
    for (std::uint64_t attempt = 0; attempt < timings; ++attempt) {
      const std::optional<Failure> failure = run_trial(candidate);
      if (failure && failure->fault == best_.failure.fault) {
        best_ = {candidate, *failure};
        improved_ = true;
        return true;
      }
      if (!timing) break;
      timing = scripted::Dice(*timing).next();
    }
    return false;
  }

  FailingTrial best_;
  bool improved_ = false;
};

}  // namespace

FailingTrial shrink(FailingTrial failing) {
  return Shrinker(std::move(failing)).shrink();
}

}  // namespace pollab::check
