// Tells the kernel which memory a rank's wake-ups touch, so that it can be prefetched. None of it
// changes a result.
#pragma once

#include <algorithm>
#include <utility>

#include "pollab/simmodels/cluster/prefetch_queue.hpp"

namespace pollab::sim {

/// Fewer ranks stay in the host's caches by themselves.
inline constexpr std::int64_t least_ranks_to_prefetch = 128;

/// Whoever runs a rank's program may add that program's state.
class ProgramMemory {
 public:
  virtual void list_working_set(LineList& lines) const = 0;

 protected:
  ~ProgramMemory() = default;
};

/// A list costs about as much as a wake-up, and a rank's memory soon stops changing.
class ListingPace {
 public:
  /// For each wait. Only the first after new requests counts, when the most is in use.
  bool is_due(std::uint64_t requests_started) {
    constexpr std::uint32_t steady_rounds = 256;
    const auto requests = static_cast<std::uint32_t>(requests_started);
    if (std::exchange(requests_seen_, requests) == requests) return false;
    ++rounds_;
    if (rounds_ != due_at_round_) return false;
    due_at_round_ += 3 * std::min(rounds_, steady_rounds / 3);
    return true;
  }

 private:
  std::uint32_t requests_seen_ = 0;
  std::uint32_t rounds_ = 0;
  std::uint32_t due_at_round_ = 1;
};

}  // namespace pollab::sim
