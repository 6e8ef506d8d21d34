// One rank of a program in the simulator: what a process would be to it on a real machine.
#pragma once

#include <pthread.h>

#include <csetjmp>
#include <cstdlib>

#include "pollab/mpi/host/host.hpp"
#include "pollab/mpi/simulated/image.hpp"
#include "pollab/mpi/simulated/rank_heap.hpp"
#include "pollab/mpi/simulated/stopwatch.hpp"

namespace pollab::mpi {

/// The first failure. It lies in memory that the simulator's process shares with its parent.
struct Verdict {
  int exit_status = 0;
  bool bad_input = false;
  char text[1024] = {};

  void record(int status, const std::string& cause);
};

struct ExitHandler {
  void (*function)(void*);
  void* argument;
};

/// A set of the program's globals, with the ranks that use it.
struct Globals {
  Image::Copy copy;
  Rank users = 1;
  bool constructed = false;
  std::vector<ExitHandler> exit_handlers;
};

/// What the ranks of a job have in common.
struct SimulatedJob {
  const std::vector<std::string>& command;
  Verdict& verdict;
  bool shares_globals = false;
  double compute_scale = 1;
  Rank ended_ranks = 0;
  std::uint64_t looping_ranks = 0;
};

class RankHost final : public Host {
 public:
  /// The state of the C library that a program expects to have to itself.
  struct Private {
    struct Random {
      random_data generator{};
      char table[128] = {};
    };

    std::unique_ptr<Random> random;
    drand48_data random48{};
    bool has_read_options = false;
    std::byte* thread_locals = nullptr;
    std::vector<ExitHandler> thread_exit_handlers;
  };

  /// Loads the MPI library, which has to come before the program.
  static void load_library();
  /// The rank whose program is running, or null on a thread that the program started itself.
  [[nodiscard]] static RankHost* running();
  /// A child that a rank forks has a copy of the whole simulation, which it must not go on with.
  [[nodiscard]] static bool is_forked_child();

  RankHost(SimulatedJob& its_job, Endpoint& endpoint, Globals& its_globals)
      : Host(true), job(its_job), globals(its_globals), heap(endpoint), endpoint_(endpoint) {}

  /// Runs the program, and returns its report.
  std::string run();
  [[noreturn]] void exit(int status, bool runs_handlers);
  void sleep(Picoseconds duration);
  void yield();
  [[nodiscard]] Picoseconds now();
  [[nodiscard]] Picoseconds cpu_time();

  Endpoint& join() override;
  void finish(std::string report) override { report_ = std::move(report); }
  [[noreturn]] void abort(int exit_status, const std::string& why) override;
  [[nodiscard]] int node() override { return endpoint_.node_of(endpoint_.rank()); }
  [[nodiscard]] std::string node_name() override { return "node-" + std::to_string(node()); }
  [[nodiscard]] double read_clock() override {
    return std::chrono::duration<double>{now()}.count();
  }
  void enter_library() override;
  void leave_library() override;
  void select() override;

  SimulatedJob& job;
  Globals& globals;
  Private own;
  RankHeap heap;

 private:
  [[nodiscard]] bool is_timed() const { return joined_ && job.compute_scale > 0; }
  [[nodiscard]] std::string named(const std::string& cause) const;
  void judge_exit(int status);

  Endpoint& endpoint_;
  pthread_t thread_ = pthread_self();
  bool joined_ = false;
  std::string report_;
  std::jmp_buf exit_point_{};

  /// Zero while the program's own code runs, other than as a callback.
  int depth_ = 1;
  Stopwatch stopwatch_;
  Picoseconds last_reading_ = never;
  std::uint64_t clock_readings_ = 0;
};

}  // namespace pollab::mpi
