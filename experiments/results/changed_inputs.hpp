// Inputs that are no longer what a sweep was begun with.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

/// One for each saved plug-in, profile and platform file in use whose original now differs.
[[nodiscard]] std::vector<std::string> notices_of_changed_inputs(const RunRecord& record);

/// Keeps an eye on the files that each run of a sweep reads anew.
class InputWatch {
 public:
  InputWatch(const Scenario& scenario, Backend backend);

  /// Throws InputError if one has changed, for the sweep would then mix two builds.
  void check();

 private:
  struct Watched {
    std::string path;
    std::filesystem::file_time_type written;
    std::size_t content_hash = 0;
  };

  void watch(const std::string& path);

  std::vector<Watched> files_;
};

}  // namespace pollab
