// InfiniBand's encoding of the pause after a receiver-not-ready answer.
#pragma once

#include <cstdint>

#include "pollab/engine/types.hpp"

namespace pollab::verbs {

/// The code of the shortest pause that is at least this long, or else of the longest.
[[nodiscard]] constexpr std::uint8_t not_ready_timer_code(Picoseconds delay) {
  // The pauses go 10, 20, 30, 40, 60, 80, 120 us and so on, to 491.52 ms at 31. Zero is 655.36 ms.
  constexpr std::uint8_t last_code = 31;
  constexpr Picoseconds unit = std::chrono::microseconds{10};
  if (delay <= unit) return 1;
  for (std::uint8_t code = 2; code <= last_code; ++code) {
    if (delay <= unit * (2 + code % 2) * (1 << (code / 2 - 1))) return code;
  }
  return 0;
}

}  // namespace pollab::verbs
