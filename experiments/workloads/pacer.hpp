// The untimed pause before each exchange of a latency workload.
//
// Without it, a deterministic ping-pong locks in phase with its partner's scan: the message always
// lands at the same point of a pass, and waits for anything from no time to a whole pass.
#pragma once

#include "pollab/experiments/workloads/session.hpp"

namespace pollab::workloads {

/// One empty pass of this rank, while it waits for a message from `source`.
[[nodiscard]] Picoseconds measure_pass(Session& session, Rank source);

/// How often a waiting rank looks at a ring, given the length of its pass.
[[nodiscard]] Picoseconds waiting_period(const EngineConfig& config, Picoseconds pass);

class Pacer {
 public:
  /// Each pause is uniform, but those of one block are spread evenly over the period, which makes
  /// the mean converge much faster. Blocks are independent.
  static constexpr std::size_t block = iterations_per_sample;

  /// Pauses last up to `periods` times `period`.
  Pacer(Session& session, Picoseconds period, std::uint32_t periods)
      : session_(session), period_(period), periods_(periods) {}

  /// A block's phases count from `landmark`, by default now. Two pacers that are given landmarks at
  /// the same point of the partner's scan make their messages land at the same points.
  void pause(std::optional<Picoseconds> landmark = {});

 private:
  std::int64_t draw_below(std::int64_t end);

  Session& session_;
  Picoseconds period_;
  std::uint32_t periods_;
  Picoseconds block_origin_{0};
  std::uint64_t pauses_ = 0;
  std::uint64_t draws_ = 0;
};

}  // namespace pollab::workloads
