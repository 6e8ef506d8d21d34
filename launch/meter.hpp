// On the simulated device, a real rank's work takes no time until it is paid for here.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "pollab/engine/schedule.hpp"
#include "pollab/job/counting_prober.hpp"
#include "pollab/launch/simulated_cpu.hpp"
#include "pollab/launch/vitals.hpp"

namespace pollab::launch {

/// What the simulator would charge.
struct Tariff {
  struct Price {
    TimeUse use = TimeUse::polling;
    double picoseconds_per_unit = 0;
  };
  struct Prices {
    std::array<Price, 7> work;  ///< By Work.
    Price queue_entry;
    Price checksum;
    Price lock;
    Picoseconds pass{};
  };
  /// Of one probe, in a set of so many members.
  struct Probe {
    Picoseconds ring{};
    Picoseconds doorbell{};
  };

  Prices prices;
  std::vector<Probe> probes;
};

class Meter {
 public:
  /// Throws RunError if this process is not on the simulated device.
  explicit Meter(Tariff tariff);

  [[nodiscard]] const Tariff::Prices& prices() const { return tariff_.prices; }
  [[nodiscard]] const SimulatedCpu& cpu() const { return cpu_; }
  [[nodiscard]] Picoseconds now() const { return Picoseconds{cpu_.now()}; }

  /// Returns for how long after that no packet can land.
  Picoseconds spend(TimeUse use, Picoseconds time) const {
    return Picoseconds{cpu_.spend(static_cast<int>(use), time.count())};
  }
  void charge(const Tariff::Price& price, std::size_t units) const;
  void charge(Work work, std::size_t units) const {
    charge(prices().work[static_cast<std::size_t>(work)], units);
  }
  void charge_pass(const Schedule& schedule) const;
  [[nodiscard]] Picoseconds probe_cost(Source source, std::size_t members) const;

  [[nodiscard]] SimulatedCpu::Totals totals() const;
  /// The device skips most of a long wait. This adds what the passes since `before` stood for.
  void count_skipped(ProbeCounts& counts, const ProbeCounts& before,
                     const SimulatedCpu::Totals& totals_before) const;
  /// Fills the split of time, and the CPU time.
  void read_times(Counters& counters) const;

 private:
  const SimulatedCpu& cpu_;
  Tariff tariff_;
};

/// Each probe sees memory as it is when that probe has been paid for.
template <class Prober>
struct MeteredProber {
  std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
    const Picoseconds cost = meter.probe_cost(segment.source, segment.member_count());
    for (std::size_t done = 0; done < count;) {
      // While nothing can land, the probes after one that is paid for may be made at once.
      const auto quiet = static_cast<std::size_t>(meter.spend(TimeUse::polling, cost) / cost);
      const std::size_t run = std::min(count - done, quiet + 1);
      const std::size_t empty = prober.scan(segment, first + done, run);
      if (const auto unpaid = static_cast<std::int64_t>(std::min(empty, run - 1)); unpaid > 0)
        meter.spend(TimeUse::polling, unpaid * cost);
      done += empty;
      if (empty < run) return done;
    }
    return count;
  }
  /// The device charges for this itself.
  bool poll_completions() { return prober.poll_completions(); }

  Prober prober;
  const Meter& meter;
};

}  // namespace pollab::launch
