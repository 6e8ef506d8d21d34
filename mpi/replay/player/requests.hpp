// The requests of a replayed rank.
//
// They need not complete in the recorded order. One that completes early is simply not waited for
// again. If MPI_Waitany gives another than the recorded one, the rank goes on to its next such
// call, and owes the recorded one until it does anything else.
#pragma once

#include <mpi.h>

#include <span>
#include <vector>

#include "pollab/mpi/replay/format/event.hpp"

namespace pollab::trace {

class Requests {
 public:
  /// Where the event's request goes.
  [[nodiscard]] MPI_Request* start(const Event& event);
  void cancel(std::int64_t number);
  void release(std::int64_t number);

  /// Takes a Kind::complete, which `advance` then works on.
  void begin(const Event& completion);
  /// Makes at most one call, which blocks unless the event is a test. Says whether that was all.
  bool advance(const Event& completion);
  /// A test that found nothing in the recorded run.
  void test(Completion completion, std::span<const std::int64_t> numbers);
  void pay_debts();

 private:
  struct Entry {
    /// Null once it is complete.
    MPI_Request handle = MPI_REQUEST_NULL;
    bool was_cancelled = false;
  };

  /// On those, and on the debts.
  void call(Completion completion, bool is_test, std::span<const std::int64_t> numbers);
  [[nodiscard]] bool has_enough(const Event& completion);

  std::vector<Entry> entries_;
  std::vector<MPI_Request> debts_;
  std::vector<MPI_Request> handles_;
  std::vector<int> indices_;
};

}  // namespace pollab::trace
