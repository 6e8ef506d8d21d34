// A long message's bytes are copied only when one of its two ranks could tell that they are not.
// Receives that overlap in one wait, which MPI forbids, may be filled in any order.
//
// Thousands of other ranks run between a transfer and the end of its rank's wait. Copied late, the
// bytes are still in the host's caches when that rank reads them, or writes the next ones.
#pragma once

#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

/// The two ends may overlap, in ranks that share their globals.
struct Copy {
  void carry_out() const;

  std::byte* to = nullptr;
  ConstBytes from;
};

/// One rank's.
class LateCopies {
 public:
  /// Only while both ranks allow it is the copy put off.
  static void copy(const Copy& copy, LateCopies& source, LateCopies& target);

  /// Forbidding it carries out all of this rank's, in both directions.
  void allow(bool allowed) {
    if (!allowed && !pending_.empty()) [[unlikely]]
      carry_out_all();
    allowed_ = allowed;
  }

 private:
  /// Both ranks list it.
  struct Pending {
    Copy copy;
    LateCopies* source;
    LateCopies* target;
  };

  [[nodiscard]] bool has_room() const;
  void carry_out_all();

  bool allowed_ = false;
  std::vector<Pending> pending_;
};

}  // namespace pollab::sim
