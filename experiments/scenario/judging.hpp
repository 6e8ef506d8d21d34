// The keys `measure` and `tolerance`. No point reads them, so neither can be swept.
#pragma once

#include <string_view>

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

[[nodiscard]] bool is_judging_key(std::string_view key);

/// Takes either key. Measures may be a list, or one text with commas. Whether they name columns is
/// left to `measures_of`. Throws InputError.
void set_judging_key(Judging& judging, const Assignment& assignment);

}  // namespace pollab
