// InfiniBand's codes for how long, and how often, a sender tries again.
#pragma once

#include <cstdint>

#include "pollab/engine/types.hpp"

namespace pollab::device {

/// As a count of receiver-not-ready retries.
inline constexpr std::uint8_t retry_for_ever = 7;

/// The pauses go 10, 20, 30, 40, 60, 80, 120 us and so on. Zero comes last, as if it were 32.
[[nodiscard]] constexpr Picoseconds not_ready_pause(std::uint8_t code) {
  constexpr Picoseconds unit = std::chrono::microseconds{10};
  const int place = code == 0 ? 32 : code;
  return place == 1 ? unit : unit * (2 + place % 2) * (1 << (place / 2 - 1));
}

/// How long a sender waits for an answer. Zero is for ever.
[[nodiscard]] constexpr Picoseconds answer_timeout(std::uint8_t code) {
  constexpr Picoseconds unit = std::chrono::nanoseconds{4096};
  return code == 0 ? never : unit * (std::int64_t{1} << code);
}

}  // namespace pollab::device
