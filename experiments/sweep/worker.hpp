// One point, run in a process of its own.
#pragma once

#include <sys/types.h>

#include "pollab/experiments/results/results.hpp"

namespace pollab {

class Worker {
 public:
  Worker(const Point& point, Backend backend);
  /// Kills the process if it is still there.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Becomes readable when the run has ended.
  [[nodiscard]] int descriptor() const { return pipe_; }
  /// Waits for the run, and ends as `run_point` did in the process.
  [[nodiscard]] RunOutcome collect();

 private:
  pid_t process_ = 0;
  int pipe_ = -1;
};

}  // namespace pollab
