// Turns a scenario's assignments into points, key by key.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/scenario/point.hpp"
#include "pollab/experiments/scenario/scenario.hpp"

namespace pollab {

/// An assignment, and the one of its values that a point takes.
struct Binding {
  const Assignment* assignment = nullptr;
  std::size_t position = 0;

  [[nodiscard]] const SettingValue& value() const { return assignment->values[position]; }
};

/// Later ones win.
using Bindings = std::vector<Binding>;

/// Null if the key is left at its default.
[[nodiscard]] const Binding* find_binding(const Bindings& bindings, std::string_view key);

/// Declaring the keys costs more than setting them, so one point is filled again and again.
class PointBuilder {
 public:
  /// Checks every key and value, and rewrites each value in its one plain spelling. Records in the
  /// scenario the profiles and platform files that it names. Throws InputError.
  explicit PointBuilder(Scenario& scenario);
  PointBuilder(const PointBuilder&) = delete;
  PointBuilder& operator=(const PointBuilder&) = delete;

  /// Defaults, then the profile, then the bindings. Valid until the next call.
  const Point& build(const Bindings& bindings);

  /// What the trace or the matrix says the job's size is. Zero if there is none.
  [[nodiscard]] Rank ranks_of_workload_file(const Bindings& bindings) const;

  /// They read the point that was built last.
  [[nodiscard]] const SettingList& settings() const { return settings_; }
  [[nodiscard]] const StrategyCatalog& strategies() const { return *strategies_; }

 private:
  void check_assignment(Assignment& assignment, Scenario& scenario);
  [[nodiscard]] const Setting& setting_for(const Assignment& assignment) const;

  std::shared_ptr<const StrategyCatalog> strategies_;
  Point defaults_;
  Point point_;
  SettingList settings_;
  std::map<std::string, Hardware> hardware_by_profile_;
  WorkloadFiles workload_files_;
};

/// A parsed value as a scenario would write it: a duration needs its unit.
[[nodiscard]] SettingValue written_form(const Setting& setting, const SettingValue& parsed);

/// Nothing for a flag, a choice or text.
[[nodiscard]] std::optional<double> number_of(const SettingValue& parsed);

}  // namespace pollab
