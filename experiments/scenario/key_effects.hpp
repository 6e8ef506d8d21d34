// Which keys a point never reads: by its backend, its workload, or its other keys.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "pollab/experiments/scenario/point.hpp"

namespace pollab {

class KeyEffects {
 public:
  /// `settings` are all of a point's keys, and must outlive this.
  KeyEffects(const SettingList& settings, const StrategyCatalog& strategies, Backend backend,
             const RecordedPrograms& programs);

  /// For the point that the settings now read. Empty if the key may have an effect, and otherwise
  /// where it has none: "on the backend sim", or "under engine.wait=spin".
  [[nodiscard]] std::string where_ignored(const Setting& key) const;

 private:
  struct Condition {
    const Setting* key = nullptr;
    std::vector<std::string> values;
    bool negated = false;
  };
  /// One of them has to hold.
  using Need = std::vector<Condition>;
  using Needs = std::multimap<const Setting*, Need>;
  /// A step's own key for each of the workload's that it has. Empty for a workload without steps.
  using Step = std::map<const Setting*, const Setting*>;

  void add_need(Needs& needs, std::string_view keys, std::string_view conditions) const;
  void add_strategy_needs(const StrategyCatalog& strategies);
  [[nodiscard]] const Setting& setting(std::string_view key) const;
  [[nodiscard]] std::string where_ignored(const Setting& key, const Step& step) const;
  [[nodiscard]] std::string where_unmet(const Need& need, const Setting& key,
                                        const Step& step) const;

  const SettingList& settings_;
  const Setting& pattern_;
  Backend backend_;
  /// Whether only `device.library` can bring the engine in.
  bool programs_lack_engine_;
  std::vector<const Setting*> unread_by_backend_;
  Needs needs_;
  Needs step_needs_;
  std::map<std::string, Step> steps_;
};

}  // namespace pollab
