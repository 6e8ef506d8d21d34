#include "pollab/backends/device/simulation/simulation.hpp"

#include <fmt/format.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <random>
#include <utility>

#include "pollab/backends/device/simulation/supervision.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/job/run_watch.hpp"

namespace pollab::device {
namespace {

RankCosts rank_costs(const Hardware& hardware) {
  // A message is two calls, and one match and one packet between them.
  return {.basic_block = hardware.basic_block_cost,
          .mpi_call = hardware.request_cost + hardware.library_cost +
                      (hardware.match_cost + hardware.packet_cost) / 2,
          .pass = hardware.pass_cost,
          .clock_read = std::chrono::nanoseconds{20},
          .system_call = hardware.system_call_cost,
          .wakeup = hardware.wakeup_cost,
          .copied_byte_ps = 1000 / hardware.copy_bandwidth};
}

template <std::size_t capacity>
void copy_text(const std::string& text, std::array<char, capacity>& space) {
  if (text.size() >= capacity) throw InputError{text + " is too long a path; set TMPDIR"};
  std::ranges::copy(text, space.begin());
}

}  // namespace

Simulation::Simulation(const DeviceJob& job, const JobFolders& folders, Ending ending)
    : job_(job),
      ending_(std::move(ending)),
      layout_(job.platform, job.spec.ranks, job.spec.ranks_per_node),
      simgrid_(job.platform, layout_.adapters()),
      kernel_(simgrid_, job.platform, unused_running_rank_),
      socket_watch_(epoll_create1(EPOLL_CLOEXEC)),
      stall_watch_(job) {
  // After SimGrid, which has handlers of its own for signals.
  begin_supervising();
  if (!job.platform.trace.path.empty()) {
    trace_ = std::make_unique<sim::Trace>(job.platform.trace, job.spec.ranks);
  }
  for (Rank rank = 0; rank < job.spec.ranks; ++rank) ranks_.emplace_back(*this, rank);
  adapters_.emplace(Adapters::Setup{kernel_, simgrid_.topology(), job.platform, layout_, *this,
                                    job.spec.ranks, job.spec.seed, trace_.get(), job.conditions});
  adapters_->write_files(folders.overlay);
  launcher_ = job.make_launcher(folders);
  for (SimulatedRank& one : ranks_) set_up(one, folders);
}

void Simulation::set_up(SimulatedRank& one, const JobFolders& folders) {
  const PlatformConfig& platform = job_.platform;
  one.command = launcher_->command(one.rank);
  has_debugger_ |= one.command.is_debugged;
  RankSetup& setup = one.process.channel().setup;
  setup = {.rank = one.rank,
           .node = layout_.node_of(one.rank),
           .seed = job_.spec.seed,
           .lookahead = adapters_->lookahead(),
           .costs = rank_costs(platform.hardware),
           .compute_scale = platform.compute_scale,
           .literal_polling = platform.literal_polling,
           .traces = trace_ != nullptr && trace_->shows(one.rank),
           .is_debugged = one.command.is_debugged,
           .socket_watch = RankProcess::socket_watch_descriptor};
  one.process.channel().faults = job_.conditions.faults.plan();
  copy_text(node_name(setup.node), setup.node_name);
  copy_text(folders.overlay, setup.overlay_folder);
}

void Simulation::run() {
  // No launcher starts its ranks at one instant, and a seed varies who comes first.
  constexpr Picoseconds start_spread = std::chrono::microseconds{2};
  std::mt19937_64 dice{job_.spec.seed};
  for (const SimulatedRank& one : ranks_) {
    wake_by(one.rank, Picoseconds{dice() % static_cast<std::uint64_t>(start_spread.count())});
  }
  kernel_.run([this] { end_as_hang("every rank is blocked, and nothing is on its way"); });
}

void Simulation::wake_by(Rank rank, Picoseconds time) {
  SimulatedRank& one = at(rank);
  if (one.has_ended || time >= std::min(one.wake_at, sim::end_of_time)) return;
  one.wake_at = time;
  kernel_.schedule({time, static_cast<std::uint64_t>(rank), &one});
}

void Simulation::SimulatedRank::on_event(Picoseconds now) {
  if (now != wake_at || has_ended) return;  // An earlier wake-up took this one's place.
  wake_at = never;
  simulation.take_turn(*this, now);
}

void Simulation::take_turn(SimulatedRank& one, Picoseconds now) {
  Channel& shared = one.process.channel();
  if (RunGauge* gauge = run_watch().gauge) gauge->set_simulated_time(now);
  shared.turn_start = now;
  shared.horizon = kernel_.quiet_until() + shared.setup.lookahead;
  shared.fault_counts = fault_counts_;
  adapters_->begin_turn(one.rank);
  if (one.process.id() == 0) {
    const bool has_input = has_debugger_ ? one.command.is_debugged : one.rank == 0;
    one.process.start(one.command, {socket_watch_.number(), has_input, job_.output_to_stderr});
  } else {
    one.process.give_turn(shared.next_thread);
  }
  await_end_of_turn(one, now);
  fault_counts_ = shared.fault_counts;
  add_spans(one);
  if (one.has_ended) return;

  wake_by(one.rank, std::max(shared.due, now));
  if (!shared.requests.empty()) adapters_->take_requests(one.rank, now);
  if (shared.request != Request::none) serve(one, shared.request, std::max(shared.due, now));

  stall_watch_.note_activity(std::max(adapters_->last_delivery(), shared.totals.busy_until));
  const std::uint64_t polls = shared.totals.empty_polls;
  if (const auto cause = stall_watch_.check(now, polls - std::exchange(one.polls_seen, polls))) {
    end_as_hang(*cause);
  }
}

void Simulation::await_end_of_turn(SimulatedRank& one, Picoseconds now) {
  while (!one.has_ended) {
    const Awakening cause = await(one.process.channel().simulator_turn);
    if (cause == Awakening::turn) return;
    if (cause == Awakening::child_ended) reap_children(now);
    // In a debugger, Ctrl-C only stops the rank.
    if (cause == Awakening::interrupted && !one.command.is_debugged) {
      end(JobStatus::error, "the job was interrupted", 128 + SIGINT);
    }
  }
}

void Simulation::reap_children(Picoseconds now) {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    const auto one = std::ranges::find_if(
        ranks_, [child](const SimulatedRank& rank) { return rank.process.id() == child; });
    if (one == ranks_.end() || one->has_ended) continue;
    one->has_ended = true;
    // The others are to find such a death out for themselves, as when a node loses its power.
    if (one->process.channel().was_killed) {
      first_killed_ = first_killed_.value_or(one->rank);
    } else if (status != 0) {
      end(JobStatus::error, describe_ending(one->rank, status),
          WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
    one->region.close(reading_of(*one, one->process.channel().has_joined ? now : Picoseconds{0}));
    adapters_->close(one->rank);
    settle_sockets(one->rank, now);
    if (++ended_ranks_ == job_.spec.ranks) end(JobStatus::ok, "", 0);
  }
}

void Simulation::serve(SimulatedRank& one, Request request, Picoseconds now) {
  if (request == Request::failed) {
    end(JobStatus::error, fmt::format("rank {} {}", one.rank, one.process.channel().text.data()),
        1);
  }
  if (request == Request::used_socket) return settle_sockets(one.rank, now);
  one.region.mark(request, reading_of(one, now));
  if (request == Request::initialised && (one.rank == 0 || one.rank == job_.spec.ranks - 1)) {
    for (const std::string& file : one.process.loaded_files()) loaded_files_.insert(file);
  }
}

void Simulation::settle_sockets(Rank rank, Picoseconds now) {
  if (const std::optional<Launcher::Abort> abort = launcher_->settle(rank)) {
    end(JobStatus::error, abort->diagnosis, abort->exit_status);
  }
  stall_watch_.note_activity(now);
  std::array<epoll_event, 64> events{};
  for (int count = 0;
       (count = epoll_wait(socket_watch_.number(), events.data(), events.size(), 0)) > 0;) {
    for (const epoll_event& event : std::span{events}.first(static_cast<std::size_t>(count))) {
      const auto owner = static_cast<Rank>(event.data.u32);
      channel(owner).sockets_changed = true;
      wake_by(owner, now + adapters_->lookahead());
    }
  }
}

void Simulation::add_spans(const SimulatedRank& one) {
  Channel& shared = one.process.channel();
  for (const Span& span : std::span{shared.spans}.first(std::exchange(shared.span_count, 0))) {
    trace_->add_span({one.rank, span.is_helper_thread}, span.activity, span.begin, span.end);
  }
}

TimedRegion::Reading Simulation::reading_of(const SimulatedRank& one, Picoseconds now) const {
  return {now, one.process.channel().totals, adapters_->traffic(one.rank).packets};
}

RankState Simulation::state_of(const SimulatedRank& one) const {
  if (one.has_ended) return {};
  Channel& shared = one.process.channel();
  shared.wants_description = true;
  one.process.give_turn(0);
  // A thread that is parked may hold a lock that the description needs.
  const auto patience =
      one.command.is_debugged ? std::nullopt : std::optional{std::chrono::seconds{10}};
  const bool has_answered = await(shared.simulator_turn, patience) == Awakening::turn;
  const std::string text = has_answered ? shared.text.data() : "? no answer\f";
  const std::size_t end_of_stack = std::min(text.find('\f'), text.size() - 1);
  return {text.substr(0, end_of_stack),
          text.substr(end_of_stack + 1) + adapters_->describe_stuck(one.rank)};
}

void Simulation::end_as_hang(const std::string& cause) {
  std::vector<RankState> states;
  for (const SimulatedRank& one : ranks_) states.push_back(state_of(one));
  end(JobStatus::hang, describe_hang(cause, job_.spec.seed, states), 1);
}

void Simulation::end(JobStatus status, const std::string& diagnosis, int exit_status) {
  if (trace_ != nullptr) trace_->close();
  DeviceResult result{.job = {.status = status, .diagnosis = diagnosis},
                      .exit_status = exit_status,
                      .loaded_files = {loaded_files_.begin(), loaded_files_.end()}};
  if (first_killed_ && status != JobStatus::error) {
    result.job = {.status = JobStatus::error,
                  .diagnosis = describe_ending(*first_killed_, SIGKILL)};
    result.exit_status = 128 + SIGKILL;
  }
  std::vector<const Channel*> channels;
  for (const SimulatedRank& one : ranks_) {
    const Channel& shared = *channels.emplace_back(&one.process.channel());
    RankMeasurement& measurement = result.ranks.emplace_back(one.region.total());
    measurement.traffic.footprint = adapters_->traffic(one.rank).footprint;
    // The job may end in the middle of a turn, before its counts are taken back.
    fault_counts_ = std::max(fault_counts_, shared.fault_counts);
    measurement.node = shared.setup.node;
    measurement.counted_blocks = shared.totals.counted_blocks;
  }
  if (result.job.status == JobStatus::ok) {
    result.job.reports = launcher_->reports();
    result.notes = notes_on(channels);
    const auto forgetful = std::ranges::find_if(
        ranks_, [](const SimulatedRank& one) { return one.region.is_within_mpi(); });
    if (forgetful != ranks_.end()) {
      result.notes.push_back(fmt::format(
          "rank {} exited without MPI_Finalize, which mpirun treats as an error", forgetful->rank));
    }
  }
  for (std::string& note : launcher_->notes()) result.notes.push_back(std::move(note));
  for (std::string& note : job_.conditions.faults.notes(channels, fault_counts_))
    result.notes.push_back(std::move(note));
  ending_(std::move(result));
  std::abort();
}

}  // namespace pollab::device
