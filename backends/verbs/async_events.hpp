// Hears what the device reports outside any completion queue.
#pragma once

#include "pollab/backends/verbs/background.hpp"
#include "pollab/backends/verbs/device.hpp"
#include "pollab/launch/bootstrap.hpp"

namespace pollab::verbs {

/// Starts a thread that ends the job if the device or one of its queues breaks, or if a port that
/// the job needs stays down, which would otherwise look like a hang. It calls `on_dry` when the
/// shared receive queue reaches its limit.
[[nodiscard]] BackgroundThread watch_async_events(const Device& device, const VerbsConfig& config,
                                                  launch::Bootstrap& bootstrap, bool needs_port,
                                                  std::function<void()> on_dry);

}  // namespace pollab::verbs
