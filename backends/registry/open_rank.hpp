// The registry as a rank's own process sees it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "pollab/backends/entry/entry.hpp"

namespace pollab {

/// Calls the named backend's `RankProcesses::open_endpoint`. Throws InputError if this build has no
/// such backend, or if its ranks are not processes.
[[nodiscard]] std::shared_ptr<Endpoint> open_rank_on(std::string_view backend,
                                                     launch::Bootstrap& bootstrap,
                                                     const EngineConfig& engine,
                                                     const std::string& settings);

}  // namespace pollab
