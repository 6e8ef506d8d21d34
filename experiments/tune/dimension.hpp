// One key that a search varies, and the values that it may take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "pollab/engine/counters.hpp"
#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab::tune {

struct Dimension {
  std::string key;
  /// As a file would write them. Numbers rise.
  std::vector<SettingValue> values;
  bool is_numeric = false;
  /// The value that is nearest to the scenario's own.
  std::size_t start = 0;
  /// A counter of the trouble that a larger value would relieve. Null if none is known.
  std::uint64_t Counters::*relieves = nullptr;
};

/// The strategy, the cap, the threshold, the rings' size, the eager limit and the receive queue.
[[nodiscard]] std::vector<std::string> default_keys();

/// Those of `named`, or if it has none a spread that suits the key and holds its present value.
/// Throws InputError if a value is not one of the key's, or no spread can be guessed.
[[nodiscard]] Dimension make_dimension(const Assignment& named, const Setting& setting,
                                       Rank most_ranks);

/// For a key that is only text to pollab, such as a variable of the environment.
[[nodiscard]] Dimension make_text_dimension(const Assignment& named, const std::string& present);

/// The position of the value that is nearest to `parsed`.
[[nodiscard]] std::size_t nearest_value(const Dimension& dimension, const Setting& setting,
                                        const SettingValue& parsed);

}  // namespace pollab::tune
