#include "pollab/experiments/scenario/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pollab/engine/errors.hpp"
#include "pollab/engine/polling/catalog.hpp"
#include "pollab/experiments/scenario/effect_survey.hpp"
#include "pollab/experiments/scenario/matrices.hpp"

namespace pollab {
namespace {

[[noreturn]] void refuse_size(const std::string& origin) {
  throw InputError(fmt::format(
      "{}: the sweep has more than {} runs, which is the limit; shorten a list, or split the file",
      origin, max_runs));
}

void check_rule(const Rule& rule, const Scenario& scenario, const SettingList& settings) {
  for (const Assignment& own : rule.settings) {
    const Assignment* general = find_assignment(scenario.settings, own.key);
    if (general == nullptr || !general->swept) continue;
    reject(own, fmt::format("this key is swept at {}, so a rule cannot set it; leave out the "
                            "values that you do not want with skip = true",
                            general->origin));
  }
  for (const Assignments* bounds : {&rule.above, &rule.below}) {
    for (const Assignment& bound : *bounds) {
      if (number_of(settings.find(bound.key)->parse(bound.values.front()))) continue;
      reject(bound, "only a number can be above or below another; use \"when\"");
    }
  }
}

/// `settings` read the point in question.
bool rule_applies(const Rule& rule, const std::string& variant, const SettingList& settings) {
  const auto holds = [&](const Assignments& conditions, auto relation) {
    return std::all_of(conditions.begin(), conditions.end(), [&](const Assignment& condition) {
      const Setting& setting = *settings.find(condition.key);
      return std::any_of(condition.values.begin(), condition.values.end(), [&](const auto& value) {
        return relation(setting.get(), setting.parse(value));
      });
    });
  };
  const auto& names = rule.variants;
  return (names.empty() || std::find(names.begin(), names.end(), variant) != names.end()) &&
         holds(rule.when, std::equal_to{}) && holds(rule.above, std::greater{}) &&
         holds(rule.below, std::less{});
}

void bind_first_values(Bindings& bindings, const Assignments& assignments) {
  for (const Assignment& assignment : assignments) bindings.push_back({&assignment});
}

void check_required_keys(const Bindings& bindings, const SettingList& settings,
                         const std::string& origin, bool knows_ranks) {
  for (const Setting& setting : settings.all()) {
    if (setting.key == "ranks" && knows_ranks) continue;
    if (!is_required_key(setting.key) || find_binding(bindings, setting.key) != nullptr) continue;
    throw InputError(fmt::format("{}: {}: this key has no default; set it to one of: {}", origin,
                                 setting.key, setting.show_range()));
  }
}

void check_workload_or_program(const Point& point) {
  if (point.replays()) {
    if (!point.program.trace.empty()) return;
    throw InputError("workload.pattern: a replay needs workload.trace, as in \"traces/app\"");
  }
  if (!point.runs_program()) return check_workload(point.workload, point.job);
  if (point.program.command.empty()) {
    throw InputError("workload.pattern: a program needs workload.command, as in \"./app 100\"");
  }
}

}  // namespace

std::string describe_coordinates(const std::vector<std::string>& axes,
                                 const std::vector<Coordinate>& coordinates,
                                 std::optional<std::size_t> without_axis) {
  std::vector<std::string> parts;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (without_axis != axis) parts.push_back(axes[axis] + "=" + coordinates[axis].text);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Plan::Plan(Scenario scenario, Backend backend) : scenario_(std::move(scenario)), backend_(backend) {
  for (const Variant& variant : scenario_.variants) variants_.push_back({variant.name});
  if (variants_.empty()) variants_.push_back({"default"});
  find_axes();
  record_matrices(scenario_);
  builder_ = std::make_unique<PointBuilder>(scenario_);
  for (const Rule& rule : scenario_.rules) check_rule(rule, scenario_, builder_->settings());

  EffectSurvey survey{scenario_, *builder_, backend_};
  for (std::size_t cell = 0; cell < cells_; ++cell) {
    for (std::size_t variant = 0; variant < variants_.size(); ++variant)
      add_runs(cell, variant, survey);
    for (const auto& [variant, first] : survey.end_cell()) variants_[variant].twins[cell] = first;
  }
  ignored_keys_ = survey.ignored_keys();
  label_unsafe_variants();
  if (runs_.empty()) throw InputError(scenario_.origin + ": the rules leave out every point");
  resolve_settings();
  check_points(check_workload_or_program);
}

void Plan::find_axes() {
  for (const Assignment& assignment : scenario_.settings) {
    if (!assignment.swept) continue;
    axes_.push_back(assignment.key);
    cells_ *= assignment.values.size();
    if (cells_ * variants_.size() > max_runs)
      refuse_size(assignment.origin + ": " + assignment.key);
  }
}

void Plan::add_runs(std::size_t cell, std::size_t variant, EffectSurvey& survey) {
  const std::optional<Bindings> bindings = bind(cell, variant);
  if (!bindings) return;
  const Point& point = builder_->build(*bindings);
  check_required_keys(*bindings, builder_->settings(), scenario_.origin,
                      point.replays() || builder_->ranks_of_workload_file(*bindings) > 0);
  if (runs_.size() + point.repetitions > max_runs) refuse_size(scenario_.origin);
  for (std::uint32_t repetition = 1; repetition <= point.repetitions; ++repetition) {
    runs_.push_back({runs_.size(), cell, variant, repetition});
  }
  const EngineConfig& engine = point.job.engine;
  if (!engine.strategies->at(engine.polling).safe) variants_[variant].unsafe_cells.insert(cell);
  survey.add_point(variant, *bindings);
}

void Plan::label_unsafe_variants() {
  std::vector<std::size_t> points(variants_.size());
  for (const Run& run : runs_) points[run.variant] += run.repetition == 1 ? 1 : 0;
  for (std::size_t variant = 0; variant < variants_.size(); ++variant) {
    VariantLabel& label = variants_[variant];
    label.unsafe = points[variant] > 0 && label.unsafe_cells.size() == points[variant];
    if (label.unsafe) label.unsafe_cells.clear();
  }
}

void Plan::resolve_settings() {
  const std::vector<Setting>& all = builder_->settings().all();
  std::vector<std::set<SettingValue>> seen(all.size());
  for (const Run& run : runs_) {
    if (run.repetition > 1) continue;
    builder_->build(*bind(run.cell, run.variant));
    for (std::size_t at = 0; at < all.size(); ++at) {
      const auto [value, is_new] = seen[at].insert(all[at].get());
      if (is_new) settings_[all[at].key].push_back(written_form(all[at], *value));
    }
  }
}

Bindings Plan::bind_cell(std::size_t cell) const {
  Bindings bindings;
  std::size_t stride = cells_;
  for (const Assignment& assignment : scenario_.settings) {
    stride /= assignment.values.size();
    bindings.push_back({&assignment, cell / stride % assignment.values.size()});
  }
  return bindings;
}

std::optional<Bindings> Plan::bind(std::size_t cell, std::size_t variant) const {
  Bindings bindings = bind_cell(cell);
  if (!scenario_.variants.empty())
    bind_first_values(bindings, scenario_.variants[variant].settings);
  if (scenario_.rules.empty()) return bindings;

  // Conditions see the point as it is before any rule.
  builder_->build(bindings);
  for (const Rule& rule : scenario_.rules) {
    if (!rule_applies(rule, variants_[variant].name, builder_->settings())) continue;
    if (rule.skip) return std::nullopt;
    bind_first_values(bindings, rule.settings);
  }
  return bindings;
}

std::vector<Coordinate> Plan::coordinates(std::size_t cell) const {
  std::vector<Coordinate> coordinates;
  for (const Binding& binding : bind_cell(cell)) {
    if (!binding.assignment->swept) continue;
    const Setting& setting = *builder_->settings().find(binding.assignment->key);
    coordinates.push_back({plain_text(binding.value()), number_of(setting.parse(binding.value()))});
  }
  return coordinates;
}

Point Plan::point(const Run& run) const {
  Point point = builder_->build(*bind(run.cell, run.variant));
  point.job.seed += run.repetition - 1;
  if (point.platform.topology_is_file()) {
    point.platform.topology = scenario_.recorded_platform_files.at(point.platform.topology);
  }
  const WorkloadFiles& files = scenario_.recorded_workload_files;
  if (const auto trace = files.find(point.program.trace); trace != files.end())
    point.program.trace = trace->second.path;
  locate_matrices(point.workload, files);
  return point;
}

void Plan::check_points(const std::function<void(const Point&)>& check) const {
  for (const Run& run : runs_) {
    try {
      if (run.repetition == 1) check(point(run));
    } catch (const InputError& error) {
      refuse_point(run, error.what());
    }
  }
}

void Plan::refuse_point(const Run& run, const std::string& cause) const {
  const Bindings bindings = *bind(run.cell, run.variant);
  const Binding* blamed = find_binding(bindings, cause.substr(0, cause.find_first_of(": ")));
  std::string place = describe_coordinates(axes_, coordinates(run.cell));
  if (!scenario_.variants.empty()) {
    place = "variant " + variants_[run.variant].name + (place.empty() ? "" : ", ") + place;
  }
  throw InputError(fmt::format("{}: {}{}", blamed ? blamed->assignment->origin : scenario_.origin,
                               cause, place.empty() ? "" : " (" + place + ")"));
}

}  // namespace pollab
