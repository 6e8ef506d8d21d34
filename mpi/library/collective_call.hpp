// What the bodies of all collective functions share.
#pragma once

#include "pollab/engine/collectives/collectives.hpp"
#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/gauge.hpp"

namespace pollab::mpi {

struct CollectiveCall {
  Process& process;
  Communicator& comm;
  PendingCall& pending;

  /// That of the other group, in an intercommunicator.
  [[nodiscard]] Rank size() const { return comm.peers().size(); }
  /// Also checks the argument.
  [[nodiscard]] bool is_root(int root) const {
    if (root < 0 || root >= size())
      fail(MPI_ERR_ROOT, "there is no rank {} in a communicator of {}", root, size());
    return root == comm.self;
  }

  ConstBytes input(const Data& data) { return pending.staging.input(*process.endpoint, data); }
  /// With `read_too`, the packed bytes start as what the memory holds.
  Bytes output(const Data& data, bool read_too = false) {
    return read_too ? pending.staging.input_and_output(*process.endpoint, data)
                    : pending.staging.output(*process.endpoint, data);
  }
  /// For memory that may be filled only in part.
  Bytes roomy_output(const Data& data) {
    const Bytes bytes = output(data);
    // Free of charge, since an MPI library that unpacks as data arrives has no such copy.
    if (!data.is_contiguous()) data.type->pack(data.address, data.count, bytes);
    return bytes;
  }

  template <class Algorithm, class... Arguments>
  void start(Algorithm algorithm, Arguments&&... arguments) {
    pending.request = collectives::start(*process.endpoint, comm.next_team(), algorithm,
                                         std::forward<Arguments>(arguments)...);
    pending.kind = PendingCall::Kind::collective;
  }
  /// For an algorithm that takes a Gauge after its team.
  template <class Algorithm, class... Arguments>
  void start_gauged(Algorithm algorithm, Arguments&&... arguments) {
    pending.request = process.endpoint->start(std::make_unique<GaugedTeam>(
        comm.next_team(), algorithm, std::forward<Arguments>(arguments)...));
    pending.kind = PendingCall::Kind::collective;
  }
};

/// Runs `begin(CollectiveCall&)` in either form.
template <class Begin>
int collective(const Form& form, MPI_Comm comm, const Begin& begin) {
  return form.run(comm, [&](Process& process, PendingCall& pending) {
    CollectiveCall context{process, process.communicator(comm), pending};
    begin(context);
  });
}

}  // namespace pollab::mpi
