#include "pollab/backends/verbs/run.hpp"

#include <fmt/format.h>

#include "pollab/backends/launch/launcher.hpp"
#include "pollab/backends/launch/run.hpp"
#include "pollab/backends/verbs/ports.hpp"
#include "pollab/backends/verbs/unmap_monitor.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {

void announce_port(const VerbsConfig& config) {
  if (!launch::allocation().is_lead()) return;
  std::string choice;
  try {
    choice = describe(choose_port(list_ports(), config));
  } catch (const InputError&) {
    // The ranks will find the same. Coming from them, it reaches every launched process.
    return;
  }
  static std::string announced;
  if (announced == choice) return;
  announced = choice;
  fmt::print(stderr, "verbs: using {}\n", choice);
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
