#include "pollab/backends/device/launcher/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "pollab/backends/device/launcher/job_launcher.hpp"
#include "pollab/backends/device/launcher/library.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/simmodels/simgrid/platform_check.hpp"

namespace pollab::device {
namespace {

namespace fs = std::filesystem;

constexpr Rank most_ranks = 4096;

Environment users_environment(const Program& program) {
  Environment environment = Environment::inherited();
  for (const std::string& variable : program.environment) environment.set(variable);
  return environment;
}

std::optional<OtherBuild> other_build_of(const JobSetup& setup) {
  const std::string named = setup.backend_settings.as<DeviceConfig>().library;
  if (named.empty() || named == own_engine_name) return std::nullopt;
  return OtherBuild{named};
}

Conditions conditions_of(const JobSetup& setup) {
  const auto config = setup.backend_settings.as<DeviceConfig>();
  const Habits habits = habits_named(config.adapter);
  return {habits, parse_quirks(config.quirks, habits), Faults{config.faults}};
}

/// Those of every program that the command names. What a script starts cannot be seen.
Files files_named_by(const Program& program, const Environment& environment) {
  Files all;
  for (const CommandPart& part : program.parts) {
    for (const std::string& word : part.words) {
      if (word.find('/') == std::string::npos || !can_run(word)) continue;
      const Files needed = files_needed_by(word, environment).value_or(Files{});
      all.insert(all.end(), needed.begin(), needed.end());
    }
  }
  return all;
}

/// Called in the simulator's process.
std::unique_ptr<Launcher> make_launcher(const JobSetup& setup, const Program& program,
                                        const fs::path& scratch) {
  Environment environment = users_environment(program);
  const std::optional<OtherBuild> build = other_build_of(setup);
  if (build) build->put_first(environment, scratch / "library");
  const Files needed = files_named_by(program, environment);
  if (build && has_mpi(needed)) build->check_is_among(needed);
  if (const std::string absence = PmixLibrary::absence(); !absence.empty() && has_open_mpi(needed))
    throw InputError{absence};

  const bool uses_ucx = asks_for_ucx(environment) || open_mpi_lacks_openib(needed);
  add_library_defaults(environment, setup,
                       uses_ucx ? OpenMpiTransport::ucx : OpenMpiTransport::openib);
  return std::make_unique<JobLauncher>(setup, program, std::move(environment), scratch);
}

std::string note_on_shared_nodes(const Program& program) {
  const std::string request = shared_memory_request(users_environment(program));
  if (request.empty()) {
    return "the library's shared memory is turned off, so messages within a node loop back "
           "through its adapter, and take longer than they would on a cluster.";
  }
  return request +
         " lets the library use shared memory within a node. That is not simulated: it has no "
         "latency, and a rank sees it late or early, so such times mean nothing.";
}

}  // namespace

void check_job(const JobSetup& setup) {
  if (setup.job.ranks > most_ranks) {
    throw InputError{fmt::format(
        "ranks: each is a process on the backend device, which takes at most {}; use --backend sim",
        most_ranks)};
  }
  const auto config = setup.backend_settings.as<DeviceConfig>();
  if (config.gdb_rank >= setup.job.ranks) {
    throw InputError{fmt::format("device.gdb_rank: there is no rank {}; the last is {}",
                                 config.gdb_rank, setup.job.ranks - 1)};
  }
  if (config.gdb_rank >= 0) std::ignore = debugger_words(config);
  std::ignore = other_build_of(setup);
  std::ignore = conditions_of(setup);
  if (!setup.platform.topology_is_file()) return;
  const Rank nodes = (setup.job.ranks - 1) / std::max(setup.job.ranks_per_node, 1) + 1;
  sim::check_platform_file(setup.platform, static_cast<sim::Node>(nodes));
}

void check_program(const JobSetup& setup, const Program& program) {
  // Another build may bring what is missing.
  if (!other_build_of(setup)) std::ignore = files_named_by(program, users_environment(program));
}

ProgramResult run_program(const JobSetup& setup, const Program& program) {
  const auto launcher = [&](const JobFolders& folders) {
    return make_launcher(setup, program, folders.scratch);
  };
  ProgramResult result{run_ranks(
      {setup.job, setup.platform, launcher, program.output_to_stderr, conditions_of(setup)})};
  const Files loaded{result.run.loaded_files.begin(), result.run.loaded_files.end()};
  const std::optional<OtherBuild> build = other_build_of(setup);
  if (build && result.run.job.status == JobStatus::ok) build->check_is_among(loaded);
  result.library = name_of_library(loaded);
  result.checksum = checksum_of_library(loaded, build);
  if (has_mpi(loaded) && result.run.job.ranks_per_node > 1)
    result.run.notes.push_back(note_on_shared_nodes(program));
  return result;
}

std::uint64_t estimate_bytes(const JobSetup& setup, std::optional<std::uint64_t> /*peers*/) {
  // The least that a rank of any library takes. It is not yet known which this is.
  constexpr std::uint64_t rank_bytes = std::uint64_t{8} << 20;
  return static_cast<std::uint64_t>(setup.job.ranks) * rank_bytes;
}

std::vector<Finding> examine(const JobSetup& /*setup*/) {
  Finding finding{.topic = "Simulated device"};
  try {
    finding.lines.push_back("its libibverbs is " + device_library_path().string());
  } catch (const InputError& error) {
    finding.problem = error.what();
    finding.prevents_run = true;
    return {finding};
  }
  finding.problem = PmixLibrary::absence();
  finding.lines.emplace_back(finding.problem.empty() ? "it launches by PMIx and PMI-1"
                                                     : "it launches by PMI-1 alone");
  return {finding};
}

std::string counting_flags() {
  const fs::path counter = device_library_path().parent_path() / POLLAB_BLOCK_COUNTER;
  if (counter.string().find_first_of(" \t,") != std::string::npos) {
    throw InputError{counter.string() +
                     " cannot be named in a compiler's flags; install pollab in a folder without "
                     "spaces or commas"};
  }
  return "-fsanitize-coverage=trace-pc -Wl,--push-state,--no-as-needed," + counter.string() +
         ",--pop-state";
}

}  // namespace pollab::device
