#include "pollab/backends/verbs/examination.hpp"

#include <fmt/format.h>

#include "pollab/backends/verbs/locked_memory.hpp"
#include "pollab/backends/verbs/queue_pairs.hpp"
#include "pollab/backends/verbs/unmap_monitor.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

const char* gid_kind(const Port& port, const Gid& gid) {
  if (port.link_layer == LinkLayer::infiniband) return "InfiniBand";
  if (!gid.roce_v2) return "RoCE v1";
  return gid.routable() ? "RoCE v2, routable" : "RoCE v2, this link only";
}

void describe_ports(const std::vector<Port>& ports, Finding& finding) {
  for (const Port& port : ports) {
    finding.lines.push_back(
        fmt::format("{}: {}", describe(port), port.fault.empty() ? "active" : port.fault));
    for (const Gid& gid : port.gids)
      finding.lines.push_back(
          fmt::format("  GID {}: {} ({})", gid.index, gid.text(), gid_kind(port, gid)));
  }
}

Finding examine_ports(const VerbsConfig& config) {
  Finding finding{.topic = "RDMA devices"};
  try {
    describe_ports(list_ports(), finding);
    const Device device{config};
    finding.lines.push_back("A run would use " + describe_with_equals(device.choice()));
    finding.lines.push_back(
        fmt::format("Its partition is {:#06x}, and a node's ranks share {} queue pairs",
                    device.partition_key(), device.limits().max_qp));
    const Trial trial = try_connection(device, config);
    finding.lines.push_back("It would have " + trial.framing);
    finding.lines.insert(finding.lines.end(), trial.shortfalls.begin(), trial.shortfalls.end());
  } catch (const std::system_error& error) {
    finding.problem = fmt::format(
        "the port cannot make a reliable connection ({}): check the locked memory below, or set "
        "verbs.device or verbs.gid_index to another",
        error.what());
    finding.prevents_run = true;
  } catch (const InputError& error) {
    finding.problem = error.what();
    finding.prevents_run = true;
  }
  return finding;
}

// The limit does not bind a privileged process, so where there is a device this asks it.
bool may_exceed_limit(const VerbsConfig& config, std::uint64_t limit) {
  try {
    const Device device{config};
    const PinnedMemory trial{device, limit + 1, written_locally};
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

Finding examine_locked_memory(const EngineConfig& engine, const VerbsConfig& config, Rank ranks) {
  const std::optional<std::uint64_t> limit = locked_bytes_limit();
  const std::uint64_t needed = locked_bytes_needed(engine, config, ranks - 1);
  Finding finding{
      .topic = "Locked memory",
      .lines = {"Limit: " + (limit ? show_locked_bytes(*limit) : "none"),
                fmt::format("Each of {} ranks needs up to {}, and more for large messages", ranks,
                            show_locked_bytes(needed))}};
  if (!limit) return finding;
  if (*limit < needed && !may_exceed_limit(config, *limit)) {
    finding.problem = fmt::format("the limit is too low: {}", locked_memory_remedy);
    finding.prevents_run = true;
  } else if (*limit < needed + engine.registration_cache_bytes) {
    finding.problem = fmt::format(
        "without privileges, messages that do not fit under the limit are copied, which is "
        "slower: {}",
        locked_memory_remedy);
  }
  return finding;
}

Finding examine_registration_cache() {
  const UnmapMonitor monitor;
  const bool works = monitor.obstacle().empty();
  return {.topic = "Registration cache",
          .lines = {works ? "On: the kernel reports unmapped memory"
                          : "Off: every large message registers its buffer"},
          .problem = monitor.obstacle()};
}

}  // namespace

std::vector<Finding> examine(const EngineConfig& engine, const VerbsConfig& config, Rank ranks) {
  std::vector findings{examine_ports(config), examine_locked_memory(engine, config, ranks)};
  // Without a device the kernel cannot be asked how it treats pinned pages.
  if (!findings.front().prevents_run) findings.push_back(examine_registration_cache());
  return findings;
}

}  // namespace pollab::verbs
