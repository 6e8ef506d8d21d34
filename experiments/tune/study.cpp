#include "pollab/experiments/tune/study.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/key_effects.hpp"
#include "pollab/experiments/sweep/command.hpp"
#include "pollab/experiments/sweep/replay.hpp"
#include "pollab/experiments/sweep/sweep.hpp"
#include "pollab/experiments/tune/environment.hpp"
#include "pollab/experiments/tune/scenario_edits.hpp"
#include "pollab/job/buffer_memory.hpp"

namespace pollab::tune {

struct Study::Probe {
  Probe(Point at, Backend backend) : point(std::move(at)) {
    declare_settings(settings, point);
    effects.emplace(settings, *point.job.engine.strategies, backend, point.program.recorded);
    for (const Setting& setting : settings.all()) original[setting.key] = setting.get();
  }

  [[nodiscard]] std::string where_ignored(const std::string& key) const {
    return effects->where_ignored(*settings.find(key));
  }

  Point point;
  SettingList settings;
  std::optional<KeyEffects> effects;
  std::map<std::string, SettingValue> original;
};

namespace {

/// Each is run for every trial.
constexpr std::size_t most_points = 256;

void check_named_once(const Assignments& named) {
  for (const Assignment& each : named) {
    if (find_assignment(named, each.key) != &each) reject(each, "it is named twice");
    if (each.key == "seed" || each.key == "repetitions")
      reject(each, "that would pick the luckiest run; give it with --set");
  }
}

}  // namespace

Study::Study(Scenario scenario, Backend backend, Assignments named)
    : backend_(backend), with_variants_(std::move(scenario)) {
  check_named_once(named);
  if (with_variants_.variants.size() == 1)
    fold_in_variant(with_variants_, std::string{with_variants_.variants.front().name});
  take_lists(with_variants_, named);
  whole_.emplace(plan_of(with_variants_));
  base_ = with_variants_;
  drop_variants(base_, with_variants_.variants.empty() ? "default" : "");
  try {
    defaults_.emplace(plan_of(base_));
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{}\nThe scenario does not stand without its variants; choose one with --variant NAME.",
        error.what()));
  }
  for (const Run& run : defaults_->runs()) {
    if (run.repetition > 1) continue;
    if (probes_.size() == most_points) {
      throw InputError(fmt::format("{}: tune takes at most {} points; shorten a list with --set",
                                   base_.origin, most_points));
    }
    probes_.push_back(std::make_unique<Probe>(defaults_->point(run), backend_));
  }

  if (named.empty()) {
    for (const std::string& key : default_keys()) add_dimension({.key = key}, true);
  }
  for (const Assignment& each : named) add_dimension(each, false);
  space_.changes_at = [this](const Position& position) { return changes_at(position); };
  drop_idle_dimensions(named);
  suggest_rivals();
}

Study::~Study() = default;

void Study::add_dimension(const Assignment& named, bool is_default) {
  const Assignment* own = find_assignment(base_.settings, named.key);
  if (is_default && own != nullptr && own->origin == "--set") return;
  if (is_default && own != nullptr) {
    notes_.push_back(fmt::format("{} sets {}, which is searched all the same; --set would hold it.",
                                 own->origin, own->key));
  }
  Dimension dimension;
  if (const std::optional<std::string> variable = variable_in(named.key)) {
    dimension = make_text_dimension(named, value_of_variable(base_, *variable).value_or(""));
  } else if (const Setting* setting = probes_.front()->settings.find(named.key)) {
    Rank most_ranks = 0;
    for (const auto& probe : probes_) most_ranks = std::max(most_ranks, probe->point.job.ranks);
    dimension = make_dimension(named, *setting, most_ranks);
  } else {
    std::vector<std::string> keys;
    for (const Setting& each : probes_.front()->settings.all()) keys.push_back(each.key);
    reject(named, fmt::format("no such key; did you mean \"{}\"?", nearest_name(named.key, keys)));
  }
  if (dimension.values.size() > 1) {
    space_.dimensions.push_back(std::move(dimension));
  } else if (!is_default) {
    fixed_[dimension.key] = dimension.values.front();
  }
}

/// A key is idle if it has no effect at the start, nor after any one choice that is searched.
void Study::drop_idle_dimensions(const Assignments& named) {
  std::vector<Dimension>& dimensions = space_.dimensions;
  Position start;
  for (const Dimension& dimension : dimensions) start.push_back(dimension.start);
  std::map<std::string, std::string> idle;
  for (const Dimension& dimension : dimensions) idle[dimension.key];
  const auto look_at = [&](const Position& position) {
    std::ignore = changes_at(position);
    for (const auto& probe : probes_) {
      for (auto& [key, where] : idle) where = probe->where_ignored(key_that_holds(key));
      std::erase_if(idle, [](const auto& entry) { return entry.second.empty(); });
    }
  };
  // Two keys at a time, since a strategy's own key needs both that strategy and rings.
  for (std::size_t first = 0; first < dimensions.size(); ++first) {
    for (std::size_t second = first; second < dimensions.size() && !idle.empty(); ++second) {
      Position position = start;
      const std::size_t columns = dimensions[second].values.size();
      for (std::size_t at = 0; at < dimensions[first].values.size() * columns; ++at) {
        position[first] = at / columns;
        position[second] = at % columns;
        if (!idle.empty()) look_at(position);
      }
    }
  }
  std::erase_if(dimensions, [&](const Dimension& each) { return idle.contains(each.key); });
  for (const auto& [key, where] : idle) {
    if (find_assignment(named, key) != nullptr)
      notes_.push_back(fmt::format("{} has no effect {}, so it is not searched.", key, where));
  }
  if (!dimensions.empty()) return;
  throw InputError(fmt::format(
      "there is nothing to search{}; name a key and its values, as in --search '{}=[16,256]'",
      idle.empty()
          ? ""
          : fmt::format(": {} has no effect {}", idle.begin()->first, idle.begin()->second),
      runs_engine() ? "engine.receive_queue_entries"
                    : "workload.environment.OMPI_MCA_btl_openib_max_eager_rdma"));
}

void Study::suggest_rivals() {
  for (const std::string& name : rivals()) {
    const Scenario rival = scenario_of_rival(name);
    Position& position = space_.suggestions.emplace_back();
    for (const Dimension& dimension : space_.dimensions) {
      std::size_t& index = position.emplace_back(dimension.start);
      if (const std::optional<std::string> variable = variable_in(dimension.key)) {
        const SettingValue own = value_of_variable(rival, *variable).value_or("");
        const auto found = std::ranges::find(dimension.values, own);
        if (found != dimension.values.end())
          index = static_cast<std::size_t>(found - dimension.values.begin());
      } else if (const Assignment* own = find_assignment(rival.settings, dimension.key)) {
        const Setting& setting = *probes_.front()->settings.find(dimension.key);
        index = nearest_value(dimension, setting, setting.parse(own->values.front()));
      }
    }
  }
}

Changes Study::changes_at(const Position& position) const {
  Changes changes = fixed_;
  for (std::size_t axis = 0; axis < position.size(); ++axis)
    changes[space_.dimensions[axis].key] = space_.dimensions[axis].values[position[axis]];
  for (const auto& probe : probes_) {
    for (const auto& [key, value] : changes) {
      if (!variable_in(key)) probe->settings.find(key)->assign(value);
    }
  }
  std::erase_if(changes, [&](const auto& change) {
    const std::string& key = change.first;
    if (const std::optional<std::string> variable = variable_in(key))
      return plain_text(change.second) == value_of_variable(base_, *variable);
    return std::ranges::all_of(probes_, [&](const auto& probe) {
      return probe->settings.find(key)->get() == probe->original.at(key) ||
             !probe->where_ignored(key).empty();
    });
  });
  return changes;
}

std::vector<std::string> Study::rivals() const {
  std::vector<std::string> names;
  for (const Variant& variant : with_variants_.variants) names.push_back(variant.name);
  return names;
}

Scenario Study::scenario_with(const Changes& changes) const {
  Scenario scenario = base_;
  for (const auto& [key, value] : changes) {
    if (const std::optional<std::string> variable = variable_in(key)) {
      set_variable(scenario, *variable, plain_text(value));
      continue;
    }
    const Assignment* own = find_assignment(scenario.settings, key);
    override_setting(scenario, {.key = key,
                                .values = {value},
                                .origin = "--search",
                                .folder = own == nullptr ? "" : own->folder});
  }
  return scenario;
}

Scenario Study::scenario_of_rival(const std::string& name) const {
  Scenario scenario = with_variants_;
  fold_in_variant(scenario, name);
  return scenario;
}

Plan Study::plan_of(Scenario scenario) const {
  record_programs(scenario);
  record_traces(scenario);
  Plan plan{std::move(scenario), backend_};
  check_sweep(plan);
  return plan;
}

bool Study::runs_engine() const {
  return probes_.front()->where_ignored("engine.receive_queue_entries").empty();
}

std::uint64_t Study::least_pinned_bytes(const Plan& plan) const {
  std::uint64_t bytes = 0;
  for (const Run& run : plan.runs()) {
    if (run.repetition > 1 || !runs_engine()) continue;
    const JobSpec job = plan.point(run).job;
    bytes = std::max(bytes, initial_buffer_bytes(job) / static_cast<std::uint64_t>(job.ranks));
  }
  return bytes;
}

}  // namespace pollab::tune
