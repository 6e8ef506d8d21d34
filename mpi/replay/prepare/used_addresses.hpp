// The addresses at which a recorded rank had buffers. Packed side by side they keep all that a
// cache of registrations can tell of them: which overlap, and where in a page each begins.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "pollab/mpi/replay/format/prepared.hpp"

namespace pollab::trace {

class UsedAddresses {
 public:
  void add(std::int64_t address, std::int64_t bytes);

  [[nodiscard]] std::vector<Stretch> packed() const;
  [[nodiscard]] std::uint64_t total_bytes() const;

 private:
  /// From each beginning to its end. None touches another.
  std::map<std::int64_t, std::int64_t> ranges_;
};

}  // namespace pollab::trace
