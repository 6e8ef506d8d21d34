// Strategies from users' own shared libraries.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pollab/engine/polling/catalog.hpp"

namespace pollab {

/// The built-in strategies, and those that each library's `pollab_add_strategies` adds. The
/// libraries stay loaded until the process ends. Throws InputError if one cannot be used.
[[nodiscard]] std::shared_ptr<const StrategyCatalog> load_strategies(
    const std::vector<std::string>& library_paths);

/// Whether `load_strategies` would succeed. It tries in another process, since two builds of one
/// library share some of their static data once both have been loaded.
[[nodiscard]] bool can_load_together(const std::vector<std::string>& library_paths);

}  // namespace pollab
