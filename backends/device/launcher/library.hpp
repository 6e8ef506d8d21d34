// Which MPI library a program uses, told from the shared objects that it loads.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "pollab/backends/device/launcher/environment.hpp"

namespace pollab::device {

using Files = std::vector<std::filesystem::path>;

/// What the loader would load for the program, without running it. Nothing if it is no dynamically
/// linked program, but a script, say. Throws InputError if a library is missing.
[[nodiscard]] std::optional<Files> files_needed_by(const std::string& program,
                                                   const Environment& environment);

[[nodiscard]] bool has_mpi(const Files& files);
[[nodiscard]] bool has_open_mpi(const Files& files);
/// It is gone from Open MPI 5, and a build of Open MPI 4 may leave it out.
[[nodiscard]] bool open_mpi_lacks_openib(const Files& files);

/// As in "Open MPI over openib", from all that a rank had loaded.
[[nodiscard]] std::string name_of_library(const Files& loaded);

/// The build that `device.library` names.
class OtherBuild {
 public:
  /// Throws InputError if there are no shared libraries there.
  explicit OtherBuild(const std::filesystem::path& named);

  /// Makes the loader prefer it. The links that this takes go in the new folder `links`.
  void put_first(Environment& environment, const std::filesystem::path& links) const;
  [[nodiscard]] bool holds(const std::filesystem::path& file) const;
  /// Throws InputError if none of the files is of this build.
  void check_is_among(const Files& loaded) const;

 private:
  std::filesystem::path folder_;
};

/// Of the files that are the MPI library's, UCX's or the other build's. Empty if there are none.
[[nodiscard]] std::string checksum_of_library(const Files& loaded,
                                              const std::optional<OtherBuild>& build);

}  // namespace pollab::device
