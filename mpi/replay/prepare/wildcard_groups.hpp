// Finds the wildcard receives of one rank that may take each other's messages: those in a row with
// one pattern, between which the rank neither waits for anything else nor answers what has come.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "pollab/mpi/replay/format/event.hpp"
#include "pollab/mpi/replay/format/prepared.hpp"

namespace pollab::trace {

class WildcardGroups {
 public:
  explicit WildcardGroups(const PreparedTrace& trace) : spare_tags_(trace.spare_tags) {}

  /// Takes each event once, in order. Returns the group's tag if it is a receive or a probe from
  /// any source, whose match is known.
  std::optional<std::int32_t> add(const Event& event);

 private:
  [[nodiscard]] std::int32_t join(const Event& event);
  [[nodiscard]] bool leaves_group_open(const Event& event);

  std::int32_t spare_tags_;
  std::int64_t group_ = 0;
  /// Of the group that more may join.
  std::optional<Head> first_;
  /// A probe of the group whose message has not been received.
  std::optional<Head> probe_;
  bool has_received_ = false;
  std::vector<std::int64_t> group_of_request_;
};

}  // namespace pollab::trace
