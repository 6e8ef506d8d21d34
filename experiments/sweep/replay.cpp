#include "pollab/experiments/sweep/replay.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "pollab/backends/entry/payloads.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/mpi/replay/prepare/trace.hpp"

namespace pollab {

void record_traces(Scenario& scenario) {
  record_workload_files(scenario, "trace", [](const std::filesystem::path& path) {
    const trace::Trace& read = trace::prepare_trace(path);
    return WorkloadFile{.checksum = read.checksum, .ranks = read.ranks, .notes = read.notes};
  });
}

Point program_of_replay(const Point& point, Backend backend) {
  const trace::Trace& read = trace::prepare_trace(point.program.trace);
  if (point.job.ranks != read.ranks) {
    throw InputError(fmt::format("ranks: it is {}, and the trace {} has {}; leave the key out",
                                 point.job.ranks, point.program.trace, read.ranks));
  }
  Point program = point;
  program.workload.pattern = "program";
  program.program = {.shared_globals = true, .plugins = point.program.plugins};
  for (const std::string& word : trace::player_command(read, point.platform.compute_scale))
    program.program.command += "'" + boost::replace_all_copy(word, "'", "'\\''") + "' ";
  if (leaves_out_payloads(point, *backend)) program.program.command += "hollow";
  // The player scales the trace's gaps, and its own time on the host must not count.
  program.platform.compute_scale = 0;
  if (!backend->capabilities.simulates) program.job.working_set_bytes = 0;
  return program;
}

}  // namespace pollab
