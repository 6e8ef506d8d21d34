#include "pollab/experiments/scenario/effect_survey.hpp"

#include <utility>

namespace pollab {
namespace {

/// These are honoured, but no value of them is faster than another: a seed picks one draw of the
/// same experiment, and the others only say how the simulator goes about its work.
bool is_no_ground_for_a_verdict(const std::string& key, const SettingList& settings) {
  if (key == "seed" || key == "platform.stack_bytes") return true;
  // In a program, it also keeps loops of tests from being stretched.
  return key == "platform.literal_polling" &&
         !is_whole_program(plain_text(settings.find("workload.pattern")->get()));
}

}  // namespace

EffectSurvey::EffectSurvey(const Scenario& scenario, const PointBuilder& builder, Backend backend)
    : settings_(builder.settings()),
      effects_(settings_, builder.strategies(), backend, scenario.recorded_programs) {
  const auto add_rivals = [&](const Assignments& assignments) {
    for (const Assignment& each : assignments) rival_keys_.insert(settings_.find(each.key));
  };
  for (const Variant& variant : scenario.variants) add_rivals(variant.settings);
  for (const Rule& rule : scenario.rules) add_rivals(rule.settings);
}

void EffectSurvey::add_point(std::size_t variant, const Bindings& bindings) {
  for (const Binding& binding : bindings) {
    const std::string& key = binding.assignment->key;
    Use& use = uses_[binding.assignment];
    if (use.has_effect || find_binding(bindings, key) != &binding) continue;
    std::string where = effects_.where_ignored(*settings_.find(key));
    use.has_effect = where.empty();
    use.ignored_where.insert(std::move(where));
  }

  Values written;
  Values effective;
  for (const Setting* key : rival_keys_) {
    written.emplace_back(key->get());
    const bool counts =
        effects_.where_ignored(*key).empty() && !is_no_ground_for_a_verdict(key->key, settings_);
    effective.push_back(counts ? written.back() : std::nullopt);
  }
  Kind& kind = kinds_in_cell_[effective];
  kind.variants.push_back(variant);
  kind.as_written.insert(written);
}

std::map<std::size_t, std::size_t> EffectSurvey::end_cell() {
  std::map<std::size_t, std::size_t> twins;
  for (const auto& [values, kind] : std::exchange(kinds_in_cell_, {})) {
    // Equal variants are set against each other on purpose, to see the noise.
    if (kind.as_written.size() == 1) continue;
    for (std::size_t at = 1; at < kind.variants.size(); ++at)
      twins[kind.variants[at]] = kind.variants.front();
  }
  return twins;
}

std::vector<IgnoredKey> EffectSurvey::ignored_keys() const {
  std::set<IgnoredKey> ignored;
  for (const auto& [assignment, use] : uses_) {
    if (use.has_effect) continue;
    for (const std::string& where : use.ignored_where) ignored.insert({assignment->key, where});
  }
  return {ignored.begin(), ignored.end()};
}

}  // namespace pollab
