// The simulator's process as the parent of a job: it shares one core with the ranks, hears when
// they end, and outlives them all.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace pollab::device {

/// Call it once, before any rank starts.
void begin_supervising();

enum class Awakening : std::uint8_t { turn, child_ended, interrupted, timeout };

/// Sleeps until a rank sets the futex, or something else happens.
[[nodiscard]] Awakening await(std::atomic<std::uint32_t>& turn,
                              std::optional<std::chrono::seconds> timeout = std::nullopt);

/// Also those that the ranks have started.
void kill_descendants();

}  // namespace pollab::device
