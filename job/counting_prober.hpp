// Counts the probes of a pass, on any backend.
#pragma once

#include "pollab/engine/counters.hpp"
#include "pollab/engine/schedule.hpp"

namespace pollab {

/// The members of Counters that a poller counts one by one.
struct ProbeCounts {
  std::uint64_t ring_probes = 0;
  std::uint64_t empty_ring_probes = 0;
  std::uint64_t doorbell_probes = 0;
  std::uint64_t completion_polls = 0;

  void copy_to(Counters& counters) const {
    counters.ring_probes = ring_probes;
    counters.empty_ring_probes = empty_ring_probes;
    counters.doorbell_probes = doorbell_probes;
    counters.completion_polls = completion_polls;
  }
};

inline void count_probes(ProbeCounts& counts, Source source, std::uint64_t empty,
                         std::uint64_t hits) {
  if (source == Source::doorbells) {
    counts.doorbell_probes += empty + hits;
  } else {
    counts.ring_probes += empty + hits;
    counts.empty_ring_probes += empty;
  }
}

template <class Prober>
struct CountingProber {
  std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
    const std::size_t empty = prober.scan(segment, first, count);
    count_probes(counts, segment.source, empty, empty < count ? 1 : 0);
    return empty;
  }
  bool poll_completions() {
    ++counts.completion_polls;
    return prober.poll_completions();
  }

  Prober prober;
  ProbeCounts& counts;
};

}  // namespace pollab
