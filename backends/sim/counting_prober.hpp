// Counts the probes of a pass.
#pragma once

#include "pollab/engine/counters.hpp"
#include "pollab/engine/schedule.hpp"

namespace pollab::sim {

inline void count_probes(Counters& counters, Source source, std::uint64_t empty,
                         std::uint64_t hits) {
  if (source == Source::doorbells) {
    counters.doorbell_probes += empty + hits;
  } else {
    counters.ring_probes += empty + hits;
    counters.empty_ring_probes += empty;
  }
}

template <class Prober>
struct CountingProber {
  std::size_t scan(const Segment& segment, std::size_t first, std::size_t count) {
    const std::size_t empty = prober.scan(segment, first, count);
    count_probes(counters, segment.source, empty, empty < count ? 1 : 0);
    return empty;
  }
  bool poll_completions() {
    ++counters.completion_polls;
    return prober.poll_completions();
  }

  Prober prober;
  Counters& counters;
};

}  // namespace pollab::sim
