// How a simulation's process tells its parent what became of the job, even if it dies.
#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include "pollab/job/job.hpp"

namespace pollab::sim {

/// Made before the fork, and used on both sides of it.
class ChildReport {
 public:
  /// In memory that both processes share, so that it is still there after a crash.
  struct Vitals {
    Rank running_rank = -1;
    bool has_platform = false;
    bool stack_overflowed = false;
    bool is_delivered = false;
    /// To `ulimit -f`.
    bool has_lost_a_write = false;
  };

  ChildReport();
  ChildReport(const ChildReport&) = delete;
  ChildReport& operator=(const ChildReport&) = delete;
  ~ChildReport();

  [[nodiscard]] Vitals& vitals() const { return *vitals_; }

  // These end the child.
  [[noreturn]] void deliver(const JobResult& result);
  [[noreturn]] void refuse(const std::string& input_error);

  /// Once the child has ended: its result, if it gave one. Throws InputError if it refused.
  [[nodiscard]] std::optional<JobResult> collect();

 private:
  [[noreturn]] void write_and_exit(char verdict, const JobResult& result);

  Vitals* vitals_;
  std::FILE* file_;
  int oversized_before_ = 0;
};

}  // namespace pollab::sim
