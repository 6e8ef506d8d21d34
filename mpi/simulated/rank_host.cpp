#include "pollab/mpi/simulated/rank_host.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "pollab/backends/sim/run.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/mpi/simulated/stretching.hpp"

namespace pollab::mpi {
namespace {

/// A loop that does nothing but watch the clock has to end, even if computation is free.
constexpr Picoseconds clock_reading_cost = std::chrono::nanoseconds{20};

/// The library's own pointer to the running rank.
Host** library_slot = nullptr;
bool in_forked_child = false;

/// A handler may add others.
void run_backwards(std::vector<ExitHandler>& handlers) {
  while (!handlers.empty()) {
    const ExitHandler handler = handlers.back();
    handlers.pop_back();
    handler.function(handler.argument);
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
  using Accessor = decltype(pollab_mpi_running_host);
  library_slot = reinterpret_cast<Accessor*>(dlsym(library, "pollab_mpi_running_host"))();
  // Flushed first, or the child's exit would write again what other ranks have buffered.
  pthread_atfork([] { std::fflush(nullptr); }, nullptr, [] { in_forked_child = true; });
}

bool RankHost::is_forked_child() {
  return in_forked_child;
}

RankHost* RankHost::running() {
  auto* rank = static_cast<RankHost*>(*library_slot);
  return rank != nullptr && pthread_equal(rank->thread_, pthread_self()) != 0 ? rank : nullptr;
}

std::string RankHost::run() {
  // getopt reorders the words, and some programs write to them.
  std::vector<std::string> words = job.command;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const auto argc = static_cast<int>(words.size());

  if (setjmp(exit_point_) == 0) {
    leave_library();
    if (!std::exchange(globals.constructed, true)) globals.copy.construct(argc, argv.data());
    exit(globals.copy.main()(argc, argv.data(), environ), true);
  }
  *library_slot = nullptr;
  return std::move(report_);
}

void RankHost::exit(int status, bool runs_handlers) {
  if (runs_handlers) run_backwards(own.thread_exit_handlers);
  if (--globals.users == 0 && runs_handlers) {
    run_backwards(globals.exit_handlers);
    globals.copy.destruct();
  }
  if (in_forked_child) {
    if (runs_handlers) std::fflush(nullptr);
    std::_Exit(status);
  }
  enter_library();
  // The last rank of a job may leave half a line, or a file that it never closed.
  if (job.verdict.exit_status != 0 || ++job.ended_ranks == endpoint_.size()) std::fflush(nullptr);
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
  return "rank " + std::to_string(endpoint_.rank()) + ": " + cause;
}

void RankHost::abort(int exit_status, const std::string& why) {
  job.verdict.record(exit_status, named(why));
  std::fflush(nullptr);
  sim::abort_job(named(why));
}

Endpoint& RankHost::join() {
  joined_ = true;
  allow_stretched_tests(clock_readings_, job.looping_ranks);
  return endpoint_;
}

void RankHost::sleep(Picoseconds duration) {
  enter_library();
  endpoint_.sleep(duration);
  leave_library();
}

void RankHost::yield() {
  enter_library();
  sim::yield_core();
  leave_library();
}

Picoseconds RankHost::now() {
  enter_library();
  if (endpoint_.now() == last_reading_) endpoint_.compute(clock_reading_cost);
  last_reading_ = endpoint_.now();
  ++clock_readings_;
  leave_library();
  return last_reading_;
}

Picoseconds RankHost::cpu_time() {
  static_cast<void>(now());
  enter_library();
  const Picoseconds busy{endpoint_.counters().cpu_busy_ps};
  leave_library();
  return busy;
}

void RankHost::enter_library() {
  if (in_forked_child) {
    std::fprintf(stderr, "pollab: %s\n",
                 named("a process that it forked called MPI, which only the rank may do").c_str());
    std::_Exit(1);
  }
  if (depth_++ > 0) return;
  if (is_timed()) {
    const auto measured = static_cast<double>(Picoseconds{stopwatch_.stop()}.count());
    if (measured > 0) endpoint_.compute(Picoseconds{std::llround(measured * job.compute_scale)});
  }
  if (report_.empty()) heap.forget_what_has_left();
}

void RankHost::leave_library() {
  select();
  if (--depth_ == 0 && is_timed()) stopwatch_.start();
}

void RankHost::select() {
  *library_slot = this;
}

}  // namespace pollab::mpi
