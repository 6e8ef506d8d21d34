// How much a platform file asks SimGrid to build. One short line can ask for billions of hosts.
#pragma once

#include <cstdint>

#include "pollab/simmodels/simgrid/file/omissions.hpp"
#include "pollab/simmodels/simgrid/file/xml_file.hpp"

namespace pollab::sim {

/// Refuses a platform past the limits of hosts, links and routing tables.
[[nodiscard]] std::uint64_t count_hosts(const XmlFile& file, Omissions& omissions);

}  // namespace pollab::sim
