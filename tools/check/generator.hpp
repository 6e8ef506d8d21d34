// Draws correct programs that lean on the corners of a polling strategy.
#pragma once

#include "pollab/backends/scripted/dice.hpp"
#include "pollab/engine/config.hpp"
#include "pollab/tools/check/program.hpp"

namespace pollab::check {

/// Sizes and floods are chosen around the limits in `config`.
[[nodiscard]] Program generate_program(scripted::Dice& dice, const EngineConfig& config);

}  // namespace pollab::check
