// How the settings of two sweeps differ, from their records alone.
#pragma once

#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// What the variant runs with before any rule, given that the key is not swept. Several values, if
/// it comes from a profile that is. Empty if the record has no such key.
[[nodiscard]] std::string setting_of_variant(const RunRecord& record, std::size_t variant,
                                             const std::string& key);

struct SettingChange {
  std::string key;
  std::string saved;
  std::string present;
  /// Those in which it changed. Empty for all that the two sweeps share.
  std::vector<std::string> variants;
};

/// Of the variants that both have, and of the keys that neither sweeps. It begins with the backend
/// and the versions of pollab and its model.
[[nodiscard]] std::vector<SettingChange> setting_changes(const RunRecord& saved,
                                                         const RunRecord& present);

}  // namespace pollab
