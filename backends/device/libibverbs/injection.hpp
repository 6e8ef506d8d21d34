// Counts the rank's calls and datagrams, and lets the job's faults strike them.
#pragma once

#include <cstdint>

#include "pollab/backends/device/channel/faults.hpp"

namespace pollab::device::ibverbs {

/// Called once by each verb that can fail, before it has any effect. Returns the error number with
/// which it must, or zero. It may switch, and may end the process.
[[nodiscard]] int injected_error(const char* verb, Counted also = Counted::calls);

/// How often the datagram that is being posted is to arrive.
[[nodiscard]] std::uint8_t copies_of_datagram();

}  // namespace pollab::device::ibverbs
