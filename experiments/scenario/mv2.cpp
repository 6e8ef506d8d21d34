#include "pollab/experiments/scenario/mv2.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "pollab/experiments/scenario/point.hpp"

namespace pollab {
namespace {

// Applied in this order, so that a switch comes after the size that it overrules.
constexpr Mv2Variable mv2_table[] = {
    {"MV2_USE_RDMA_FAST_PATH", "engine.fast_path", "0 is off, and 1 adaptive"},
    {"MV2_TARGETED_POLLING", "engine.polling", "0 is full, and 1 targeted"},
    {"MV2_NUM_RDMA_BUFFER", "engine.ring_slots", ""},
    {"MV2_RDMA_FAST_PATH_BUF_SIZE", "engine.ring_slot_bytes", ""},
    {"MV2_POLLING_SET_THRESHOLD", "engine.ring_threshold", ""},
    {"MV2_RDMA_EAGER_LIMIT", "engine.ring_threshold", "1 in jobs of fewer ranks than this"},
    {"MV2_POLLING_SET_LIMIT", "engine.ring_limit", "-1 is log2(ranks), rounded up"},
    {"MV2_IBA_EAGER_THRESHOLD", "engine.eager_limit", ""},
    {"MV2_SRQ_SIZE", "engine.receive_queue_entries", ""},
    {"MV2_NUM_CQES_PER_POLL", "engine.completion_batch", ""},
    {"MV2_RNDV_PROTOCOL", "engine.rendezvous", "RPUT is put, and RGET get; R3 is ignored"},
    {"MV2_NDREG_ENTRIES", "engine.registration_cache_entries", ""},
    {"MV2_USE_LAZY_MEM_UNREGISTER", "engine.registration_cache_entries",
     "0 turns the cache off, and 1 leaves its size alone"},
    {"MV2_USE_BLOCKING", "engine.wait", "0 is spin, and 1 block, which keeps its rings here"},
    {"MV2_MAX_INLINE_SIZE", "platform.inline_limit", "for the simulator"},
    {"MV2_SPIN_COUNT", "", "spinning is bounded by time; set engine.spin_time"},
    {"MV2_USE_SRQ", "", "there is always a shared receive queue"},
    {"MV2_SRQ_LIMIT", "", "the receive queue has a fixed size"},
    {"MV2_SRQ_MAX_SIZE", "", "the receive queue has a fixed size"},
    {"MV2_PREPOST_DEPTH", "", "there are no receive buffers per peer"},
    {"MV2_INITIAL_PREPOST_DEPTH", "", "there are no receive buffers per peer"},
    {"MV2_VBUF_TOTAL_SIZE", "", "buffers are sized by engine.eager_limit"},
    {"MV2_INTER_NODE_R3_THRESHOLD", "", "a rendezvous copies only if it cannot register"},
    {"MV2_MAX_R3_PENDING_DATA", "", "a rendezvous copies only if it cannot register"},
    {"MV2_ON_DEMAND_THRESHOLD", "", "connections are always made on demand"},
};

/// The words that a variable takes, and what each means for its key. Nothing means no change.
using Words = std::map<std::string, std::string>;

const Words* words_of(std::string_view name) {
  static const std::map<std::string_view, Words> words = {
      {"MV2_USE_RDMA_FAST_PATH", {{"0", "off"}, {"1", "adaptive"}}},
      {"MV2_TARGETED_POLLING", {{"0", "full"}, {"1", "targeted"}}},
      {"MV2_RNDV_PROTOCOL", {{"RPUT", "put"}, {"RGET", "get"}, {"R3", ""}}},
      {"MV2_USE_LAZY_MEM_UNREGISTER", {{"0", "0"}, {"1", ""}}},
      {"MV2_USE_BLOCKING", {{"0", "spin"}, {"1", "block"}}}};
  const auto found = words.find(name);
  return found == words.end() ? nullptr : &found->second;
}

/// The value as pollab writes it: a word's meaning, or a number with MVAPICH2's binary K or M.
std::string translate(const Mv2Variable& variable, std::string value) {
  for (char& c : value) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const Words* words = words_of(variable.name);
  if (words == nullptr) return value.ends_with('K') || value.ends_with('M') ? value + "iB" : value;
  if (words->contains(value)) return words->at(value);
  std::string accepted;
  for (const auto& word : *words) accepted += (accepted.empty() ? "" : " or ") + word.first;
  reject({.key = std::string(variable.key), .origin = std::string(variable.name)},
         fmt::format("expected {}, not \"{}\"", accepted, value));
}

Assignment assignment_for(const Mv2Variable& variable, std::string_view key, SettingValue value) {
  return {
      .key = std::string(key), .values = {std::move(value)}, .origin = std::string(variable.name)};
}

void limit_rings_to_log2_ranks(Scenario& scenario, const Mv2Variable& variable) {
  override_setting(scenario, assignment_for(variable, variable.key, std::int64_t{1}));
  for (std::int64_t power = 1; (std::int64_t{1} << power) < max_ranks; ++power) {
    scenario.rules.push_back(
        {.above = {assignment_for(variable, "ranks", std::int64_t{1} << power)},
         .settings = {assignment_for(variable, variable.key, power + 1)}});
  }
}

void open_rings_at_once_below(Scenario& scenario, const Mv2Variable& variable,
                              const std::string& ranks) {
  const Assignment first_packet = assignment_for(variable, variable.key, std::int64_t{1});
  check_no_variant_sets(scenario, first_packet);
  if (ranks == "0") return;
  scenario.rules.push_back(
      {.below = {assignment_for(variable, "ranks", ranks)}, .settings = {first_packet}});
}

std::string apply_variable(Scenario& scenario, const Mv2Variable& variable,
                           const std::string& value) {
  const std::string meaning = variable.key.empty() ? "" : translate(variable, value);
  if (meaning.empty()) {
    return fmt::format("ignored {}={}: {}", variable.name, value,
                       value.empty() ? "it is empty" : variable.remark);
  }
  std::string effect{variable.remark};
  if (variable.name == "MV2_POLLING_SET_LIMIT" && meaning == "-1") {
    limit_rings_to_log2_ranks(scenario, variable);
  } else if (variable.name == "MV2_RDMA_EAGER_LIMIT") {
    open_rings_at_once_below(scenario, variable, meaning);
  } else {
    override_setting(scenario, assignment_for(variable, variable.key, meaning));
    effect = meaning;
  }
  return fmt::format("honoured {}={}: {}: {}", variable.name, value, variable.key, effect);
}

}  // namespace

std::span<const Mv2Variable> mv2_variables() {
  return mv2_table;
}

Environment mv2_environment() {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::size_t equals = text.find('=');
    if (text.starts_with("MV2_")) variables[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return variables;
}

std::vector<std::string> apply_mv2_variables(Scenario& scenario, const Environment& variables) {
  std::vector<std::string> lines;
  Environment unknown = variables;
  for (const Mv2Variable& variable : mv2_table) {
    if (const auto set = unknown.extract(std::string(variable.name))) {
      lines.push_back(apply_variable(scenario, variable, set.mapped()));
    }
  }
  for (const auto& [name, value] : unknown) {
    lines.push_back(fmt::format("ignored {}={}: pollab has no such setting", name, value));
  }
  return lines;
}

}  // namespace pollab
