// The little that is asked of a launcher: who am I, and what did the first process say?
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "pollab/launch/client_library.hpp"
#include "pollab/launch/launcher.hpp"

namespace pollab::launch {

/// How long launched processes wait for each other to start.
inline constexpr std::chrono::seconds joining_time{120};

/// Slurm reads 1,024 bytes of a PMI request, which also names the job.
inline constexpr std::size_t longest_broadcast = 700;

class ProcessManager {
 public:
  /// Leaves the launcher's job. The process goes on running.
  virtual ~ProcessManager() = default;
  /// The lead's `text`, of at most `longest_broadcast` letters, digits and ".,:-/", in every
  /// process. Call it once.
  virtual std::string broadcast(const std::string& text) = 0;

  Allocation allocation;
};

/// These throw InputError.
[[nodiscard]] std::unique_ptr<ProcessManager> join_pmix();
[[nodiscard]] std::unique_ptr<ProcessManager> join_pmi();
/// Through the library that POLLAB_PMI2_LIBRARY names.
[[nodiscard]] std::unique_ptr<ProcessManager> join_pmi2();
/// For the tasks of an srun without PMI, which share a file system.
[[nodiscard]] std::unique_ptr<ProcessManager> join_slurm_step();
/// For processes started by hand, which share the directory POLLAB_JOIN_DIR.
[[nodiscard]] std::unique_ptr<ProcessManager> join_directory();

/// Null if no launcher started this process.
[[nodiscard]] std::unique_ptr<ProcessManager> join_launcher();

}  // namespace pollab::launch
