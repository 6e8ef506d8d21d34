#include "pollab/mpi/simulated/rank_host.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <thread>

#include "pollab/backends/sim/rank.hpp"
#include "pollab/backends/sim/run.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/mpi/simulated/stand_ins/stand_ins.hpp"
#include "pollab/mpi/simulated/warnings.hpp"

namespace pollab::mpi {
namespace {

/// A loop that does nothing but watch the clock has to end, even if computation is free.
constexpr Picoseconds clock_reading_cost = std::chrono::nanoseconds{20};

/// A few readings time some work, and many are a loop that waits.
constexpr std::uint64_t readings_between_turns = 256;

/// A rank runs ahead of the others until it needs their messages. One that waits outside MPI, such
/// as for another's file, would never let them run.
void let_others_catch_up() {
  sim::SimHost& host = sim::running_rank().fabric.host();
  host.thread().catch_up(host.cluster.network.lookahead());
}

/// They only read the rank's state, and so can run beside the simulation.
constexpr std::string_view calls_for_any_thread[] = {"PMPI_Wtime",
                                                     "PMPI_Is_thread_main",
                                                     "PMPI_Query_thread",
                                                     "PMPI_Initialized",
                                                     "PMPI_Finalized",
                                                     "PMPI_Get_version",
                                                     "PMPI_Get_library_version",
                                                     "PMPI_Get_processor_name",
                                                     "PMPI_Comm_rank",
                                                     "PMPI_Comm_size",
                                                     "PMPI_Type_size",
                                                     "PMPI_Get_count",
                                                     "PMPI_Get_address",
                                                     "PMPI_Error_class",
                                                     "PMPI_Error_string",
                                                     "PMPI_Abort"};

decltype(pollab_mpi_running_host)* find_library_slot = nullptr;
/// The library's own pointer to the rank that runs on the simulator's thread.
Host** library_slot = nullptr;
bool in_forked_child = false;

/// A handler may add others.
void run_backwards(ExitHandlers& handlers, int status) {
  while (!handlers.empty()) {
    const auto handler = std::move(handlers.back());
    handlers.pop_back();
    handler(status);
  }
}

}  // namespace

void Verdict::record(int status, const std::string& cause) {
  if (exit_status != 0) return;
  exit_status = status;
  cause.copy(text, sizeof text - 1);
}

void RankHost::load_library() {
  void* library = dlopen(library_path().c_str(), RTLD_NOW);
  if (library == nullptr) throw InputError{dlerror()};
  find_library_slot =
      reinterpret_cast<decltype(find_library_slot)>(dlsym(library, "pollab_mpi_running_host"));
  library_slot = find_library_slot();
  // Flushed first, or the child's exit would write again what other ranks have buffered.
  pthread_atfork([] { std::fflush(nullptr); }, nullptr, [] { in_forked_child = true; });
}

RankHost* RankHost::selected() {
  return static_cast<RankHost*>(*library_slot);
}

bool RankHost::is_forked_child() {
  return in_forked_child;
}

RankHost::RankHost(SimulatedJob& its_job, Endpoint& endpoint, Globals& its_globals)
    : Host(true),
      job(its_job),
      globals(its_globals),
      endpoint_(endpoint),
      heap(endpoint),
      number_(endpoint.rank()),
      node_(endpoint.node_of(number_)) {}

std::string RankHost::run() {
  // getopt reorders the words, and some programs write to them.
  std::vector<std::string> words = job.command;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const auto argc = static_cast<int>(words.size());

  sim::running_rank().program_memory = this;
  state.install();
  adopt_thread();
  if (number_ == 0) grant_input(*this);
  if (setjmp(exit_point_) == 0) {
    leave_library();
    if (!std::exchange(globals.constructed, true)) globals.copy.construct(argc, argv.data());
    exit(globals.copy.main()(argc, argv.data(), environ), Ending::normal);
  }
  ProcessState::uninstall();
  *library_slot = nullptr;
  return std::move(report_);
}

void RankHost::list_working_set(sim::LineList& lines, sim::WorkingSet set) const {
  lines.add_between(this, &own);
  if (!library) return;
  const auto add = [&lines](const void* address, std::size_t bytes) { lines.add(address, bytes); };
  set == sim::WorkingSet::tests ? library->visit_testing_set(add) : library->visit_working_set(add);
}

void RankHost::adopt_thread() {
  *find_library_slot() = this;
  globals.copy.reset_fixed_thread_locals();
}

void RankHost::exit(int status, Ending ending) {
  calling_rank = this;
  if (ending == Ending::quick) run_backwards(own.quick_exit_handlers, status);
  if (ending == Ending::normal) run_backwards(own.thread_exit_handlers, status);
  if (--globals.users == 0 && ending == Ending::normal) {
    run_backwards(globals.exit_handlers, status);
    globals.copy.destruct();
  }
  if (in_forked_child) {
    if (ending == Ending::normal) std::fflush(nullptr);
    std::_Exit(status);
  }
  enter_library();
  // The last rank of a job may leave half a line, or a file that it never closed.
  if (job.verdict.exit_status != 0 || ++job.ended_ranks == endpoint_.size()) {
    std::fflush(nullptr);
    job.image->library_globals.check();
  }
  judge_exit(status & 0xff);
  std::longjmp(exit_point_, 1);
}

void RankHost::judge_exit(int status) {
  const std::string exited = "exited with status " + std::to_string(status);
  if (!report_.empty()) {
    if (status != 0) job.verdict.record(status, named(exited));
    return;
  }
  if (status != 0) abort(status, exited + (joined_ ? " before MPI_Finalize" : " before MPI_Init"));
  if (joined_) library->finalize_at_exit();
}

std::string RankHost::named(const std::string& cause) const {
  return "rank " + std::to_string(number_) + ": " + cause;
}

void RankHost::warn(std::string_view topic, const std::string& text) const {
  const CallingAs simulator{nullptr};
  warn_once(topic, named(text));
}

void RankHost::abort(int exit_status, const std::string& why) {
  calling_rank = nullptr;
  if (calling_helper != nullptr) abort_from_thread(exit_status, why);
  job.verdict.record(exit_status, named(why));
  job.image->library_globals.check();
  std::fflush(nullptr);
  ProcessState::uninstall();
  sim::abort_job(named(why));
}

void RankHost::abort_from_thread(int exit_status, const std::string& why) const {
  job.verdict.record(exit_status, named(why));
  job.verdict.is_whole_story = true;
  std::_Exit(exit_status);
}

Endpoint& RankHost::join() {
  joined_ = true;
  allow_stretched_tests(clock_, job.test_loops);
  return endpoint_;
}

Picoseconds RankHost::sleep(Picoseconds duration) {
  if (calling_helper != nullptr) {
    std::this_thread::sleep_for(duration);
    return Picoseconds{0};
  }
  const unsigned handled = own.handled_signals;
  while (duration > Picoseconds{0} && own.handled_signals == handled) {
    enter_library();
    Picoseconds part = duration;
    if (clock_.alarm_due != never)
      part = std::clamp(clock_.alarm_due - endpoint_.now(), Picoseconds{0}, duration);
    if (part > Picoseconds{0}) endpoint_.sleep(part);
    let_others_catch_up();
    duration -= part;
    leave_library();
  }
  return duration;
}

void RankHost::wait_in_host(const std::function<bool()>& wait) {
  enter_library();
  leave_library();
  job.watchdog->note_entering_library();
  const bool has_ended_in_time = wait();
  job.watchdog->note_leaving_library(*this);
  if (!has_ended_in_time && is_timed()) stopwatch_.start();
}

void RankHost::note_work() {
  sim::running_rank().tests.on_blocking();
}

void RankHost::meet_other_ranks() {
  sim::SimRank& rank = sim::running_rank();
  rank.tests.on_other_work();
  rank.fabric.host().thread().catch_up();
}

void RankHost::note_shared_memory() {
  if (!is_timed()) return;
  warn("shared window",
       "it has a shared window, where a plain store is seen as if made at the end of the rank's "
       "last MPI call. If ranks watch for such stores, times are too short: call MPI_Win_sync "
       "just before each");
}

void RankHost::yield() {
  enter_library();
  sim::yield_core();
  let_others_catch_up();
  leave_library();
}

Picoseconds RankHost::now() {
  constexpr auto relaxed = std::memory_order_relaxed;
  if (calling_helper != nullptr) return calling_helper->now(last_reading_.load(relaxed));
  enter_library();
  if (endpoint_.now() == last_reading_.load(relaxed)) endpoint_.compute(clock_reading_cost);
  const Picoseconds reading = endpoint_.now();
  last_reading_.store(reading, relaxed);
  if (++clock_.readings % readings_between_turns == 0) let_others_catch_up();
  leave_library();
  return reading;
}

Picoseconds RankHost::cpu_time() {
  static_cast<void>(now());
  enter_library();
  const Picoseconds busy{endpoint_.counters().cpu_busy_ps};
  leave_library();
  return busy;
}

void RankHost::set_alarm(Alarm alarm) {
  enter_library();
  clock_.alarm_due = alarm.due;
  alarm_interval_ = alarm.interval;
  leave_library();
}

bool RankHost::take_due_alarm() {
  const Picoseconds time = endpoint_.now();
  const bool is_due = clock_.alarm_due <= time;
  if (is_due) {
    clock_.alarm_due = alarm_interval_ > Picoseconds{0}
                           ? time + alarm_interval_ - (time - clock_.alarm_due) % alarm_interval_
                           : never;
  }
  if (clock_.alarm_due != never) job.watchdog->set_alarm(clock_.alarm_due - time, alarm_interval_);
  return is_due;
}

void RankHost::enter_library(const char* function) {
  if (calling_helper != nullptr || in_forked_child) [[unlikely]]
    return refuse_most_calls(function);
  leave_callback();
  if (depth_++ > 0) return;
  job.watchdog->note_entering_library();
  if (is_timed()) charge_computation();
  counts_waits_once_ = false;
  if (clock_.alarm_due != never) [[unlikely]]
    follow_rung_alarm();
  job.image->library_globals.check_now_and_then();
  if (heap.has_lost_memory() && report_.empty()) [[unlikely]]
    heap.forget_what_has_left();
}

/// Those of a forked child, or of a thread that the rank has started.
void RankHost::refuse_most_calls(const char* function) {
  leave_callback();
  if (in_forked_child) {
    std::fprintf(stderr, "pollab: %s\n",
                 named("a process that it forked called MPI, which only the rank may do").c_str());
    std::_Exit(1);
  }
  if (function == nullptr ||
      std::ranges::count(calls_for_any_thread, std::string_view{function}) > 0)
    return;
  abort(1, std::string{"a thread that it started called "} + (function + 1) +
               ", and the simulator grants at most MPI_THREAD_FUNNELED; call it from the thread "
               "that runs main, or use a real backend");
}

void RankHost::charge_computation() {
  const bool counts_waits = counts_waits_once_ || has_started_threads;
  const auto measured = static_cast<double>(Picoseconds{stopwatch_.stop(counts_waits)}.count());
  if (measured > 0) endpoint_.compute(Picoseconds{std::llround(measured * job.compute_scale)});
}

/// If it has rung in host time, the rank's clock must agree.
void RankHost::follow_rung_alarm() {
  if (!job.watchdog->cancel_alarm()) return;
  if (clock_.alarm_due > endpoint_.now()) endpoint_.compute(clock_.alarm_due - endpoint_.now());
  static_cast<void>(take_due_alarm());
}

void RankHost::leave_library() {
  if (calling_helper != nullptr || --depth_ > 0) return enter_callback();
  // Nothing announces another rank's store, so a loop must keep looking, as at the clock.
  if (shared_windows > 0) ++clock_.readings;
  const bool alarm_rings = clock_.alarm_due != never && take_due_alarm();
  enter_callback();
  job.watchdog->note_leaving_library(*this);
  if (is_timed()) stopwatch_.start();
  if (alarm_rings) raise(SIGALRM);
}

// Control passes to the program, as it also does at the end of a call.
void RankHost::enter_callback() {
  if (calling_helper == nullptr) {
    *library_slot = this;
    state.install();
    float_environment_.install();
  }
  calling_rank = this;
}

// The simulator's own arithmetic must neither follow a rank's rounding nor set off its traps.
void RankHost::leave_callback() {
  calling_rank = nullptr;
  if (calling_helper != nullptr) return;
  float_environment_ = FloatEnvironment::current();
  if (!float_environment_.has_default_modes()) FloatEnvironment{}.install();
}

}  // namespace pollab::mpi
