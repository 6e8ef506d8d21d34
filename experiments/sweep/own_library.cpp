#include "pollab/experiments/sweep/own_library.hpp"

#include <algorithm>
#include <map>

#include "pollab/backends/device/launcher/config.hpp"
#include "pollab/backends/device/launcher/program.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/device_view.hpp"
#include "pollab/experiments/sweep/command.hpp"
#include "pollab/experiments/sweep/run_point.hpp"
#include "pollab/mpi/host/report.hpp"
#include "pollab/mpi/run/program.hpp"

namespace pollab {
namespace {

using device::RankMeasurement;

bool asks_for_engine(const Point& point) {
  return point.backend_settings.as<device::DeviceConfig>().library == device::own_engine_name;
}

device::Program device_program_of(const Point& point, ProgramOutput output) {
  std::vector<CommandPart> parts = split_into_parts(command_words(point.program));
  share_out_ranks(parts, point.job.ranks);
  for (CommandPart& part : parts) part.words.front() = find_executable(part.words.front());
  device::Program program{
      std::move(parts), point.program.environment, output == ProgramOutput::to_stderr,
      mpi::settings_for_ranks(*backend_named("verbs"), point, point.program.plugins)};
  if (!asks_for_engine(point)) return program;
  for (const CommandPart& part : program.parts) {
    program.environment =
        mpi::environment_with_library({.command = part.words, .environment = program.environment});
  }
  return program;
}

void add_packets(Measurement& result, const RankMeasurement& rank) {
  for (const DeviceColumn& column : device_columns()) {
    result.extras[std::string{column.name}] += static_cast<double>(
        column.packets == nullptr ? rank.counted_blocks : rank.traffic.packets.*column.packets);
  }
}

void add_what_device_saw(Measurement& result, const RankMeasurement& rank) {
  const device::PacketCounts& packets = rank.traffic.packets;
  result.counters += rank.counters;
  result.counters.receiver_not_ready += packets.receiver_not_ready;
  result.counters.registrations += packets.registrations;
  result.counters.interrupts += packets.interrupts;
  add_packets(result, rank);
}

/// Once any rank marks a region, those that mark none are left out.
Measurement measure_from_device(const std::vector<RankMeasurement>& ranks) {
  const bool any_marked = std::ranges::any_of(ranks, &RankMeasurement::marked);
  Measurement result{.seen_from_device = true};
  std::map<Rank, Footprint> nodes;
  for (const RankMeasurement& rank : ranks) {
    result.add_footprint(rank.traffic.footprint, nodes[rank.node]);
    if (any_marked && !rank.marked) continue;
    add_what_device_saw(result, rank);
    result.rank_time_ps += static_cast<std::uint64_t>(rank.time.count());
    result.time_us =
        std::max(result.time_us, std::chrono::duration<double, std::micro>{rank.time}.count());
  }
  result.p99_us = result.time_us;  // The run is a single sample.
  if (result.rank_time_ps > 0) {
    result.cpu_busy_fraction =
        static_cast<double>(result.counters.cpu_busy_ps) / static_cast<double>(result.rank_time_ps);
  }
  return result;
}

/// The engine counts for itself, but it was not told its node, and cannot see retries.
Measurement measure_from_engine(const device::DeviceResult& run) {
  JobResult job = run.job;
  for (std::size_t rank = 0; rank < run.ranks.size(); ++rank) {
    auto report = mpi::RankReport::decode(job.reports[rank]);
    report.node = run.ranks[rank].node;
    report.counters.receiver_not_ready = run.ranks[rank].traffic.packets.receiver_not_ready;
    job.reports[rank] = report.encode();
  }
  Measurement result = measure_program(job);
  result.extras.merge(measure_from_device(run.ranks).extras);
  return result;
}

}  // namespace

void check_on_own_library(const Point& point, Backend backend) {
  backend->own_library.check(point, device_program_of(point, ProgramOutput::to_stdout));
}

ProgramOutcome run_on_own_library(const Point& point, Backend backend, ProgramOutput output) {
  require_backend(backend);
  const auto [run, library, checksum] =
      backend->own_library.run(point, device_program_of(point, output));
  const bool ok = run.job.status == JobStatus::ok;
  const bool ran_engine = !run.job.reports.empty();
  if (ok && asks_for_engine(point) && !ran_engine) {
    throw InputError{
        "device.library: the program did not run on pollab's MPI library, from MPI_Init to "
        "MPI_Finalize. If it starts the MPI program, have it leave descriptors open. If it uses "
        "another MPI than MPICH, build it with pollab-mpicc or pollab-mpicxx"};
  }
  Measurement measurement;
  if (ok) measurement = ran_engine ? measure_from_engine(run) : measure_from_device(run.ranks);
  RunOutcome outcome = outcome_of(point, backend, run.job, measurement);
  outcome.notes = run.notes;
  if (!ok) return {std::move(outcome), run.exit_status};

  outcome.library = library;
  outcome.library_checksum = checksum;
  if (ran_engine && library != device::own_engine_name) {
    outcome.library = device::own_engine_name;
    outcome.notes.emplace_back(
        "the program looked its MPI functions up by itself, as ctypes does, so its own computation "
        "could not be told from the library's, and took no time.");
  }
  if (ran_engine) return {std::move(outcome), run.exit_status};

  outcome.blind_to_polling = std::ranges::all_of(
      run.ranks, [](const RankMeasurement& rank) { return rank.counted_blocks == 0; });
  if (std::ranges::any_of(run.ranks, &RankMeasurement::marked) &&
      std::ranges::none_of(run.ranks, &RankMeasurement::started)) {
    outcome.notes.emplace_back(
        "no rank called MPI_Pcontrol(1), so time_us runs only from MPI_Init to MPI_Pcontrol(0).");
  }
  return {std::move(outcome), run.exit_status};
}

}  // namespace pollab
