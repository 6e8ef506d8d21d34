// Rank programs that time a real processor. All ranks of a job call them together, so that they
// compete for the caches and the memory as an application's would.
#pragma once

#include "pollab/engine/endpoint.hpp"

namespace pollab::calibration {

struct ProcessorTimes {
  double system_call_ns = 0;
  double block_ns = 0;
  double basic_block_ns = 0;
  double copy_ns_per_byte = 0;
  double reduce_ns_per_byte = 0;
};

/// Of a pass that finds nothing, among many such.
[[nodiscard]] double warm_pass_ns(Endpoint& endpoint);
/// Of the first pass after the rank has written 32 MiB.
[[nodiscard]] double pass_after_computation_ns(Endpoint& endpoint);
/// Of going over more memory than any cache holds.
[[nodiscard]] double touch_ns_per_byte(Endpoint& endpoint);
[[nodiscard]] ProcessorTimes time_processor(Endpoint& endpoint);

}  // namespace pollab::calibration
