#include "pollab/mpi/simulated/run.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>

#include "pollab/backends/sim/entry.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/mpi/simulated/rank_host.hpp"
#include "pollab/mpi/simulated/stand_ins/stand_ins.hpp"
#include "pollab/mpi/simulated/warnings.hpp"

namespace pollab::mpi {
namespace {

std::shared_ptr<Verdict> make_shared_verdict() {
  void* memory =
      mmap(nullptr, sizeof(Verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc{};
  return {new (memory) Verdict, [](Verdict* verdict) { munmap(verdict, sizeof *verdict); }};
}

/// All ranks draw on one process's descriptors.
void allow_most_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Each rank has a team of its own, and one thread for each of the host's cores would be far too
/// many.
Image load_with_one_openmp_thread(const Executable& executable) {
  constexpr const char* variable = "OMP_NUM_THREADS";
  const char* threads = std::getenv(variable);
  const bool is_chosen = threads != nullptr && *threads != '\0';
  if (!is_chosen) setenv(variable, "1", 1);
  Image image{executable, stand_ins_for(*executable.file)};
  if (is_chosen) return image;
  if (image.find_import("omp_get_num_threads") == nullptr) {
    unsetenv(variable);
  } else {
    std::fputs("note: OMP_NUM_THREADS is not set, so each simulated rank has one OpenMP thread.\n",
               stderr);
  }
  return image;
}

/// The program, in the simulator's process. The first rank to start makes it.
class LoadedProgram {
 public:
  LoadedProgram(const Executable& executable, SimulatedJob job, Picoseconds stall_timeout)
      : job_(std::move(job)), image_(load(executable)), watchdog_(stall_timeout) {
    job_.image = &image_;
    job_.watchdog = &watchdog_;
    watch_environment();
    watch_streams(image_);
  }

  std::string run_rank(Endpoint& endpoint) {
    if (globals_.empty() || !job_.shares_globals)
      globals_.push_back({copy_for(endpoint.rank()), job_.shares_globals ? endpoint.size() : 1});
    return ranks_.emplace_back(job_, endpoint, globals_.back()).run();
  }

 private:
  Image load(const Executable& executable) const {
    try {
      allow_most_descriptors();
      prepare_warnings();
      withhold_input();
      RankHost::load_library();
      return load_with_one_openmp_thread(executable);
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

  Image::Copy copy_for(Rank rank) const {
    if (const std::optional<Image::Copy> copy = image_.copy()) return *copy;
    refuse("the globals of rank " + std::to_string(rank) +
           " cannot be mapped: " + std::strerror(errno) +
           "; raise vm.max_map_count, or add --shared-globals if the program writes to none");
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    job_.verdict.record(2, cause);
    job_.verdict.bad_input = true;
    sim::abort_job(cause);
  }

  SimulatedJob job_;
  Image image_;
  Watchdog watchdog_;
  // These stay after a rank has ended, since threads that it started may go on.
  std::deque<Globals> globals_;
  std::deque<RankHost> ranks_;
};

void prepare_output(const Program& program) {
  if (program.output_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  // So that a crash or a hang loses no whole line. A stream that has been used needs a new buffer.
  static char line[BUFSIZ];
  std::setvbuf(stdout, line, _IOLBF, sizeof line);
}

void set_environment(const Program& program) {
  for (const std::string& variable : program.environment) {
    const std::string name = variable.substr(0, variable.find('='));
    setenv(name.c_str(), variable.c_str() + name.size() + 1, 1);
    if (!name.starts_with("LD_")) continue;
    std::fprintf(stderr,
                 "note: the loader has read %s before the simulator loads a program, so set it for "
                 "pollab itself, and not in workload.environment.\n",
                 name.c_str());
  }
}

ProgramResult conclude(JobResult job, const Verdict& verdict) {
  if (verdict.bad_input) throw InputError{verdict.text};
  if (verdict.exit_status == 0) {
    const bool ok = job.status == JobStatus::ok;
    const bool joined = !ok || std::ranges::none_of(job.reports, &std::string::empty);
    return {std::move(job), ok ? 0 : 1, joined};
  }
  if (verdict.is_whole_story) job.diagnosis.clear();
  if (!job.diagnosis.starts_with(verdict.text))
    job.diagnosis = verdict.text + (job.diagnosis.empty() ? "" : "\n" + job.diagnosis);
  job.status = JobStatus::error;
  return {std::move(job), verdict.exit_status, true};
}

}  // namespace

void check_simulated(const Executable& executable) {
  Image::check(executable);
}

ProgramResult run_simulated(const JobSetup& setup, const Program& program, bool shared_globals) {
  const JobSpec& spec = setup.job;
  const PlatformConfig platform = sim::platform_of(setup);
  const Executable executable{program};
  Image::check(executable);
  const std::shared_ptr<Verdict> verdict = make_shared_verdict();
  std::optional<LoadedProgram> loaded;
  const auto rank_main = [&](Endpoint& endpoint) {
    if (!loaded) {
      prepare_output(program);
      set_environment(program);
      loaded.emplace(executable,
                     SimulatedJob{program.command, *verdict, shared_globals, platform.compute_scale,
                                  platform.stack_bytes},
                     spec.engine.stall_timeout);
    }
    return loaded->run_rank(endpoint);
  };
  return conclude(sim::run_job(spec, platform, rank_main), *verdict);
}

}  // namespace pollab::mpi
