// All that the rest of pollab knows of a backend.
//
// backends/NAME/entry.hpp defines `pollab::NAME::entry`. It is a header that needs none of the
// backend's libraries, so that a build without them still has the backend's name and keys.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pollab/backends/entry/backend_settings.hpp"
#include "pollab/backends/entry/finding.hpp"
#include "pollab/files/named_file.hpp"
#include "pollab/job/job.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab {

namespace launch {
class Bootstrap;
struct Program;
struct ProgramResult;
}  // namespace launch

namespace device {
struct Program;
struct ProgramResult;
}  // namespace device

/// A job, and the settings of whatever may run it.
struct JobSetup {
  JobSpec job;
  PlatformConfig platform;
  BackendSettings backend_settings;
  /// The ranks' loops of tests or probes go on until they find something, and never count calls.
  bool loops_only_wait = false;
};

/// What one job takes of a cluster.
enum class MachineNeeds : std::uint8_t {
  one_core,     ///< However many ranks there are.
  one_machine,  ///< A core for each thread. All ranks share that node, whatever the job says.
  many_nodes,   ///< A task for each rank, started by a launcher.
};

/// No member implies another.
struct Capabilities {
  /// Its times come from a profile, and not from this machine's clock.
  bool simulates = false;
  /// Without noise or measured computation, a seed decides every figure.
  bool repeats_exactly = false;
  /// It samples where the time goes, which gives the shares but not their exact sum.
  bool samples_time_split = false;
  /// It writes the timeline that `PlatformConfig::trace` asks for.
  bool traces = false;
  /// Other work on the machine leaves its figures alone, so runs need not have it to themselves.
  bool shares_machine = false;
  /// Under a launcher, the launched copies of pollab run each job together.
  bool joins_launcher = false;
  /// It is there to measure a device, which a job on one node never touches.
  bool measures_device = false;
  MachineNeeds needs = MachineNeeds::one_core;
  /// It runs only programs, each on the MPI or verbs library that it was built with.
  bool runs_own_library = false;
};

/// What `pollab calibrate` calls the paths that it can time here. Empty for one that is absent.
struct CalibrationPaths {
  std::string_view within_node;
  std::string_view between_nodes;
};

/// How a backend runs an MPI program with a process for each rank.
struct RankProcesses {
  /// Throws InputError if the program cannot be started.
  launch::ProgramResult (*run)(const JobSetup&, const launch::Program&) = nullptr;
  /// What `open_endpoint` has to know, if anything, as text.
  std::string (*encode_settings)(const JobSetup&) = nullptr;
  /// Called by all ranks together. Only this function is linked into the MPI library.
  std::shared_ptr<Endpoint> (*open_endpoint)(launch::Bootstrap&, const EngineConfig&,
                                             const std::string& settings) = nullptr;
};

/// How a backend runs a program on the library that the program was built with.
struct OwnLibrary {
  /// Both throw InputError if the program cannot be started.
  void (*check)(const JobSetup&, const device::Program&) = nullptr;
  device::ProgramResult (*run)(const JobSetup&, const device::Program&) = nullptr;
};

struct BackendEntry {
  std::string_view name;
  /// As in "shared memory".
  std::string_view description;
  /// If this build lacks the backend: that, and the remedy. Nothing may then check, size or run.
  std::string_view absence;
  Capabilities capabilities;
  CalibrationPaths calibration_paths;

  /// Null if it has no keys of its own.
  void (*declare_keys)(SettingList&, BackendSettings&) = nullptr;
  /// Which of the "platform." keys and of any backend's own keys it reads, and which of all keys it
  /// ignores even so. Both are words, and a word that ends in '*' stands for all that begin so.
  std::string_view reads_keys;
  std::string_view ignores_keys;

  /// Throws the InputError that a run would, as far as that shows beforehand.
  void (*check_job)(const JobSetup&) = nullptr;
  /// What a platform file sets to no effect, and the files that it names. Null if it reads none.
  std::vector<std::string> (*notes_on_platform_file)(const PlatformConfig&) = nullptr;
  std::vector<NamedFile> (*files_named_in)(const std::filesystem::path&) = nullptr;
  /// The memory that a run takes on this machine, apart from the program's own. A program's number
  /// of peers for each rank is not known.
  std::uint64_t (*estimate_bytes)(const JobSetup&, std::optional<std::uint64_t> peers) = nullptr;
  /// As job/job.hpp describes.
  JobResult (*run_job)(const JobSetup&, const RankMain&) = nullptr;
  /// Left empty if ranks share a process, where mpi/simulated/ loads the program for each.
  RankProcesses processes;

  /// Looks at this machine as a rank of the job would. Null if the backend runs anywhere.
  std::vector<Finding> (*examine)(const JobSetup&) = nullptr;

  /// Takes the place of `processes` and `run_job`, where `Capabilities::runs_own_library`.
  OwnLibrary own_library;
};

}  // namespace pollab
