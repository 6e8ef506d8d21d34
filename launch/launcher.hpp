// Running under `srun` or `mpirun`, which start one copy of this program for each place in the
// allocation. Every copy reads the same input and runs the same jobs in the same order, one at a
// time. Each learns how every job ended, and the lead alone prints and saves.
#pragma once

#include <string>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::launch {

struct Allocation {
  std::string launcher;  ///< "PMIx", "PMI", "PMI-2", "srun" or "directory"; empty if local.
  Rank process = 0;
  Rank processes = 1;

  [[nodiscard]] bool launched() const { return processes > 1; }
  [[nodiscard]] bool is_lead() const { return process == 0; }
};

/// The first call joins the other copies, so make it before any fork. It throws InputError if the
/// launcher cannot be used.
const Allocation& allocation();

/// The lead's `text`, in every copy: for what only the lead can know, such as the rows that a
/// results folder already holds. Throws RunError if a copy has gone.
std::string from_lead(const std::string& text);

/// Every copy's `text` in the lead, and nothing in the others, which do not wait. The lead throws
/// InputError if a copy has gone.
std::vector<std::string> at_lead(const std::string& text);

/// Whether a copy has gone, after which every job ends in an error at once.
[[nodiscard]] bool allocation_broken();

struct LauncherCheck {
  std::string found;    ///< One line: the launcher of this process, and whether PMIx loads.
  std::string problem;  ///< With its remedy, or empty.
};

/// Looks without joining.
[[nodiscard]] LauncherCheck check_launcher();

}  // namespace pollab::launch
