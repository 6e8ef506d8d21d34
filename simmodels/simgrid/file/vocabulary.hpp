// Every element and attribute of SimGrid's simgrid.dtd, and what pollab does with it.
#pragma once

#include "pollab/simmodels/simgrid/file/omissions.hpp"
#include "pollab/simmodels/simgrid/file/xml_file.hpp"

namespace pollab::sim {

/// Refuses a name that the format lacks, and whatever would give wrong times if it were left out.
void check_vocabulary(const XmlFile& file);

/// Leaves only what is modelled, so that both networks get the same platform. The elements that
/// this removes must not be used afterwards.
void remove_unmodelled(const XmlFile& file, Omissions& omissions);

}  // namespace pollab::sim
