#include "pollab/backends/verbs/run.hpp"

#include <fmt/format.h>

#include <set>

#include "pollab/backends/launch/launcher.hpp"
#include "pollab/backends/launch/run.hpp"
#include "pollab/backends/verbs/queue_pairs.hpp"
#include "pollab/backends/verbs/unmap_monitor.hpp"

namespace pollab::verbs {

void announce_port(const VerbsConfig& config) {
  static std::set<std::string> announced;
  const std::string keys = fmt::format("{} {} {} {}", config.device, config.port, config.gid_index,
                                       static_cast<int>(config.ring_framing));
  if (!launch::allocation().is_lead() || !announced.insert(keys).second) return;
  try {
    fmt::print(stderr, "verbs: using {}, and {}\n", describe(choose_port(list_ports(), config)),
               describe_framing(config));
  } catch (const std::runtime_error&) {
    // The ranks will find the same. Coming from them, it reaches every launched process.
    return;
  }
  if (const UnmapMonitor monitor; !monitor.obstacle().empty())
    fmt::print(stderr, "verbs: registrations are not cached, because {}\n", monitor.obstacle());
}

JobResult run_job(const JobSpec& spec, const VerbsConfig& config, const RankMain& rank_main) {
  announce_port(config);
  const auto factory = [&](launch::Bootstrap& bootstrap) {
    return open_endpoint(bootstrap, spec.engine, config);
  };
  return launch::run_job(spec, launch::Nodes::as_specified, factory, rank_main);
}

}  // namespace pollab::verbs
