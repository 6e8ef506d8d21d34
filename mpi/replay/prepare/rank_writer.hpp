// Takes one rank's events into the prepared trace. It checks all that one rank's events can show,
// so that whoever reads the file may trust them, and writes into each what later ones say of it.
#pragma once

#include <vector>

#include "pollab/mpi/replay/prepare/trace_file.hpp"
#include "pollab/mpi/replay/prepare/used_addresses.hpp"

namespace pollab::trace {

class RankWriter {
 public:
  RankWriter(TraceFile& file, std::int32_t rank);

  /// Throws InputError.
  void add(Event& event);

 private:
  struct Comm {
    /// Zero if there is no such communicator.
    std::int32_t size = 0;
    std::int32_t self = 0;
    std::int32_t remote_size = 0;

    [[nodiscard]] std::int32_t peers() const { return remote_size > 0 ? remote_size : size; }
  };
  enum class Use : std::uint8_t { none, request, message };
  struct Numbered {
    Use use = Use::none;
    bool is_being_cancelled = false;
    Written posting;
  };

  /// These throw BadEvent.
  void check(Event& event);
  void check_message(Event& event);
  void check_collective(Event& event);
  void check_completion(const Event& event);
  void check_misses(const Event& event);
  void make_comm(const Event& event);
  void take_outcome(const Event& outcome);
  void give_up_on(Numbered& request, bool may_have_matched);
  void note_buffer(std::int64_t address, std::int64_t bytes, bool is_packed);
  [[nodiscard]] const Comm& comm(std::int64_t number) const;
  [[nodiscard]] Numbered& numbered(std::int64_t number, Use use);

  void follow_polling(const Event& event, const Written& written);
  void finish();

  TraceFile& file_;
  std::int32_t rank_;
  std::vector<Comm> comms_;
  std::vector<Numbered> numbered_;
  /// Since the last event of another kind.
  std::vector<Written> misses_;
  bool last_miss_was_single_ = false;
  UsedAddresses addresses_;
};

}  // namespace pollab::trace
