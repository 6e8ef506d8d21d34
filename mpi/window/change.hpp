// What a one-sided call does to its target's memory. Whoever can reach that memory carries it out:
// the origin if it is mapped there, and otherwise the target, which gets it as a question.
#pragma once

#include <atomic>
#include <vector>

#include "pollab/mpi/library/staging.hpp"

namespace pollab::mpi {

/// Makes changes to one rank's memory atomic. It works in zeroed memory that processes share.
/// Nothing is charged while it is held, so a simulated rank never has to wait for it.
class alignas(64) Guard {
 public:
  void lock();
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

/// A put is MPI_REPLACE, and a get is MPI_NO_OP with something fetched.
struct Change {
  /// The operand is then the new value, followed by the one to compare with.
  static constexpr MPI_Op compare_and_swap = MPI_OP_NULL;

  Data target;
  MPI_Op op = MPI_NO_OP;
  /// What `op` combines.
  MPI_Datatype element = MPI_BYTE;
  /// Packed. It may be shorter than the target.
  ConstBytes operand;
  std::size_t fetched_bytes = 0;

  /// `fetched` takes what the target held before. Without a guard, it is not atomic.
  void apply(Endpoint& endpoint, Guard* guard, Bytes fetched) const;
  /// Its length grows with the description of the target's datatype, and not with the count.
  [[nodiscard]] std::vector<std::byte> encode(Endpoint& endpoint) const;
};

/// It refers to the question that it was made from.
struct DecodedChange {
  explicit DecodedChange(ConstBytes question);

  Change change;
  SharedDatatype type;
};

}  // namespace pollab::mpi
