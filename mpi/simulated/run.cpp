#include "pollab/mpi/simulated/run.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "pollab/backends/sim/entry.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/mpi/simulated/rank_host.hpp"
#include "pollab/mpi/simulated/stand_ins.hpp"

namespace pollab::mpi {
namespace {

std::shared_ptr<Verdict> make_shared_verdict() {
  void* memory =
      mmap(nullptr, sizeof(Verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc{};
  return {new (memory) Verdict, [](Verdict* verdict) { munmap(verdict, sizeof *verdict); }};
}

/// The program, in the simulator's process. The first rank to start makes it.
class LoadedProgram {
 public:
  LoadedProgram(const Executable& executable, SimulatedJob job)
      : job_(job), image_(load(executable)) {}

  std::string run_rank(Endpoint& endpoint) {
    if (!job_.shares_globals) {
      Globals own{copy_for(endpoint.rank())};
      return RankHost{job_, endpoint, own}.run();
    }
    if (!shared_) shared_ = {copy_for(endpoint.rank()), endpoint.size()};
    return RankHost{job_, endpoint, *shared_}.run();
  }

 private:
  Image load(const Executable& executable) const {
    try {
      RankHost::load_library();
      return {executable, find_stand_in};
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
  std::optional<Globals> shared_;
};

void prepare_output(const Program& program) {
  if (program.output_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  // So that a crash or a hang loses no whole line. A stream that has been used needs a new buffer.
  static char line[BUFSIZ];
  std::setvbuf(stdout, line, _IOLBF, sizeof line);
}

ProgramResult conclude(JobResult job, const Verdict& verdict) {
  if (verdict.bad_input) throw InputError{verdict.text};
  if (verdict.exit_status == 0) {
    const bool ok = job.status == JobStatus::ok;
    const bool joined = !ok || std::ranges::none_of(job.reports, &std::string::empty);
    return {std::move(job), ok ? 0 : 1, joined};
  }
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
      loaded.emplace(executable, SimulatedJob{program.command, *verdict, shared_globals,
                                              platform.compute_scale});
    }
    return loaded->run_rank(endpoint);
  };
  JobResult job = sim::run_job(spec, platform, rank_main);
  if (job.status == JobStatus::error && executable.file->symbol("_Znwm")) {
    job.diagnosis +=
        "\nThe program replaces operator new, which the simulator's C++ library cannot use; if it "
        "crashed, build it without that.";
  }
  return conclude(std::move(job), *verdict);
}

}  // namespace pollab::mpi
