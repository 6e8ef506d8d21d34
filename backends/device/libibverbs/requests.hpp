// From the rank to its adapter.
#pragma once

#include "pollab/backends/device/channel/records.hpp"

namespace pollab::device::ibverbs {

/// Takes effect at that time, but never before an earlier request. Returns the space for its data,
/// which the caller fills.
Bytes tell_adapter(Picoseconds time, const RequestBody& request, std::size_t data_bytes = 0);

/// Pays for work that the kernel or the firmware does. May switch.
void pay_for_command(Picoseconds cost);

}  // namespace pollab::device::ibverbs
