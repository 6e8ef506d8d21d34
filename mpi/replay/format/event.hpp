// What a trace is made of, whoever wrote it. docs/reference/traces.md describes the stored form, so
// an enumerator keeps its number, and a new one goes last.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pollab::trace {

/// Each names the members of an Event that it uses, beside the gap.
enum class Kind : std::uint8_t {
  end,
  /// A gap alone.
  pause,
  /// SendMode, comm, peer, tag, bytes, address, request.
  send,
  /// comm, peer, tag, bytes of room, address, request. Under a wildcard, peer and tag are those of
  /// the message that came.
  receive,
  /// One that found a message: comm, peer, tag. With Flag::claims, `request` names the message.
  probe,
  /// `unit` names the message: bytes of room, address, request.
  receive_claimed,
  /// Completion. `list` has the requests that the call named, of which the first `unit` completed.
  complete,
  /// What became known of `request`, which has just completed: its peer and tag, or
  /// Flag::cancelled.
  outcome,
  cancel,
  /// `request` is freed while it is under way.
  release,
  detach_buffer,
  /// `unit` tests and probes in a row that found nothing, with `bytes` nanoseconds between them in
  /// all. They go round the polls in `list`; see polls.hpp.
  misses,
  /// Operation, comm, the root as peer, bytes of one block, address, result_address, `unit` bytes
  /// in an element, request. `list` has the bytes of each member's block, if they differ.
  collective,
  /// Making. Out of `comm` comes the communicator `request`, or none if that is 0. `list` has the
  /// job's ranks that are its `unit` members, and then those of its remote group.
  make_comm,
  free_comm,
  /// MPI_Pcontrol, with its level as the tag, and a phase's name as the text.
  control,
  /// `text` names a call whose time is left in the gaps.
  call_left_out,
  /// `text` names a call without which the trace makes no sense.
  call_unknown,
};

enum class SendMode : std::uint8_t { standard, synchronous, buffered };
enum class Completion : std::uint8_t { all, any, some };

enum class Operation : std::uint8_t {
  barrier,
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  /// `list` has what goes to each member, and then what comes from each.
  alltoallv,
  reduce,
  allreduce,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  exscan,
};

enum class Making : std::uint8_t {
  dup,
  split,
  /// Also the topologies.
  create,
  create_group,
  /// The leader is `peer`. `address` is the bridge, and `result_address` the other leader in it.
  intercomm,
  merge,
  /// One that is simply there, at no cost. The tag tells it from others with the same members.
  given,
};

enum class Flag : std::uint16_t {
  /// The gap was spent off the core. In `misses`, that goes for the first gap alone.
  asleep = 1 << 0,
  any_source = 1 << 1,
  any_tag = 1 << 2,
  /// The data has holes, so that the library packs it.
  packed = 1 << 3,
  packed_result = 1 << 4,
  in_place = 1 << 5,
  not_commutative = 1 << 6,
  /// A test or an MPI_Iprobe, and not a call that waits.
  polled = 1 << 7,
  claims = 1 << 8,
  cancelled = 1 << 9,
  /// Of `misses`: the rank slept between them.
  naps = 1 << 10,
  /// Of a receive, a collective or an outcome: only the outcome has comm, form and bytes.
  told_later = 1 << 11,

  // Preparing a trace adds these.
  /// Of `misses`: they went on until something came.
  waiting = 1 << 12,
  /// The message is the one that a wildcard probe with this tag has found.
  probed = 1 << 13,
};

/// As a peer or a tag: a wildcard whose match is not known.
inline constexpr std::int32_t unknown = -1;
/// MPI_PROC_NULL.
inline constexpr std::int32_t nobody = -2;
inline constexpr std::int32_t world_comm = 0;
inline constexpr std::int32_t self_comm = 1;
inline constexpr std::int32_t first_made_comm = 2;
/// The level of MPI_Pcontrol that is followed by the name of a phase.
inline constexpr std::int32_t phase_level = 7700;

/// The part of an event that later events may change.
struct Head {
  Kind kind = Kind::pause;
  std::uint8_t form = 0;
  std::uint16_t flags = 0;
  std::int32_t comm = world_comm;
  std::int32_t peer = 0;
  std::int32_t tag = 0;
  std::int64_t bytes = 0;

  [[nodiscard]] bool has(Flag flag) const { return (flags & static_cast<unsigned>(flag)) != 0; }
  void set(Flag flag, bool on = true) {
    const auto bit = static_cast<unsigned>(flag);
    flags = static_cast<std::uint16_t>(on ? flags | bit : flags & ~bit);
  }
  template <class Form>
  [[nodiscard]] Form form_as() const {
    return static_cast<Form>(form);
  }
  template <class Form>
  void set_form(Form value) {
    form = static_cast<std::uint8_t>(value);
  }
};

struct Event : Head {
  /// The time since the rank's last event.
  std::int64_t gap_ns = 0;
  /// From 1, and free again once it is complete. 0 makes the call a blocking one.
  std::int64_t request = 0;
  /// In the recorded process. Registrations are cached by address, so their hits depend on it.
  std::int64_t address = 0;
  std::int64_t result_address = 0;
  std::int64_t unit = 0;
  /// Where it stands in the user's file, for messages.
  std::int64_t number = 0;
  std::int64_t line = 0;
  std::vector<std::int64_t> list;
  std::string text;

  Event() = default;
  explicit Event(Kind its_kind) { kind = its_kind; }
};

/// Hands out the numbers of requests or communicators, and keeps them small.
class Numbers {
 public:
  explicit Numbers(std::int32_t first = 1) : next_(first) {}

  std::int32_t take() {
    if (free_.empty()) return next_++;
    const std::int32_t number = free_.back();
    free_.pop_back();
    return number;
  }
  void give_back(std::int64_t number) { free_.push_back(static_cast<std::int32_t>(number)); }

 private:
  std::int32_t next_;
  std::vector<std::int32_t> free_;
};

/// The entry for a number, in a table that grows to hold it.
template <class Entry>
Entry& entry_of(std::vector<Entry>& table, std::int64_t number) {
  const auto index = static_cast<std::size_t>(number);
  if (index >= table.size()) table.resize(index + 1);
  return table[index];
}

}  // namespace pollab::trace
