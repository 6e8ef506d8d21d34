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

  /// Throws InputError if the options are malformed or do not suit the plan, or if another
  /// command is writing one of the files. If there are several runs, it tells standard error which
  /// file each one gets.
  void prepare(const Plan& plan, Shard shard = {});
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
