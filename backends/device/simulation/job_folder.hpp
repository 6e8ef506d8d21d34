// A job's own files: those that its nodes show to the ranks, and whatever the libraries leave.
#pragma once

#include "pollab/backends/device/simulation/run.hpp"

namespace pollab::device {

class JobFolder {
 public:
  /// Throws InputError if it cannot be made.
  explicit JobFolder(Rank nodes);
  JobFolder(const JobFolder&) = delete;
  JobFolder& operator=(const JobFolder&) = delete;
  ~JobFolder() { remove(); }

  [[nodiscard]] JobFolders folders() const { return {root_ / "node", root_ / "tmp"}; }
  void remove() const;

 private:
  std::filesystem::path root_;
};

}  // namespace pollab::device
