// The files that a platform file names, and the changes of bandwidth in them or in its <trace>s.
#pragma once

#include "pollab/simmodels/simgrid/file/platform_file.hpp"
#include "pollab/simmodels/simgrid/file/xml_file.hpp"

namespace pollab::sim {

/// Those that exist.
[[nodiscard]] std::vector<NamedFile> find_named_files(const XmlFile& file);

/// Each bandwidth is multiplied by `factor`. Throws InputError.
[[nodiscard]] std::vector<VaryingLink> read_varying_links(const XmlFile& file, double factor);

}  // namespace pollab::sim
