#include "pollab/backends/verbs/run.hpp"

#include <fmt/format.h>

#include <map>

#include "pollab/backends/verbs/queue_pairs.hpp"
#include "pollab/backends/verbs/unmap_monitor.hpp"
#include "pollab/launch/launcher.hpp"
#include "pollab/launch/run.hpp"

namespace pollab::verbs {

namespace {

/// Empty if there is no usable port. The ranks will find the same, and coming from them, the reason
/// reaches every launched process.
std::string describe_port(const VerbsConfig& config) {
  try {
    const Device device{config};
    std::string text = fmt::format("{}, and {}", describe_with_equals(device.choice()),
                                   try_connection(device, config).framing);
    if (const UnmapMonitor monitor; !monitor.obstacle().empty())
      text += "; registrations are not cached, because " + monitor.obstacle();
    return text;
  } catch (const std::runtime_error&) {
    return "";
  }
}

}  // namespace

std::string announce_port(const VerbsConfig& config) {
  if (!launch::allocation().is_lead()) return "";
  static std::map<std::string, std::string> announced;
  const auto [entry, is_new] =
      announced.try_emplace(fmt::format("{} {} {} {}", config.device, config.port, config.gid_index,
                                        static_cast<int>(config.ring_framing)));
  std::string& description = entry->second;
  if (is_new) description = describe_port(config);
  if (is_new && !description.empty()) fmt::print(stderr, "verbs: using {}\n", description);
  return description;
}

JobResult run_job(const JobSpec& spec, const VerbsConfig& config, const RankMain& rank_main) {
  const std::string device = announce_port(config);
  const auto factory = [&](launch::Bootstrap& bootstrap) {
    return open_endpoint(bootstrap, spec.engine, config);
  };
  JobResult result = launch::run_job(spec, launch::Nodes::as_specified, factory, rank_main);
  result.device = device;
  return result;
}

}  // namespace pollab::verbs
