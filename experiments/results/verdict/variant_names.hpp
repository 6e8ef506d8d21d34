// What sentences call the variants.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pollab/experiments/results/comparison.hpp"

namespace pollab {

/// What each variant is called at some point, or along a series.
using VariantNames = std::function<std::string(std::size_t variant)>;

/// With any swept key that it sets, as in "small (held at ranks=2)".
[[nodiscard]] std::string with_held_keys(const RunRecord& record, std::size_t variant,
                                         const std::string& label);

/// It borrows both arguments.
[[nodiscard]] VariantNames names_at(const RunRecord& record, const Cell& cell);

/// As in "a, b and c".
[[nodiscard]] std::string list_in_words(const std::vector<std::string>& items);

[[nodiscard]] std::string list_variants(const VariantNames& names,
                                        const std::vector<std::size_t>& variants);

/// What to say of several variants that lead together, if one of them `is_blind`. Otherwise empty.
[[nodiscard]] std::string describe_blind_tie(const VariantNames& names, const Cell& cell,
                                             const std::vector<std::size_t>& variants);

/// Why the entry cannot win, as in "hangs". Empty if it can.
[[nodiscard]] std::string describe_failure(const Entry& entry);

}  // namespace pollab
