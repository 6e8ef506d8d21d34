#include "pollab/backends/device/simulation/run.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iostream>
#include <system_error>

#include "pollab/backends/device/simulation/job_folder.hpp"
#include "pollab/backends/device/simulation/simulation.hpp"
#include "pollab/backends/device/simulation/supervision.hpp"
#include "pollab/backends/sim/child_report.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/job/run_watch.hpp"
#include "pollab/launch/message.hpp"

namespace pollab::device {
namespace {

/// The rest of a result travels to the parent as the job's reports.
JobResult packed(const DeviceResult& result) {
  JobResult job = result.job;
  job.reports = {std::to_string(result.exit_status), launch::to_bytes(result.ranks)};
  for (const auto* list : {&result.notes, &result.loaded_files, &result.job.reports}) {
    job.reports.push_back(std::to_string(list->size()));
    job.reports.insert(job.reports.end(), list->begin(), list->end());
  }
  return job;
}

DeviceResult unpacked(JobResult job) {
  const std::vector<std::string> parts = std::exchange(job.reports, {});
  DeviceResult result{.job = std::move(job),
                      .exit_status = std::stoi(parts.at(0)),
                      .ranks = launch::from_bytes<RankMeasurement>(parts.at(1))};
  auto next = parts.begin() + 2;
  for (auto* list : {&result.notes, &result.loaded_files, &result.job.reports}) {
    const long count = std::stol(*next++);
    list->assign(next, next + count);
    next += count;
  }
  return result;
}

DeviceResult failure(const std::string& diagnosis) {
  return {.job = {.status = JobStatus::error, .diagnosis = diagnosis}, .exit_status = 1};
}

[[noreturn]] void simulate(const DeviceJob& job, const JobFolder& folder,
                           sim::ChildReport& report) noexcept {
  // The parent may be gone by then.
  const auto clean_up = [&] {
    kill_descendants();
    folder.remove();
  };
  const auto ending = [&](const DeviceResult& result) {
    clean_up();
    report.deliver(packed(result));
  };
  try {
    // Never destroyed: the process ends from inside it.
    (new Simulation{job, folder.folders(), ending})->run();
  } catch (const InputError& error) {
    clean_up();
    report.refuse(error.what());
  } catch (const std::exception& error) {
    ending(failure(error.what()));
  }
  std::abort();
}

}  // namespace

std::filesystem::path device_library_path() {
  namespace fs = std::filesystem;
  const fs::path path =
      (fs::read_symlink("/proc/self/exe").parent_path() / POLLAB_DEVICE_LIBRARY_FROM_BIN)
          .lexically_normal();
  if (!fs::exists(path)) {
    throw InputError{path.string() + " is missing; build or install all of pollab again"};
  }
  return path;
}

DeviceResult run_ranks(const DeviceJob& job) {
  const sim::NodeLayout layout{job.platform, job.spec.ranks, job.spec.ranks_per_node};
  const JobFolder folder{layout.nodes()};
  sim::ChildReport report;
  // Otherwise both processes would print what is buffered.
  std::cout.flush();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a job");
  if (child == 0) simulate(job, folder, report);

  tick_until_ended(child);
  int wait_status = 0;
  while (waitpid(child, &wait_status, 0) < 0 && errno == EINTR) {
  }
  const std::optional<JobResult> delivered = report.collect();
  DeviceResult result =
      delivered ? unpacked(*delivered)
                : failure(fmt::format(
                      "the simulator ended with {}",
                      WIFSIGNALED(wait_status) ? strsignal(WTERMSIG(wait_status)) : "no result"));
  result.job.ranks_per_node = layout.ranks_on(0);
  return result;
}

}  // namespace pollab::device
