// What a thread spends its CPU time on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pollab::sim {

enum class Activity : std::uint8_t {
  polling,
  matching,
  copying,
  posting,
  computing,
  waking,  ///< Going to sleep, and coming back.
};

inline constexpr std::size_t activity_count = 6;

}  // namespace pollab::sim
