// Tests and probes that found nothing. How many a rank made while it waited says only how slow the
// recorded machine was, so a row of them is folded into one event, which keeps the loop's round.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "pollab/mpi/replay/format/event.hpp"

namespace pollab::trace {

/// One call of a round. In a list it stands as its type, the count of its arguments, and those.
struct Poll {
  /// The first three are tests, in the order of Completion.
  enum class Type : std::uint8_t { test_all, test_any, test_some, probe };

  Type type = Type::probe;
  /// A test's requests, or a probe's communicator and source.
  std::span<const std::int64_t> arguments;
};

/// It points into `list`. Throws BadEvent.
[[nodiscard]] std::vector<Poll> polls_in(std::span<const std::int64_t> list);

/// Takes a rank's calls, each with the gap before it, and gives its events.
class PollFolder {
 public:
  explicit PollFolder(std::function<void(Event&)> sink) : sink_(std::move(sink)) {}

  /// Time outside MPI, which goes to the next call.
  void add_gap(std::int64_t nanoseconds, bool asleep = false) {
    (asleep ? asleep_ns_ : awake_ns_) += nanoseconds;
  }
  /// The place in the user's file of the calls that follow.
  void move_to(std::int64_t number, std::int64_t line = 0) {
    number_ = number;
    line_ = line;
  }
  void add_miss(const Poll& poll);
  /// Sets its gap and its place.
  void add(Event& event);

 private:
  void take_idle_gap();
  void stamp(Event& event);
  [[nodiscard]] bool round_has_at(std::size_t place, const Poll& poll) const;
  [[nodiscard]] bool continue_round(const Poll& poll);
  void end_misses();

  std::function<void(Event&)> sink_;
  std::int64_t awake_ns_ = 0;
  std::int64_t asleep_ns_ = 0;
  std::int64_t number_ = 0;
  std::int64_t line_ = 0;

  Event misses_{Kind::misses};
  std::int64_t napped_ns_ = 0;
  /// Where the next poll stands in the list, once the round has come back to its first. Else 0.
  std::size_t next_in_round_ = 0;
  std::int64_t tight_polls_ = 0;
};

}  // namespace pollab::trace
