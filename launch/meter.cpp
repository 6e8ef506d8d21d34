#include "pollab/launch/meter.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>

#include "pollab/engine/errors.hpp"

namespace pollab::launch {
namespace {

const SimulatedCpu& take_simulated_cpu() {
  void* function = dlsym(RTLD_DEFAULT, simulated_cpu_function);
  if (function == nullptr)
    throw RunError{"the simulated device's library is not loaded; have wrappers keep LD_PRELOAD"};
  return *reinterpret_cast<const SimulatedCpu* (*)()>(function)();
}

}  // namespace

Meter::Meter(Tariff tariff) : cpu_(take_simulated_cpu()), tariff_(std::move(tariff)) {}

void Meter::charge(const Tariff::Price& price, std::size_t units) const {
  const Picoseconds time{std::llround(price.picoseconds_per_unit * static_cast<double>(units))};
  if (time > Picoseconds{0}) spend(price.use, time);
}

void Meter::charge_pass(const Schedule& schedule) const {
  spend(TimeUse::polling, prices().pass);
  charge(Work::bookkeeping, schedule.overhead);
}

Picoseconds Meter::probe_cost(Source source, std::size_t members) const {
  const Tariff::Probe& probe = tariff_.probes[std::min(members, tariff_.probes.size() - 1)];
  return source == Source::rings ? probe.ring : probe.doorbell;
}

SimulatedCpu::Totals Meter::totals() const {
  SimulatedCpu::Totals totals{};
  cpu_.read(&totals);
  return totals;
}

void Meter::count_skipped(ProbeCounts& counts, const ProbeCounts& before,
                          const SimulatedCpu::Totals& totals_before) const {
  const SimulatedCpu::Totals after = totals();
  if (after.skipped_looks == totals_before.skipped_looks) return;
  const double share = static_cast<double>(after.skipped_looks - totals_before.skipped_looks) /
                       static_cast<double>(after.empty_looks - totals_before.empty_looks);
  const auto skipped = [&](std::uint64_t ProbeCounts::*count) {
    return static_cast<std::uint64_t>(share * static_cast<double>(counts.*count - before.*count));
  };
  const std::uint64_t ring_probes = skipped(&ProbeCounts::empty_ring_probes);
  counts.ring_probes += ring_probes;
  counts.empty_ring_probes += ring_probes;
  counts.doorbell_probes += skipped(&ProbeCounts::doorbell_probes);
  counts.completion_polls += skipped(&ProbeCounts::completion_polls);
}

void Meter::read_times(Counters& counters) const {
  const SimulatedCpu::Totals read = totals();
  const auto spent = [&](TimeUse use) {
    return static_cast<std::uint64_t>(read.spent[static_cast<std::size_t>(use)]);
  };
  counters.polling_ps = spent(TimeUse::polling);
  counters.matching_ps = spent(TimeUse::matching);
  counters.copying_ps = spent(TimeUse::copying);
  counters.posting_ps = spent(TimeUse::posting);
  counters.computing_ps = spent(TimeUse::computing);
  counters.sleeping_ps = static_cast<std::uint64_t>(now().count()) - counters.polling_ps -
                         counters.matching_ps - counters.copying_ps - counters.posting_ps -
                         counters.computing_ps;
  counters.cpu_busy_ps = static_cast<std::uint64_t>(read.cpu_time);
}

}  // namespace pollab::launch
