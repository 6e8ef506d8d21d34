// The words for a job that has hung or crashed, and for what a run could not simulate.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pollab/backends/device/channel/channel.hpp"

namespace pollab::device {

/// What one rank says of itself.
struct RankState {
  std::string stack;    ///< As rank/stack.hpp gives it. Empty if the rank has ended.
  std::string packets;  ///< A line for each that is unread, or stuck.
};

/// Ranks with the same stack are shown together.
[[nodiscard]] std::string describe_hang(const std::string& cause, std::uint64_t seed,
                                        const std::vector<RankState>& ranks);

[[nodiscard]] std::string describe_ending(Rank rank, int wait_status);

[[nodiscard]] std::vector<std::string> notes_on(std::span<const Channel* const> channels);

}  // namespace pollab::device
