#include "pollab/backends/sim/run.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <system_error>

#include "pollab/backends/sim/rank.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/simmodels/cluster/host_heap.hpp"

namespace pollab::sim {
namespace {

constexpr Rank most_simulated_ranks = 1 << 22;
constexpr std::uint64_t heap_bytes_per_thread = 14 << 10;
constexpr double bytes_per_gibibyte = 1 << 30;

/// Set only in a simulation's own process.
Cluster* running_cluster = nullptr;
ChildReport::Vitals* running_vitals = nullptr;

void note_fault(int signal_number, siginfo_t* fault, void* /*context*/) {
  const Actor* actor = running_cluster->kernel.running();
  running_vitals->stack_overflowed = actor != nullptr && actor->stack.overflowed_at(fault->si_addr);
  raise(signal_number);
}

/// Replaces SimGrid's handlers, which give advice about its own options.
void watch_for_faults() {
  static std::array<std::byte, 64 << 10> handler_stack;
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);

  struct sigaction action {};
  action.sa_sigaction = note_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  for (const int signal_number : {SIGSEGV, SIGBUS}) sigaction(signal_number, &action, nullptr);
  signal(SIGINT, SIG_DFL);
}

[[noreturn]] void simulate(const JobSpec& spec, const PlatformConfig& platform,
                           const RankMain& rank_main, ChildReport& report) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // If memory runs out, this is the process to lose, and the rest of a sweep goes on.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  try {
    prepare_host_heap(thread_count(spec) * heap_bytes_per_thread);
    // Never destroyed: the process ends from inside it.
    running_cluster = new Cluster(spec, platform, report);
    running_vitals = &report.vitals();
    running_vitals->has_platform = true;
    watch_for_faults();
    running_cluster->run(rank_main);
  } catch (const InputError& error) {
    report.refuse(error.what());
  } catch (const std::bad_alloc&) {
    report.deliver({.status = JobStatus::error, .diagnosis = "the simulator ran out of memory"});
  } catch (const std::exception& error) {
    report.deliver({.status = JobStatus::error, .diagnosis = error.what()});
  }
}

std::string describe_death(int wait_status, const rusage& usage, const ChildReport::Vitals& vitals,
                           const PlatformConfig& platform) {
  const std::string who =
      vitals.running_rank >= 0 ? fmt::format("rank {}", vitals.running_rank) : "the simulator";
  if (vitals.stack_overflowed) {
    return fmt::format("{} had a stack overflow; raise platform.stack_bytes from {} KiB", who,
                       platform.stack_bytes >> 10);
  }
  if (WIFEXITED(wait_status)) {
    return fmt::format("{} ended the simulation with exit status {}", who,
                       WEXITSTATUS(wait_status));
  }
  if (WTERMSIG(wait_status) == SIGKILL) {
    return fmt::format("the simulator was killed, probably for lack of memory, holding {:.1f} GiB",
                       static_cast<double>(usage.ru_maxrss) * 1024 / bytes_per_gibibyte);
  }
  return fmt::format("{} crashed with signal {} ({})", who, WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)));
}

/// Says why, if even the least that the job needs is too much.
std::optional<std::string> lack_of_memory(const JobSpec& spec, const PlatformConfig& platform) {
  const auto needed = static_cast<double>(estimate_host_bytes(spec, platform, 1));
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (needed > installed) {
    return fmt::format(
        "{} simulated ranks need about {:.1f} GiB of memory, and this machine has {:.1f}",
        spec.ranks, needed / bytes_per_gibibyte, installed / bytes_per_gibibyte);
  }

  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const auto stacks =
      static_cast<double>(thread_count(spec) * StackSpace::allocation_for(platform.stack_bytes));
  if (needed + stacks <= static_cast<double>(limit.rlim_cur)) return std::nullopt;
  return fmt::format(
      "{} simulated ranks need about {:.1f} GiB of virtual memory, and the limit is {:.1f}; raise "
      "`ulimit -v`, or lower platform.stack_bytes",
      spec.ranks, (needed + stacks) / bytes_per_gibibyte,
      static_cast<double>(limit.rlim_cur) / bytes_per_gibibyte);
}

JobResult run_in_child(const JobSpec& spec, const PlatformConfig& platform,
                       const RankMain& rank_main) {
  ChildReport report;
  // Otherwise both processes would print what is buffered.
  std::cout.flush();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a simulation");
  if (child == 0) simulate(spec, platform, rank_main, report);

  tick_until_ended(child);
  int wait_status = 0;
  rusage usage{};
  while (wait4(child, &wait_status, 0, &usage) < 0 && errno == EINTR) {
  }
  if (std::optional<JobResult> result = report.collect()) return std::move(*result);
  if (!report.vitals().has_platform && platform.topology_is_file()) {
    throw InputError(fmt::format("platform.topology: SimGrid rejected {}; its reason is above",
                                 platform.topology));
  }
  return {.status = JobStatus::error,
          .diagnosis = describe_death(wait_status, usage, report.vitals(), platform)};
}

}  // namespace

JobResult run_job(const JobSpec& spec, const PlatformConfig& platform, const RankMain& rank_main) {
  check_job(spec, platform);
  const std::optional<std::string> lack = lack_of_memory(spec, platform);
  JobResult result = lack ? JobResult{.status = JobStatus::error, .diagnosis = *lack}
                          : run_in_child(spec, platform, rank_main);
  result.ranks_per_node = NodeLayout(platform, spec.ranks, spec.ranks_per_node).ranks_on(0);
  return result;
}

void check_job(const JobSpec& spec, const PlatformConfig& platform) {
  if (spec.ranks < 1 || spec.ranks > most_simulated_ranks) {
    throw InputError(fmt::format("ranks: the simulator takes 1 to {}", most_simulated_ranks));
  }
  if (platform.noise_duration * 2 > platform.noise_period) {
    throw InputError("platform.noise_duration: make it at most half of platform.noise_period");
  }
  if (platform.topology_is_file() && platform.hardware.adapters_per_node > 1) {
    throw InputError(
        "platform.adapters_per_node: a host of a platform file has one adapter; set it to 1, or "
        "use a built-in topology");
  }
  if (!platform.topology_is_file()) {
    std::ignore = make_builtin_topology(
        platform, NodeLayout(platform, spec.ranks, spec.ranks_per_node).adapters());
  } else if (!std::ifstream(platform.topology) ||
             std::filesystem::is_directory(platform.topology)) {
    throw InputError(fmt::format(
        "platform.topology: \"{}\" is not switch, fat-tree, dragonfly or a readable file",
        platform.topology));
  }
}

std::uint64_t estimate_host_bytes(const JobSpec& spec, const PlatformConfig& platform,
                                  std::uint64_t peers_per_rank) {
  constexpr std::uint64_t process_bytes = 32 << 20;
  // Each page of addresses takes a word of page table, and a stack uses a table at the most.
  const std::uint64_t thread_bytes =
      (12 << 10) +
      std::min<std::uint64_t>(StackSpace::allocation_for(platform.stack_bytes) / 512, 4 << 10);
  constexpr std::uint64_t pair_bytes = 128;
  constexpr std::uint64_t flow_host_bytes = 8 << 10;
  const std::uint64_t path_bytes = platform.records_critical_path ? 10 << 10 : 0;
  const auto ranks = static_cast<std::uint64_t>(spec.ranks);
  return process_bytes + thread_count(spec) * (thread_bytes + path_bytes) +
         ranks * std::min(peers_per_rank, ranks) * pair_bytes +
         (platform.network == NetworkModel::flow ? ranks * flow_host_bytes : 0);
}

Rank current_rank() {
  return running_vitals != nullptr ? running_vitals->running_rank : -1;
}

SimRank& running_rank() {
  return running_cluster->rank(current_rank());
}

void yield_core() {
  running_rank().fabric.host().thread().yield();
}

bool is_registered(Rank rank, ConstBytes memory) {
  return running_cluster->rank(rank).fabric.remote().is_registered(memory);
}

void abort_job(const std::string& diagnosis) {
  running_cluster->end(JobStatus::error, diagnosis);
}

}  // namespace pollab::sim
