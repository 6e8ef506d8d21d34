// Variants that stand for whatever strategies the plug-ins bring.
#pragma once

#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// Replaces each variant whose engine.polling is "{plugin}" by one for each strategy that the
/// scenario's plug-ins add, whose name takes the place of that word. Throws InputError.
void expand_plugin_variants(Scenario& scenario);

}  // namespace pollab
