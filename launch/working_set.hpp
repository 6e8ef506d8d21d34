// The memory that a built-in workload's computation goes over, as an application's would.
#pragma once

#include <cstddef>
#include <vector>

namespace pollab::launch {

class WorkingSet {
 public:
  /// All of it is written now, so that no later step takes a page fault.
  explicit WorkingSet(std::size_t bytes = 0) : memory_(bytes) {}

  /// Writes to each of the next few cache lines, going round and round.
  void step();
  /// As many steps as go round once.
  void go_round();

 private:
  std::vector<std::byte> memory_;
  std::size_t next_ = 0;
};

}  // namespace pollab::launch
