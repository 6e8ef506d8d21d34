// Tells the kernel which memory a rank's wake-ups touch, so that it can be prefetched. None of it
// changes a result.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "pollab/simmodels/cluster/prefetch_queue.hpp"

namespace pollab::sim {

/// Fewer ranks stay in the host's caches by themselves.
inline constexpr std::int64_t least_ranks_to_prefetch = 128;

/// A loop of tests wakes its rank every few calls, and touches little of it.
enum class WorkingSet : std::uint8_t { messages, tests };

/// Whoever runs a rank's program may add that program's state.
class ProgramMemory {
 public:
  virtual void list_working_set(LineList& lines, WorkingSet set) const = 0;

 protected:
  ~ProgramMemory() = default;
};

/// A list costs about as much as a wake-up, and a rank's memory soon stops changing.
class ListingPace {
 public:
  /// What to list at this poll, if anything. A round is the first poll after new requests, when
  /// the most is in use. A test is a poll of one pass.
  std::optional<WorkingSet> due(std::uint64_t requests_started, bool is_test) {
    constexpr std::uint32_t steady_rounds = 256;
    constexpr std::uint32_t many_tests = 256;
    const auto requests = static_cast<std::uint32_t>(requests_started);
    const bool is_round = std::exchange(requests_seen_, requests) != requests;
    if (is_test && !is_round) {
      if (++tests_in_a_row_ == many_tests) return WorkingSet::tests;
      return std::nullopt;
    }
    const bool ends_loop = std::exchange(tests_in_a_row_, 0) >= many_tests;
    const bool is_due = is_round && ++rounds_ == due_at_round_;
    if (is_due) due_at_round_ += 3 * std::min(rounds_, steady_rounds / 3);
    if (is_due || ends_loop) return WorkingSet::messages;
    return std::nullopt;
  }

 private:
  std::uint32_t tests_in_a_row_ = 0;
  std::uint32_t requests_seen_ = 0;
  std::uint32_t rounds_ = 0;
  std::uint32_t due_at_round_ = 1;
};

}  // namespace pollab::sim
