#include "pollab/backends/scripted/run.hpp"

#include "pollab/backends/scripted/cluster.hpp"

namespace pollab::scripted {

JobResult run_job(const JobSpec& spec, const Conditions& conditions, const RankMain& rank_main) {
  return ScriptedCluster(spec, conditions).run(rank_main);
}

}  // namespace pollab::scripted
