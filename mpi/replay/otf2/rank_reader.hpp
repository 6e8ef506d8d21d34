// Turns the records of one rank of an archive into its events.
#pragma once

#include <map>
#include <optional>

#include "pollab/mpi/replay/format/polls.hpp"
#include "pollab/mpi/replay/otf2/collective_sizes.hpp"

namespace pollab::trace::otf2 {

class RankReader {
 public:
  /// `irregular` is called only if the rank has such a collective.
  RankReader(Source& source, const Definitions& definitions, std::int32_t rank,
             const EventSink& sink, std::function<IrregularTotals&()> irregular);

  void take(const Record& record);
  void finish();

 private:
  struct Comm {
    std::int32_t number = self_comm;
    const Group* group = nullptr;
    std::size_t self = 0;
    std::size_t size = 1;
    std::size_t irregular_collectives = 0;
  };

  void give_comms();
  void enter(const std::string& region, const Record& record);
  void leave(const Record& record);
  void take_within_call(const Record& record);
  void take_message(const Record& record);
  void take_collective(const Record& record);
  void take_making(const Record& record);
  void end_call();
  void end_probe(const Event* receive);
  void add_gap_until(std::uint64_t time);
  void add(Event& event);
  void start(Event& event, const Record& record);
  void complete(const Record& record, std::optional<Event> outcome);
  [[nodiscard]] Comm& comm_of(const Record& record);
  [[nodiscard]] std::int32_t member_of(const Comm& comm, std::uint32_t peer) const;

  Source& source_;
  const Definitions& definitions_;
  std::function<IrregularTotals&()> irregular_;
  PollFolder events_;
  Place place_;

  /// The outermost MPI function that the rank is in, if any.
  std::string call_;
  int depth_ = 0;
  bool call_has_records_ = false;
  /// The time up to which gaps are counted. Nothing before MPI_Init and after MPI_Finalize.
  std::optional<std::uint64_t> counted_until_;
  bool has_finalized_ = false;

  std::map<std::uint32_t, Comm> comms_;
  std::map<std::uint64_t, std::int32_t> requests_;
  Numbers request_numbers_;
  std::vector<std::int64_t> completed_;
  std::vector<std::int64_t> tested_;
  std::vector<Event> outcomes_;

  /// The archive says nothing of a probe, so only the next call shows what it has found.
  struct Probe {
    bool waits = false;
    std::int64_t gap_after_ns = 0;
  };
  std::optional<Probe> probe_;
};

}  // namespace pollab::trace::otf2
