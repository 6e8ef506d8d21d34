// What the CPU work of a simulated rank costs.
#pragma once

#include <vector>

#include "pollab/engine/config.hpp"
#include "pollab/engine/schedule.hpp"
#include "pollab/simmodels/cluster/rate.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab::sim {

class Costs {
 public:
  Costs(const Hardware& hardware, RingLayout layout, Rank ranks, Rank ranks_per_node);

  /// One probe in a set of this size. It is rounded once, so that many cost an exact multiple.
  [[nodiscard]] Picoseconds probe(Source source, std::size_t members) const {
    Table& table = source == Source::rings ? ring_probes_ : doorbell_probes_;
    if (members >= table.costs.size()) extend(table, members);
    return table.costs[members];
  }
  [[nodiscard]] Picoseconds pass_overhead(const Schedule& schedule) const {
    return hardware.pass_cost + schedule.overhead * hardware.bookkeeping_cost;
  }

  const Hardware& hardware;
  /// A rank polls the adapter's queue if there are other nodes, and its node's if it has company.
  const Picoseconds completion_poll;
  const Rate copying;
  const Rate reducing;
  const Rate registering;
  const Rate copying_between_ranks;

 private:
  struct Table {
    const ProbeCurve& curve;
    std::vector<Picoseconds> costs;
  };

  void extend(Table& table, std::size_t members) const;

  mutable Table ring_probes_;
  mutable Table doorbell_probes_;
};

}  // namespace pollab::sim
