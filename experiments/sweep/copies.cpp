#include "pollab/experiments/sweep/copies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/launcher.hpp"

namespace pollab {
namespace {

/// Paths, and the keys that choose a device, may rightly differ from node to node.
bool must_be_same_in_every_copy(const std::string& key) {
  for (const char* local :
       {"workload.command", "workload.environment", "workload.matrix", "workload.trace"}) {
    if (key == local) return false;
  }
  return key.find('.') == std::string::npos || key.starts_with("engine.") ||
         key.starts_with("workload.") || key == "platform.ranks_per_node";
}

std::string digest_of_work(const Plan& plan, const std::vector<Run>& runs) {
  std::string text = backend_name(plan.backend());
  for (const auto& [key, values] : plan.settings()) {
    if (!must_be_same_in_every_copy(key)) continue;
    for (const SettingValue& value : values) text += fmt::format(" {}={}", key, plain_text(value));
  }
  for (const Run& run : runs) text += fmt::format(" {}", run.index);
  // All copies are of one build, so their hashes agree.
  return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

}  // namespace

Copies::Copies(Backend backend) {
  if (!backend->capabilities.joins_launcher) return;
  count_ = launch::allocation().processes;
  is_lead_ = launch::allocation().is_lead();
}

bool Copies::one_has_gone() const {
  return count_ > 1 && launch::allocation_broken();
}

std::string Copies::lead_does(const std::function<std::string()>& step) const {
  if (count_ == 1) return step();
  std::string tagged;
  try {
    if (is_lead_) tagged = '+' + step();
  } catch (const InputError& error) {
    tagged = std::string("-") + error.what();
  }
  tagged = launch::from_lead(tagged);
  if (tagged.starts_with('-')) throw InputError(tagged.substr(1));
  return tagged.substr(1);
}

void Copies::require_same_work(const Plan& plan, const std::vector<Run>& runs) const {
  if (count_ == 1) return;
  const std::string own = digest_of_work(plan, runs);
  if (!is_lead_) launch::at_lead(own);
  lead_does([&] {
    const std::vector<std::string> all = launch::at_lead(own);
    const auto other = std::ranges::find_if(all, [&](const auto& each) { return each != own; });
    if (other == all.end()) return std::string{};
    throw InputError(fmt::format(
        "launched process {} was given other work than the first, but all are ranks of the same "
        "runs; give them the same scenario, keys and shard, or launch each by itself",
        other - all.begin()));
  });
}

}  // namespace pollab
