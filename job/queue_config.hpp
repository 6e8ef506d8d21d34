// How a rank uses its adapter. The verbs backend does as these say, and the simulator charges for
// the same, so that a scenario means one thing on both.
#pragma once

#include <algorithm>
#include <cstdint>

#include "pollab/engine/settings.hpp"

namespace pollab {

enum class RingFraming : std::uint8_t { automatic, flags, checksum };

struct QueueConfig {
  RingFraming ring_framing = RingFraming::automatic;
  std::uint32_t inline_bytes = 188;
  std::uint32_t send_queue_entries = 64;
  std::uint32_t send_buffers = 128;
  std::uint32_t receive_queue_limit = 0;
};

void declare_settings(SettingList& list, QueueConfig& config);

/// How many buffers go back to a receive queue in one post. At least seven eighths of those that
/// have been read are so back with the adapter.
[[nodiscard]] inline std::uint32_t refill_batch(std::uint32_t entries) {
  return std::clamp(entries / 8, 1U, 16U);
}

/// The buffers that a receive queue gains when it has run dry: as many again, up to `most`.
[[nodiscard]] inline std::uint32_t receive_queue_growth(std::uint32_t entries, std::uint32_t most) {
  return most > entries ? std::min(entries, most - entries) : 0;
}

}  // namespace pollab
