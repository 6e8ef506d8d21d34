// A real fabric's polling loop, whatever it probes: it counts, pauses and gives up its core.
#pragma once

#include "pollab/job/counting_prober.hpp"
#include "pollab/launch/host.hpp"

namespace pollab::launch {

class PollLoop {
 public:
  PollLoop(Bootstrap& bootstrap, Host& host);

  /// Fabric::poll, with a prober as `run_pass` describes it.
  template <class Prober>
  PollResult run(Schedule& schedule, const PollLimit& limit, Prober prober) {
    if (host_.meter() != nullptr) [[unlikely]]
      return run_metered(schedule, limit, prober);
    return run_passes<false>(schedule, limit, prober);
  }
  /// Whether the last poll did not have to wait, so that more packets are likely to be there.
  [[nodiscard]] bool is_behind() const { return behind_; }

  /// Comes before a probe outside a schedule.
  void pay_for_ring_probe() const {
    if (const Meter* meter = host_.meter()) [[unlikely]]
      meter->spend(TimeUse::polling, meter->probe_cost(Source::rings, 1));
  }
  /// These count a probe or a poll outside a schedule, and pass its answer on.
  bool count_ring_probe(bool found) {
    ++tally_.ring_probes;
    tally_.empty_ring_probes += found ? 0 : 1;
    return note_if_found(found);
  }
  bool count_completion_poll(bool found) {
    ++tally_.completion_polls;
    return note_if_found(found);
  }
  void read_counters(Counters& counters) const { tally_.copy_to(counters); }

 private:
  /// The empty passes since the last hit, on a crowded machine.
  struct Idleness {
    std::uint64_t passes = 0;
    Picoseconds since{0};
    std::uint32_t ticket = 0;
    std::uint64_t doze_at_pass = 0;  ///< Zero until armed.
  };

  template <bool is_metered, class Prober>
  PollResult run_passes(Schedule& schedule, const PollLimit& limit, Prober prober);
  template <class Prober>
  [[gnu::noinline]] PollResult run_metered(Schedule& schedule, const PollLimit& limit,
                                           Prober prober);

  bool note_if_found(bool found) {
    if (found) {
      vitals_.found_something.store(true, std::memory_order_relaxed);
      idleness_.passes = 0;
    }
    return found;
  }
  void note_empty_pass() {
    if (!Vitals::on_progress_thread()) vitals_.found_nothing.store(true, std::memory_order_relaxed);
    if (vitals_.description_wanted.load(std::memory_order_relaxed)) bootstrap_.describe_wait();
  }
  [[nodiscard]] std::uint64_t effort() const {
    return tally_.ring_probes + tally_.doorbell_probes / 8 + tally_.completion_polls;
  }
  void pause(const PollLimit& limit);
  void give_way(const Schedule& schedule, const PollLimit& limit);

  Bootstrap& bootstrap_;
  Host& host_;
  Vitals& vitals_;
  bool crowded_;
  bool behind_ = false;
  ProbeCounts tally_;
  Idleness idleness_;
};

template <class Prober>
PollResult PollLoop::run_metered(Schedule& schedule, const PollLimit& limit, Prober prober) {
  const Meter& meter = *host_.meter();
  const ProbeCounts before = tally_;
  const SimulatedCpu::Totals totals_before = meter.totals();
  const PollResult result = run_passes<true>(schedule, limit, MeteredProber<Prober>{prober, meter});
  meter.count_skipped(tally_, before, totals_before);
  return result;
}

template <bool is_metered, class Prober>
PollResult PollLoop::run_passes(Schedule& schedule, const PollLimit& limit, Prober prober) {
  // Reading the clock costs more than a short pass, so short passes share one reading.
  constexpr std::uint64_t probes_per_clock_reading = is_metered ? 0 : 32;

  vitals_.note(TimeUse::polling);
  CountingProber<Prober> counting{prober, tally_};
  std::uint64_t clock_due = effort() + probes_per_clock_reading;
  for (std::uint64_t passes = 1;; ++passes) {
    if constexpr (is_metered) host_.meter()->charge_pass(schedule);
    const PollResult result = run_pass(schedule, counting);
    behind_ = passes == 1;
    if (note_if_found(result.found)) return result;

    note_empty_pass();
    if (crowded_ && limit.pause != PollLimit::Pause::sleep) give_way(schedule, limit);
    if (passes >= limit.passes || (limit.until_lock_wanted && host_.lock_is_wanted())) return {};
    const bool pauses = limit.pause != PollLimit::Pause::none;
    if (limit.deadline != never && (pauses || crowded_ || effort() >= clock_due)) {
      if (host_.now() >= limit.deadline) return {};
      clock_due = effort() + probes_per_clock_reading;
    }
    if (pauses) pause(limit);
  }
}

}  // namespace pollab::launch
