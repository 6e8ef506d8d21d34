// Runs a job on the simulated cluster.
#pragma once

#include <cstdint>
#include <string>

#include "pollab/job/job.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab::sim {

class SimRank;

/// All ranks run in one child process, one at a time, each on a stack of its own. A crash, a stack
/// overflow or a lack of memory there becomes an error that names the rank.
[[nodiscard]] JobResult run_job(const JobSpec& spec, const PlatformConfig& platform,
                                const RankMain& rank_main);

/// Throws the InputError that `run_job` would, short of reading a platform file's contents.
void check_job(const JobSpec& spec, const PlatformConfig& platform);

/// The memory that `run_job` needs when each rank talks to `peers_per_rank` others, apart from the
/// program's own buffers.
[[nodiscard]] std::uint64_t estimate_host_bytes(const JobSpec& spec, const PlatformConfig& platform,
                                                std::uint64_t peers_per_rank = 8);

// These are for code that runs inside a job.

/// The rank whose code is running, or -1 if there is none. Ranks share the process's thread-local
/// variables, so per-rank state has to be looked up by this.
[[nodiscard]] Rank current_rank();
[[nodiscard]] SimRank& running_rank();
/// The running rank's `sched_yield`.
void yield_core();
/// Whether the rank has any of this memory registered.
[[nodiscard]] bool is_registered(Rank rank, ConstBytes memory);
/// Ends the job at once as an error, without unwinding any rank.
[[noreturn]] void abort_job(const std::string& diagnosis);

}  // namespace pollab::sim
