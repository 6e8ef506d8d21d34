// The verdict on several measures, in words: what each variant gains, and what it pays for that.
#pragma once

#include <string>

#include "pollab/experiments/results/verdict/variant_names.hpp"

namespace pollab {

/// As in "frees 86% of the core for 5.12 us more wake latency".
[[nodiscard]] std::string describe_trade(const Entry& entry, const Entry& other, double tolerance);

/// A sentence on the variants that no other beats, and then a line for each against the first.
[[nodiscard]] std::string describe_trades(const Cell& cell, const VariantNames& names,
                                          double tolerance);

}  // namespace pollab
