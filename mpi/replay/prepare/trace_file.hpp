// The file of format/prepared.hpp, while it is being made.
#pragma once

#include <bitset>
#include <set>
#include <string>
#include <vector>

#include "pollab/mpi/replay/format/codec.hpp"
#include "pollab/mpi/replay/format/prepared.hpp"
#include "pollab/mpi/replay/prepare/scratch_file.hpp"

namespace pollab::trace {

/// An event in the file, whose head can still be changed.
struct Written {
  std::uint64_t offset = 0;
  Head head;
};

class TraceFile {
 public:
  explicit TraceFile(std::int32_t rank_count);

  Written append(const Event& event);
  void rewrite(const Written& event);
  [[nodiscard]] EventReader events_of(std::int32_t rank);

  void note_tag(std::int32_t tag) {
    if (tag >= 0) used_tags_.set(static_cast<std::size_t>(tag / PreparedTrace::tags_in_block));
  }
  /// Once all events are there. Writes the header.
  void conclude();

  ScratchFile scratch;
  PreparedTrace header;
  std::vector<PreparedRank> ranks;
  std::set<std::string> calls_left_out;
  std::uint64_t event_count = 0;

 private:
  std::bitset<(std::size_t{1} << 31) / PreparedTrace::tags_in_block> used_tags_;
  std::string encoded_;
};

}  // namespace pollab::trace
