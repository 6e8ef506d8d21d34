// --trace and its bounds.
#pragma once

#include <optional>
#include <string>

#include "pollab/experiments/results/results.hpp"
#include "pollab/files/write_lock.hpp"
#include "pollab/tools/cli/command.hpp"

namespace pollab {

class TraceOptions {
 public:
  void declare(OptionList& options);

  /// Throws InputError if the options are malformed or do not suit the plan, or if one of the files
  /// is an input, a part of some results, or being written by another command. If there are several
  /// runs, it tells standard error which file each one gets. `results_folder` may be empty.
  void prepare(const Plan& plan, const std::string& results_folder, Shard shard = {});
  [[nodiscard]] bool is_on() const { return !trace_.path.empty(); }
  void apply(const Run& run, Point& point) const;

 private:
  [[nodiscard]] std::string path_of(const Run& run) const;

  PlatformConfig::Trace trace_;
  std::string ranks_;
  std::string limit_;
  std::optional<WriteLock> lock_;
};

}  // namespace pollab
