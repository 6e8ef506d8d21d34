// All that is known of a recorded rank, from MPI_Init to MPI_Finalize.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "pollab/mpi/record/gap_timer.hpp"
#include "pollab/mpi/record/rank_file.hpp"
#include "pollab/mpi/record/requests.hpp"
#include "pollab/mpi/replay/format/polls.hpp"

namespace pollab::record {

struct Communicator {
  std::int32_t number = trace::world_comm;
  int size = 1;
  int self = 0;
  bool is_inter = false;
};

class Recorder {
 public:
  Recorder(const SiteMpi& its_mpi, const std::string& folder, unsigned long long run);

  /// With `request`, the variable that the library has put a handle in, the call is non-blocking.
  void post(trace::Event& event, Word request = 0);
  /// Names it once. `kind` is call_left_out or call_unknown.
  void name_call(trace::Kind kind, const std::string& name);
  void finish();

  [[nodiscard]] Communicator communicator(Handle handle);
  /// The ranks of the job that are in its group, or in its remote group.
  [[nodiscard]] std::vector<std::int64_t> members_of(Handle comm, bool remote) const;
  [[nodiscard]] std::int32_t peer(int rank) const {
    if (rank == mpi.proc_null) return trace::nobody;
    return rank == mpi.any_source ? trace::unknown : rank;
  }

  const SiteMpi mpi;
  GapTimer timer;
  trace::PollFolder events;
  Requests requests;
  /// What each persistent request does when it is started.
  ByHandle<trace::Event> persistent;
  ByHandle<std::int32_t> claimed_messages;
  ByHandle<Communicator> communicators;
  trace::Numbers communicator_numbers{trace::first_made_comm};

  // Room for the call that completes requests.
  std::vector<std::int32_t> named_requests;
  std::vector<SiteMpi::Status> statuses;
  trace::Event completion{trace::Kind::complete};

 private:
  RankFile file_;
  std::set<std::string> named_calls_;
};

[[nodiscard]] Communicator describe_communicator(Handle comm, std::int32_t number);

}  // namespace pollab::record
