// The communicators of a trace, and whether their members agree on each collective.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "pollab/mpi/replay/prepare/source.hpp"

namespace pollab::trace {

/// One rank's view of a communicator.
struct Membership {
  /// The same on all members.
  std::uint64_t identity = 0;
  /// Ranks of the job. The two differ in an intercommunicator.
  std::span<const std::int32_t> members;
  std::span<const std::int32_t> peers;
  std::int32_t self = 0;
  std::uint64_t collectives = 0;
};

/// Each list of members is kept once, however many ranks have it.
class Groups {
 public:
  explicit Groups(std::int32_t ranks);

  [[nodiscard]] Membership world(std::int32_t rank) const;
  [[nodiscard]] Membership self(std::int32_t rank);
  [[nodiscard]] Membership made_by(std::int32_t rank, const Event& making);

 private:
  using Key = std::pair<std::uint64_t, std::span<const std::int32_t>>;
  [[nodiscard]] Key keep(std::span<const std::int64_t> members);

  std::vector<std::int32_t> world_;
  std::map<std::uint64_t, std::vector<std::int32_t>> lists_;
  /// Members make the communicators of one group in the same order.
  std::map<std::pair<std::int32_t, std::uint64_t>, std::uint64_t> made_so_far_;
};

class Meetings {
 public:
  struct Meeting {
    Place first_place;
    Head first;
    std::uint64_t list_hash = 0;
    /// What was sent less what was received, with a random weight for each pair of members.
    std::uint64_t balance = 0;
    std::vector<std::int32_t> present;
    /// Those that have to come.
    std::span<const std::int32_t> members;
    std::span<const std::int32_t> remote;
  };

  /// Takes a collective, or the making of a communicator. Returns all members' ranks if this was
  /// the last, and else nothing. Throws InputError if it does not fit the others' calls.
  [[nodiscard]] std::vector<std::int32_t> attend(Membership& comm, const Event& event,
                                                 const Place& place);

  struct Absence {
    Place place;
    std::string call;
    std::int32_t rank = 0;
  };
  /// A rank that has not come, for each collective that is unfinished.
  [[nodiscard]] std::vector<Absence> absences() const;

 private:
  std::map<std::pair<std::uint64_t, std::uint64_t>, Meeting> open_;
};

}  // namespace pollab::trace
