// One rank of a program in the simulator: what a process would be to it on a real machine.
#pragma once

#include <sys/resource.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <mutex>

#include "pollab/backends/sim/working_set.hpp"
#include "pollab/job/run_watch.hpp"
#include "pollab/mpi/host/host.hpp"
#include "pollab/mpi/simulated/float_environment.hpp"
#include "pollab/mpi/simulated/image.hpp"
#include "pollab/mpi/simulated/process_state.hpp"
#include "pollab/mpi/simulated/program_thread.hpp"
#include "pollab/mpi/simulated/rank_heap.hpp"
#include "pollab/mpi/simulated/stopwatch.hpp"
#include "pollab/mpi/simulated/stretching.hpp"
#include "pollab/mpi/simulated/watchdog.hpp"

namespace pollab::mpi {

/// The first failure. It lies in memory that the simulator's process shares with its parent.
struct Verdict {
  int exit_status = 0;
  bool bad_input = false;
  /// The simulator ended without a report of its own.
  bool is_whole_story = false;
  char text[1024] = {};

  void record(int status, const std::string& cause);
};

using ExitHandlers = std::vector<std::function<void(int status)>>;

/// Which handlers run: those of `exit`, those of `quick_exit`, or none.
enum class Ending : std::uint8_t { normal, quick, immediate };

/// A set of the program's globals, with the ranks that use it.
struct Globals {
  Image::Copy copy;
  Rank users = 1;
  bool constructed = false;
  ExitHandlers exit_handlers;
};

/// What the ranks of a job have in common.
struct SimulatedJob {
  const std::vector<std::string>& command;
  Verdict& verdict;
  bool shares_globals = false;
  double compute_scale = 1;
  std::uint64_t stack_bytes = 0;
  Image* image = nullptr;
  Watchdog* watchdog = nullptr;
  std::shared_ptr<TestLoops> test_loops;
  Rank ended_ranks = 0;
};

/// Unless a function says otherwise, the rank's helper threads may call it too.
class RankHost final : public Host, private sim::ProgramMemory {
 public:
  static constexpr std::string_view node_prefix = "node-";

  /// The state of the C library that a program expects to have to itself.
  struct Private {
    struct Random {
      random_data generator{};
      char table[128] = {};
    };
    struct Date {
      std::tm parts{};
      char text[26] = {};
    };
    /// What it takes to bring getopt back to where the rank was.
    struct OptionScan {
      char* const* argv = nullptr;
      std::vector<char*> first_order;
      std::vector<int> index_at_each_call;
      int next_index = 0;
    };

    std::unique_ptr<Random> random;
    drand48_data random48{};
    std::mutex random_lock;
    std::mutex critical_section_lock;
    bool has_read_options = false;
    OptionScan option_scan;
    bool has_closed_input = false;
    char* rest_of_tokens = nullptr;
    std::unique_ptr<Date> date;
    std::string locale_name;
    std::vector<char*> environment;
    std::map<int, rlimit> limits;
    std::map<int, struct sigaction> signal_actions;
    std::atomic<unsigned> handled_signals = 0;
    ThreadData thread;
    ExitHandlers thread_exit_handlers;
    ExitHandlers quick_exit_handlers;
  };

  struct Alarm {
    Picoseconds due = never;
    Picoseconds interval{0};
  };

  /// Loads the MPI library, which has to come before the program.
  static void load_library();
  /// The rank whose state the process is in, or null. For the simulator's thread.
  [[nodiscard]] static RankHost* selected();
  /// A child that a rank forks has a copy of the whole simulation, which it must not go on with.
  [[nodiscard]] static bool is_forked_child();

  RankHost(SimulatedJob& its_job, Endpoint& endpoint, Globals& its_globals);

  // For the main thread.
  /// Runs the program, and returns its report.
  std::string run();
  [[noreturn]] void exit(int status, Ending ending);
  void yield();
  [[nodiscard]] Picoseconds cpu_time();
  /// `wait` blocks, and says whether it ended before its timeout. If not, its time is not charged.
  void wait_in_host(const std::function<bool()>& wait);
  /// Has the time from the last call to the next measured by the host's wall clock.
  void count_waits_once() { counts_waits_once_ = true; }
  [[nodiscard]] Alarm alarm() const { return {clock_.alarm_due, alarm_interval_}; }
  void set_alarm(Alarm alarm);

  /// Makes the calling thread one of this rank's.
  void adopt_thread();
  [[nodiscard]] Rank number() const { return number_; }
  [[nodiscard]] Rank job_size() const { return endpoint_.size(); }
  [[nodiscard]] Picoseconds now();
  /// Returns what is left of it, if the alarm's handler has run.
  Picoseconds sleep(Picoseconds duration);
  /// Says this of the first rank that it is true of.
  void warn(std::string_view topic, const std::string& text) const;
  /// For a thread that is not the simulator's, and so cannot make it stop in good order.
  [[noreturn]] void abort_from_thread(int exit_status, const std::string& why) const;

  Endpoint& join() override;
  void finish(std::string report) override { report_ = std::move(report); }
  [[noreturn]] void abort(int exit_status, const std::string& why) override;
  [[nodiscard]] int node() override { return node_; }
  [[nodiscard]] std::string node_name() override {
    return std::string{node_prefix} + std::to_string(node_);
  }
  [[nodiscard]] double read_clock() override {
    return std::chrono::duration<double>{now()}.count();
  }
  void note_work() override;
  void meet_other_ranks() override;
  void note_shared_memory() override;
  void note_progress(int done, int all) override { progress_.reach(done, all); }
  [[gnu::flatten, gnu::noinline]] void enter_library(const char* function = nullptr) override;
  [[gnu::flatten, gnu::noinline]] void leave_library() override;
  void enter_callback() override;
  void leave_callback() override;

  SimulatedJob& job;
  Globals& globals;
  ProcessState state;
  std::atomic<bool> has_started_threads = false;
  std::atomic<int> live_helpers = 0;

 private:
  [[nodiscard]] bool is_timed() const { return joined_ && job.compute_scale > 0; }
  [[nodiscard]] std::string named(const std::string& cause) const;
  void list_working_set(sim::LineList& lines, sim::WorkingSet set) const override;
  void judge_exit(int status);
  [[gnu::noinline]] void refuse_most_calls(const char* function);
  [[gnu::noinline]] void charge_computation();
  [[gnu::noinline]] void follow_rung_alarm();
  [[nodiscard, gnu::noinline]] bool take_due_alarm();

  Endpoint& endpoint_;
  bool joined_ = false;
  bool counts_waits_once_ = false;
  /// Zero while the program's own code runs, other than as a callback.
  int depth_ = 1;
  FloatEnvironment float_environment_;
  Stopwatch stopwatch_;
  ProgramClock clock_;
  std::atomic<Picoseconds> last_reading_ = never;
  std::string report_;

 public:
  // After what every call reads, so that those share a few cache lines.
  RankHeap heap;
  Private own;

 private:
  Rank number_;
  int node_;
  RankProgress progress_;
  Picoseconds alarm_interval_{0};
  std::jmp_buf exit_point_{};
};

}  // namespace pollab::mpi
