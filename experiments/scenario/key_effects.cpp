#include "pollab/experiments/scenario/key_effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/experiments/workloads/step_names.hpp"
#include "pollab/files/mentions.hpp"

namespace pollab {
namespace {

struct DeclaredNeed {
  std::string_view keys;
  std::string_view conditions;
};

// Keys have an effect only if each line that names them has a condition that holds. A condition on
// a key that has no effect itself never holds. A key that is not named here always counts as read,
// so a missing line loses a note, whereas a wrong one would withhold a verdict.
//
// What a backend reads is in its entry, and a strategy's keys are in its StrategyInfo.
constexpr DeclaredNeed declared_needs[] = {
    {"workload.command workload.environment workload.shared_globals", "workload.pattern=program"},
    {"workload.payloads", "workload.pattern!=program"},
    {"workload.trace", "workload.pattern=replay"},
    {"workload.iterations workload.warmup workload.start", "workload.pattern!=program,replay"},
    {"workload.bytes", "workload.pattern!=barrier,compute,matrix,program,replay"},
    {"workload.partner",
     "workload.pattern=pingpong,late-sender,late-receiver workload.transfer=message"},
    {"workload.early_peers workload.unexpected", "workload.pattern=pingpong"},
    {"workload.receive", "workload.pattern=pingpong,pingpong-all"},
    {"workload.pause_passes", "workload.pattern=pingpong,pingpong-all,late-sender,passive-lock"},
    {"workload.delay", "workload.pattern=late-sender"},
    {"workload.window", "workload.pattern=bandwidth,flood workload.replies=true"},
    {"workload.pairs", "workload.pattern=bandwidth"},
    {"workload.transfer", "workload.pattern=overlap"},
    {"workload.working_set",
     "workload.pattern!=bandwidth,flood,incast,late-sender,matrix,wrong-wait"},
    {"workload.matrix", "workload.pattern=matrix"},
    {"workload.imbalance", "workload.pattern=compute"},
    {"workload.compute",
     "workload.pattern=compute,overlap,late-receiver,passive-lock workload.working_set!=0"},
    {"workload.compute", "workload.pattern!=probe-loop,program,replay"},
    {"workload.neighbours workload.phase_iterations", "workload.pattern=phases"},
    {"workload.probe workload.work workload.replies", "workload.pattern=probe-loop"},
    {"workload.backlog", "workload.replies=false"},

    {"engine.ring_slots engine.ring_batch engine.ring_full engine.ring_layout engine.idle_rings "
     "engine.scan_start",
     "engine.fast_path!=off"},
    {"engine.ring_slot_bytes", "engine.fast_path!=off engine.signal=priority"},
    {"engine.ring_limit", "engine.fast_path=adaptive"},
    {"engine.ring_limit", "engine.polling!=auto"},
    {"engine.ring_threshold", "engine.fast_path=adaptive workload.early_peers!=0"},
    {"engine.ring_threshold",
     "engine.polling!=auto workload.early_peers!=0 workload.pattern=wrong-wait"},
    {"engine.sleep_interval", "engine.wait=sleep"},
    {"engine.spin_time", "engine.wait=spin-then-block"},
    {"engine.signal", "engine.progress_thread=interrupt"},
    {"engine.signal", "engine.wait!=block,spin-then-block"},
    {"engine.probe_progress", "workload.pattern=probe-loop,program,replay workload.receive=probe"},
    {"engine.wildcard_order",
     "workload.pattern=incast,probe-loop,program,replay workload.receive=any-source"},
    {"engine.allreduce", "workload.pattern=allreduce,overlap,program,replay"},
    {"engine.broadcast", "workload.pattern=bcast,incast,program,replay workload.replies=false"},
    {"engine.barrier", "workload.pattern=barrier,bcast,program,replay"},
    {"engine.collective_levels",
     "workload.pattern=allreduce,barrier,bcast,incast,overlap,program,replay "
     "workload.replies=false"},
    {"engine.alltoall", "workload.pattern=alltoall,program,replay workload.transfer=alltoall"},
    {"engine.alltoall_window", "engine.alltoall=auto,pairwise workload.pattern=program,replay"},

    {"platform.link_latency platform.link_bandwidth platform.switch_latency",
     "platform.topology=switch,fat-tree,dragonfly"},
    {"platform.switch_ports", "platform.topology=fat-tree,dragonfly"},
    {"platform.oversubscription", "platform.topology=fat-tree"},
    {"platform.noise_period", "platform.noise_duration!=0"},
    {"platform.compute_scale platform.literal_tests", "workload.pattern=program,replay"},
    {"platform.aligned_probe_curve", "engine.ring_layout=aligned"},
    {"platform.staggered_probe_curve", "engine.ring_layout=staggered"},
    {"platform.doorbell_probe_curve platform.probe_scale", "engine.fast_path!=off"},
    {"verbs.ring_framing", "engine.fast_path!=off"},
    {"platform.checksum_bandwidth", "verbs.ring_framing=checksum"},
    {"platform.touch_bandwidth platform.cold_call_curve platform.cold_probe_curve",
     "workload.working_set!=0"},
    {"platform.block_cost", "engine.alltoall=auto,bruck workload.pattern=program,replay"},
    {"platform.reduce_bandwidth", "workload.pattern=allreduce,overlap,program,replay"},
    {"platform.queue_pair_miss_latency", "platform.queue_pair_cache!=0"},
    {"platform.time_slice platform.context_switch_cost", "platform.cores_per_node!=0"},
    {"platform.interrupt_latency",
     "engine.wait=block,spin-then-block engine.progress_thread=interrupt"},
    {"device.library", "workload.pattern=program"},
    {"device.gdb_command", "device.gdb_rank!=-1"},
    {"platform.lock_cost", "engine.progress_thread!=off"},
    {"platform.shm_latency platform.shm_post_cost platform.shm_poll_cost platform.shm_fetch_cost "
     "platform.shm_transfer_cost platform.shm_doorbell_cost platform.shm_bandwidth "
     "platform.shm_transfer_slowdown platform.placement platform.sockets_per_node "
     "platform.cores_per_cache "
     "platform.memory_bandwidth platform.cross_cache_latency platform.cross_cache_slowdown "
     "platform.cross_socket_latency platform.cross_socket_slowdown platform.far_adapter_latency",
     "platform.ranks_per_node!=0,1"},
};

// Further needs in a step. Every line reads the step's own keys there, and a key that steps do not
// have counts if it does in any of them.
constexpr DeclaredNeed needs_in_steps[] = {
    {"workload.compute", "workload.pattern=compute,overlap,late-receiver,passive-lock"},
    {"workload.working_set",
     "workload.pattern=compute,overlap,late-receiver,passive-lock,probe-loop"},
    {"workload.pause_passes", "workload.pattern=pingpong,pingpong-all,passive-lock"},
    {"engine.broadcast", "workload.pattern=bcast workload.backlog!=0"},
    {"engine.barrier", "workload.pattern=barrier"},
};

/// Of the keys that a backend reads which `runs_own_library`, only pollab's library reads these.
constexpr std::string_view keys_of_engine =
    "engine.* verbs.* platform.aligned_probe_curve platform.staggered_probe_curve "
    "platform.doorbell_probe_curve platform.probe_scale platform.match_entry_cost "
    "platform.bookkeeping_cost platform.block_cost platform.reduce_bandwidth platform.lock_cost";
/// Another library may need these whatever the engine's keys say.
constexpr std::string_view keys_of_any_library = "engine.stall_timeout platform.interrupt_latency";

bool any_built_by_wrappers(const RecordedPrograms& programs) {
  return std::ranges::any_of(
      programs, [](const auto& entry) { return file_mentions(entry.second.copy, "pollab_image"); });
}

std::vector<std::string> split_at(char separator, std::string_view text) {
  std::istringstream stream{std::string{text}};
  std::vector<std::string> words;
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

bool is_among(std::string_view patterns, std::string_view key) {
  return std::ranges::any_of(split_at(' ', patterns), [key](std::string_view pattern) {
    return pattern.ends_with('*') ? key.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : key == pattern;
  });
}

}  // namespace

KeyEffects::KeyEffects(const SettingList& settings, const StrategyCatalog& strategies,
                       Backend backend, const RecordedPrograms& programs)
    : settings_(settings),
      pattern_(setting("workload.pattern")),
      backend_(backend),
      programs_lack_engine_(backend->capabilities.runs_own_library &&
                            !any_built_by_wrappers(programs)) {
  BackendSettings unused;
  SettingList backends_own;
  declare_settings(backends_own, unused);
  for (const Setting& each : settings.all()) {
    const bool is_for_backends =
        each.key.starts_with("platform.") || backends_own.find(each.key) != nullptr;
    if ((is_for_backends && !is_among(backend->reads_keys, each.key)) ||
        is_among(backend->ignores_keys, each.key))
      unread_by_backend_.push_back(&each);
  }
  for (const auto& [keys, conditions] : declared_needs) add_need(needs_, keys, conditions);
  for (const auto& [keys, conditions] : needs_in_steps) add_need(step_needs_, keys, conditions);
  add_strategy_needs(strategies);

  for (const Setting& each : settings.all()) {
    const std::optional<StepKey> own = split_step_key(each.key);
    if (!own) continue;
    const Setting* general = settings.find(own->key);
    if (general != nullptr) steps_[own->step][general] = &each;
  }
}

void KeyEffects::add_need(Needs& needs, std::string_view keys, std::string_view conditions) const {
  Need need;
  for (const std::string& text : split_at(' ', conditions)) {
    const std::size_t equals = text.find('=');
    const bool negated = text[equals - 1] == '!';
    const Setting& key = setting(text.substr(0, negated ? equals - 1 : equals));
    need.push_back({&key, split_at(',', text.substr(equals + 1)), negated});
  }
  for (const std::string& key : split_at(' ', keys)) needs.emplace(&setting(key), need);
}

void KeyEffects::add_strategy_needs(const StrategyCatalog& strategies) {
  const Setting* polling = &setting("engine.polling");
  std::map<const Setting*, std::vector<std::string>> readers;
  for (const StrategyInfo& strategy : strategies.all()) {
    for (const StrategyKey& key : strategy.keys)
      readers[&setting("engine." + key.name)].push_back(strategy.name);
  }
  for (const auto& [key, names] : readers) needs_.emplace(key, Need{{polling, names}});

  // Without rings the built-in strategies all do the same. What a plug-in does is not known.
  const Condition has_rings{
      .key = &setting("engine.fast_path"), .values = {"off"}, .negated = true};
  Condition is_plugin{.key = polling, .negated = true};
  for (const StrategyInfo& strategy : builtin_strategies().all())
    is_plugin.values.push_back(strategy.name);
  needs_.emplace(polling, Need{has_rings, is_plugin});
}

const Setting& KeyEffects::setting(std::string_view key) const {
  if (const Setting* found = settings_.find(key)) return *found;
  throw std::logic_error(fmt::format("the table of keys' effects names {}, which is no key", key));
}

std::string KeyEffects::where_ignored(const Setting& key) const {
  const std::string pattern = plain_text(pattern_.get());
  if (const std::optional<StepKey> own = split_step_key(key.key)) {
    if (pattern != "steps") return "under workload.pattern=" + pattern;
    const Setting* general = settings_.find(own->key);
    return general == nullptr ? "" : where_ignored(*general, steps_.at(own->step));
  }
  if (pattern != "steps" || steps_.empty() || &key == &pattern_ || key.key == "workload.iterations")
    return where_ignored(key, {});

  constexpr const char* among_steps = "under workload.pattern=steps";
  if (steps_.begin()->second.contains(&key))
    return std::string{among_steps} + ", where each step has its own";
  std::set<std::string> places;
  for (const auto& [name, step] : steps_) places.insert(where_ignored(key, step));
  if (places.contains("")) return "";
  return places.size() == 1 ? *places.begin() : std::string{among_steps} + ", with these steps";
}

std::string KeyEffects::where_ignored(const Setting& key, const Step& step) const {
  // No backend has to read it for a replay, whose player does.
  if (key.key == "platform.compute_scale" &&
      plain_text(setting("workload.pattern").get()) == "replay")
    return "";
  if (std::ranges::count(unread_by_backend_, &key) > 0)
    return "on the backend " + backend_name(backend_);
  if (programs_lack_engine_ && plain_text(pattern_.get()) == "program" &&
      setting("device.library").get() != SettingValue{"pollab"}) {
    if (is_among(keys_of_any_library, key.key)) return "";
    if (is_among(keys_of_engine, key.key)) return "unless device.library=pollab";
  }
  for (const Needs* needs : {&step_needs_, &needs_}) {
    if (needs == &step_needs_ && step.empty()) continue;
    for (auto [need, end] = needs->equal_range(&key); need != end; ++need) {
      if (std::string where = where_unmet(need->second, key, step); !where.empty()) return where;
    }
  }
  return "";
}

std::string KeyEffects::where_unmet(const Need& need, const Setting& key, const Step& step) const {
  std::vector<std::string> unmet;
  std::string inherited;
  for (const Condition& condition : need) {
    const bool is_own = condition.key == &key;
    if (std::string where = is_own ? "" : where_ignored(*condition.key, step); !where.empty()) {
      inherited = std::move(where);
      continue;
    }
    const auto in_step = step.find(condition.key);
    const Setting& read = in_step == step.end() ? *condition.key : *in_step->second;
    const std::string value = plain_text(read.get());
    if ((std::ranges::count(condition.values, value) > 0) != condition.negated) return "";
    if (!is_own) unmet.push_back(read.key + "=" + value);
  }
  return unmet.empty() ? inherited : fmt::format("under {}", fmt::join(unmet, " and "));
}

}  // namespace pollab
