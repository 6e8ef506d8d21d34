// The [[workload.step]] tables of a scenario file.
#pragma once

#include <toml++/toml.h>

#include <string>
#include <vector>

namespace pollab {

/// For each [[workload.step]] of the file `path`: its own name, or else its pattern's, numbered if
/// that is taken. Throws InputError.
[[nodiscard]] std::vector<std::string> name_steps(const toml::array& steps,
                                                  const std::string& path);

}  // namespace pollab
