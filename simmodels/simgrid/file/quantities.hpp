// A platform file's bandwidths and latencies, and the settings in its <config> that scale them.
#pragma once

#include "pollab/simmodels/simgrid/file/omissions.hpp"
#include "pollab/simmodels/simgrid/file/xml_file.hpp"

namespace pollab::sim {

/// Slower links would soon run the simulator's clock out of its range.
inline constexpr double least_bytes_per_second = 1e3;
inline constexpr double most_bytes_per_second = 1e18;

struct LinkFactors {
  double bandwidth = 1;
  double latency = 1;
};

/// Notes every other setting, except `path`.
[[nodiscard]] LinkFactors read_config(const XmlFile& file, Omissions& omissions);

/// Multiplies each bandwidth and latency by its factor, and refuses one that is out of range.
/// Returns notes on those that have no unit.
[[nodiscard]] std::vector<std::string> scale_quantities(const XmlFile& file, LinkFactors factors);

}  // namespace pollab::sim
