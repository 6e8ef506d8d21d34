#include "pollab/simmodels/simgrid/file/platform_file.hpp"

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/simmodels/simgrid/file/quantities.hpp"
#include "pollab/simmodels/simgrid/file/sizes.hpp"
#include "pollab/simmodels/simgrid/file/traces.hpp"
#include "pollab/simmodels/simgrid/file/vocabulary.hpp"

namespace pollab::sim {

PlatformFile read_platform_file(const std::filesystem::path& path) {
  const XmlFile file{path};
  check_vocabulary(file);

  Omissions omissions;
  const LinkFactors factors = read_config(file, omissions);
  PlatformFile platform{.hosts = count_hosts(file, omissions),
                        .varying_links = read_varying_links(file, factors.bandwidth),
                        .notes = scale_quantities(file, factors)};
  for (const pugi::xml_node element : file.elements()) {
    platform.fastest_bytes_per_second =
        std::max({platform.fastest_bytes_per_second, element.attribute("bandwidth").as_double(),
                  element.attribute("bw").as_double()});
  }

  remove_unmodelled(file, omissions);
  for (std::string& note : omissions.notes(path.filename())) {
    platform.notes.push_back(std::move(note));
  }
  platform.text_for_simgrid = file.text_for_simgrid();
  return platform;
}

std::vector<NamedFile> files_named_in(const std::filesystem::path& path) {
  try {
    return find_named_files(XmlFile{path});
  } catch (const InputError&) {
    return {};  // Such a file is refused when it is run, but results that hold it still merge.
  }
}

}  // namespace pollab::sim
