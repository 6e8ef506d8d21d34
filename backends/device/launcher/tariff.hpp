// What pollab's engine pays for its work on the device: the same as under `sim`.
#pragma once

#include "pollab/backends/entry/entry.hpp"
#include "pollab/launch/meter.hpp"

namespace pollab::device {

[[nodiscard]] launch::Tariff tariff_for(const JobSetup& setup);

}  // namespace pollab::device
