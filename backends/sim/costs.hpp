// What the CPU work of a simulated rank costs.
#pragma once

#include <array>
#include <vector>

#include "pollab/engine/config.hpp"
#include "pollab/engine/schedule.hpp"
#include "pollab/simmodels/cluster/node_layout.hpp"

namespace pollab::sim {

class Costs {
 public:
  /// Between two ranks of a node.
  struct NodePath {
    Rate copying;
    Picoseconds line_latency{};
    Picoseconds fetch_cost{};
    Picoseconds doorbell_cost{};
  };

  Costs(const Hardware& hardware, RingLayout layout, const NodeLayout& nodes);

  /// One probe in a set of this size. It is rounded once, so that many cost an exact multiple.
  [[nodiscard]] Picoseconds probe(Source source, std::size_t members) const {
    Table& table = source == Source::rings ? ring_probes_ : doorbell_probes_;
    if (members >= table.costs.size()) extend(table, members);
    return table.costs[members];
  }
  [[nodiscard]] Picoseconds pass_overhead(const Schedule& schedule) const {
    return hardware.pass_cost + schedule.overhead * hardware.bookkeeping_cost;
  }
  /// The schedule's next pass, with warm caches, if it finds nothing.
  [[nodiscard]] Picoseconds empty_pass(const Schedule& schedule) const {
    Picoseconds cost = pass_overhead(schedule);
    if (schedule.completion_skips_left == 0) cost += completion_poll;
    for (const Segment& segment : schedule.segments) {
      const auto probes = static_cast<std::int64_t>(segment.probe_count());
      if (probes > 0 && segment.source != Source::completions)
        cost += probes * probe(segment.source, segment.member_count());
    }
    return cost;
  }

  [[nodiscard]] Picoseconds registration(std::uint64_t bytes) const {
    return hardware.registration_cost + registering.time_for(bytes);
  }
  [[nodiscard]] const NodePath& node_path(Distance distance) const {
    return node_paths_[static_cast<std::size_t>(distance)];
  }

  const Hardware& hardware;
  /// A rank polls the adapter's queue if there are other nodes, and its node's if it has company.
  const Picoseconds completion_poll;
  const Rate copying;
  const Rate reducing;
  const Rate registering;
  const Rate checksumming;
  const Rate transferring;  ///< A rendezvous within a node.

 private:
  struct Table {
    const ProbeCurve& curve;
    std::vector<Picoseconds> costs;
  };

  [[gnu::noinline]] void extend(Table& table, std::size_t members) const;

  std::array<NodePath, 3> node_paths_;
  mutable Table ring_probes_;
  mutable Table doorbell_probes_;
};

}  // namespace pollab::sim
