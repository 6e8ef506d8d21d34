#include "pollab/backends/shm/run.hpp"

#include "pollab/backends/shm/fabric.hpp"
#include "pollab/launch/own_endpoint.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::shm {

std::shared_ptr<Endpoint> open_endpoint(launch::Bootstrap& bootstrap, const EngineConfig& config) {
  return launch::own_endpoint<SharedMemoryFabric>(bootstrap, config);
}

JobResult run_job(const JobSpec& spec, const RankMain& rank_main) {
  return launch::run_job(
      spec, launch::Nodes::one,
      [&](launch::Bootstrap& bootstrap) { return open_endpoint(bootstrap, spec.engine); },
      rank_main);
}

}  // namespace pollab::shm
