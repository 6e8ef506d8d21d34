// A user's SimGrid platform file. Whatever it sets is modelled, refused, or named in a note.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "pollab/files/named_file.hpp"
#include "pollab/simmodels/cluster/varying_bandwidth.hpp"

namespace pollab::sim {

struct VaryingLink {
  std::string id;
  std::size_t line = 0;
  /// Without the initial one, which is the link's own.
  VaryingBandwidth bandwidth;
};

struct PlatformFile {
  /// Only hosts, links and routes. It names no other file.
  std::string text_for_simgrid;
  std::uint64_t hosts = 0;
  double fastest_bytes_per_second = 0;
  std::vector<VaryingLink> varying_links;
  /// They name the file without its folder, so a saved copy gives the same ones.
  std::vector<std::string> notes;
};

/// Throws InputError, with file and line. Whether the routes hold together is for SimGrid to say.
[[nodiscard]] PlatformFile read_platform_file(const std::filesystem::path& path);

/// What a copy of the platform file needs beside it. Empty if it cannot be read.
[[nodiscard]] std::vector<NamedFile> files_named_in(const std::filesystem::path& path);

}  // namespace pollab::sim
