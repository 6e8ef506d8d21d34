// Goes through a sweep's points, to find what the user set in vain.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pollab/experiments/scenario/key_effects.hpp"
#include "pollab/experiments/scenario/plan.hpp"

namespace pollab {

class EffectSurvey {
 public:
  EffectSurvey(const Scenario& scenario, const PointBuilder& builder, Backend backend);

  /// For the point that the builder built last, from these bindings.
  void add_point(std::size_t variant, const Bindings& bindings);
  /// After a cell's points. Variants that differ there, but only in keys that have no effect, are
  /// twins. Maps each to the first of its kind.
  [[nodiscard]] std::map<std::size_t, std::size_t> end_cell();

  /// The assignments that have no effect at any of the points that take them.
  [[nodiscard]] std::vector<IgnoredKey> ignored_keys() const;

 private:
  /// Of `rival_keys_`. Nothing stands for a key that has no effect.
  using Values = std::vector<std::optional<SettingValue>>;

  struct Kind {
    std::vector<std::size_t> variants;
    std::set<Values> as_written;
  };

  struct Use {
    bool has_effect = false;
    std::set<std::string> ignored_where;
  };

  const SettingList& settings_;
  KeyEffects effects_;
  /// The only ones in which two variants can differ: those that a variant or a rule sets.
  std::set<const Setting*> rival_keys_;
  std::map<Values, Kind> kinds_in_cell_;
  std::map<const Assignment*, Use> uses_;
};

}  // namespace pollab
