// Tells when a job has hung although its ranks still run: they poll, and their timers still tick.
#pragma once

#include <optional>
#include <string>

#include "pollab/backends/device/simulation/run.hpp"

namespace pollab::device {

class StallWatch {
 public:
  explicit StallWatch(const DeviceJob& job)
      : timeout_(job.spec.engine.stall_timeout), most_polls_(job.platform.literal_tests) {}

  /// Something useful goes on until then.
  void note_activity(Picoseconds until) {
    if (until <= quiet_since_) return;
    quiet_since_ = until;
    polls_ = 0;
  }
  /// After a turn with so many polls that found nothing. Says why, if the job has hung.
  [[nodiscard]] std::optional<std::string> check(Picoseconds now, std::uint64_t polls);

 private:
  Picoseconds timeout_;
  std::uint64_t most_polls_;
  Picoseconds quiet_since_{0};
  std::uint64_t polls_ = 0;
};

}  // namespace pollab::device
