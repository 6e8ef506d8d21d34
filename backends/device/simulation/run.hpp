// Runs real processes as the ranks of a simulated cluster.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pollab/backends/device/adapter/conditions.hpp"
#include "pollab/backends/device/adapter/traffic.hpp"
#include "pollab/job/job.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab::device {

struct RankCommand {
  /// The first word is a path.
  std::vector<std::string> words;
  /// The whole of it, as "NAME=value". The simulation adds only what loads the device's library.
  std::vector<std::string> environment;
  /// A descriptor that the rank inherits under the given number. The simulation closes its own.
  struct Inherited {
    int descriptor;
    int as;
  };
  std::vector<Inherited> inherited;
  /// A person drives it from the terminal, so it has the input, and may stand still for any time.
  bool is_debugged = false;
};

/// Starts the ranks, and answers what they ask over sockets. It lives in the simulator's process.
class Launcher {
 public:
  struct Abort {
    std::string diagnosis;
    int exit_status = 1;
  };

  virtual ~Launcher() = default;

  /// Called once for each rank, in order.
  [[nodiscard]] virtual RankCommand command(Rank rank) = 0;
  /// Called after each use of a socket by the rank, while no rank runs. It returns only when all
  /// has been answered that can be, and the answers can be read. So the launcher takes no
  /// simulated time, and the host's timing never shows.
  [[nodiscard]] virtual std::optional<Abort> settle(Rank rank) = 0;
  /// What the ranks have handed in, if their library is pollab's.
  [[nodiscard]] virtual std::vector<std::string> reports() const = 0;
  /// What such ranks have had to say, each sentence once.
  [[nodiscard]] virtual std::vector<std::string> notes() const = 0;
};

/// Where a job keeps its files. The folder is removed however the job ends.
struct JobFolders {
  /// Its files stand in for /etc/hosts, /proc/cpuinfo, /dev/infiniband, /dev/shm and
  /// /sys/class/infiniband*.
  std::filesystem::path overlay;
  std::filesystem::path scratch;
};

struct DeviceJob {
  JobSpec spec;
  PlatformConfig platform;
  /// Called in the simulator's process. It may throw InputError.
  std::function<std::unique_ptr<Launcher>(const JobFolders&)> make_launcher;
  bool output_to_stderr = false;
  Conditions conditions;
};

/// Over the timed region: from MPI_Init to MPI_Finalize, or what MPI_Pcontrol marks, or the whole
/// life of a program that has no MPI.
struct RankMeasurement {
  /// As in mpi::RankReport.
  bool marked = false;
  bool started = false;
  Picoseconds time{0};
  /// Only `cpu_busy_ps`, `completion_polls`, `skipped_tests` and the split of time are filled.
  Counters counters;
  Traffic traffic;
  Rank node = 0;
  /// Zero if none of the library's code was counted, so that the run is blind to polling.
  std::uint64_t counted_blocks = 0;
};

struct DeviceResult {
  /// Ok if every rank exited with status 0. Its `reports` are the launcher's.
  JobResult job;
  /// That of the first rank to fail or abort, 128 plus its signal, or 1 for a hang.
  int exit_status = 0;
  std::vector<RankMeasurement> ranks;
  /// What the user should know of how far the figures can be trusted.
  std::vector<std::string> notes;
  /// The shared objects that any rank had mapped when its MPI_Init returned, sorted by path.
  std::vector<std::string> loaded_files;
};

/// The name that the ranks of a node see as their host's. It resolves to the loopback address.
[[nodiscard]] std::string node_name(Rank node);

/// The library that is preloaded into each rank, in its folder beside the running `pollab`.
[[nodiscard]] std::filesystem::path device_library_path();

/// Throws InputError if the job cannot be set up. It leaves no process and no file behind.
[[nodiscard]] DeviceResult run_ranks(const DeviceJob& job);

}  // namespace pollab::device
