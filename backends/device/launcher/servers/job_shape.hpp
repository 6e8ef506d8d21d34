// What the launcher's servers share: the job that they tell the ranks of, and how one ends it.
#pragma once

#include <string>
#include <vector>

#include "pollab/backends/device/simulation/run.hpp"
#include "pollab/simmodels/cluster/node_layout.hpp"

namespace pollab::device {

/// The same in every run, since libraries derive keys and file names from it.
inline constexpr const char* job_name = "pollab";

struct JobShape {
  sim::NodeLayout layout;
  /// For each rank, the part of the command that it runs.
  std::vector<Rank> parts;

  [[nodiscard]] Rank ranks() const { return static_cast<Rank>(parts.size()); }
  [[nodiscard]] Rank part_of(Rank rank) const { return parts.at(static_cast<std::size_t>(rank)); }
};

[[nodiscard]] inline Launcher::Abort aborted_by(Rank rank, int code) {
  // A shell sees only the last byte, and must not take that for success.
  return {"rank " + std::to_string(rank) + " aborted the job with code " + std::to_string(code),
          (code & 0xff) == 0 ? 1 : code & 0xff};
}

}  // namespace pollab::device
