// A checked scenario, laid out as the runs that it asks for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pollab/experiments/scenario/point_builder.hpp"

namespace pollab {

inline constexpr std::size_t max_runs = 100'000;

/// One value of a swept key.
struct Coordinate {
  std::string text;
  /// Sizes are in bytes, and durations in picoseconds.
  std::optional<double> number;

  /// No other number is written with a unit.
  [[nodiscard]] bool is_duration() const { return number && text.find(' ') != std::string::npos; }
};

/// As in "ranks=64, workload.bytes=8".
[[nodiscard]] std::string describe_coordinates(const std::vector<std::string>& axes,
                                               const std::vector<Coordinate>& coordinates,
                                               std::optional<std::size_t> without_axis = {});

struct Run {
  /// Its place in the whole sweep, which is ordered by cell, variant and repetition.
  std::size_t index = 0;
  /// One combination of the swept keys' values. The first axis varies slowest.
  std::size_t cell = 0;
  std::size_t variant = 0;
  /// From 1.
  std::uint32_t repetition = 1;
};

struct VariantLabel {
  std::string name;
  /// Whether all its points poll with a strategy that is known to hang correct programs.
  bool unsafe = false;
  /// If only some of them do, their cells.
  std::set<std::size_t> unsafe_cells;
  /// By cell: an earlier variant from which it differs there only in keys that have no effect.
  std::map<std::size_t, std::size_t> twins;

  [[nodiscard]] std::string shown() const { return unsafe ? name + " (unsafe)" : name; }
  [[nodiscard]] std::string shown_at(std::size_t cell) const {
    return unsafe_cells.contains(cell) ? name + " (unsafe)" : shown();
  }
  [[nodiscard]] std::optional<std::size_t> twin_at(std::size_t cell) const {
    const auto found = twins.find(cell);
    return found == twins.end() ? std::nullopt : std::optional{found->second};
  }
};

/// A key that was set in vain.
struct IgnoredKey {
  std::string key;
  /// As in "on the backend sim".
  std::string where;

  friend auto operator<=>(const IgnoredKey&, const IgnoredKey&) = default;
};

/// For every key, each value that it has anywhere in the sweep, as a scenario would write it.
using ResolvedSettings = std::map<std::string, std::vector<SettingValue>>;

class EffectSurvey;

class Plan {
 public:
  /// Throws InputError, with file, line and key, unless every point is sound.
  Plan(Scenario scenario, Backend backend);

  [[nodiscard]] Backend backend() const { return backend_; }
  /// With its values in their plain spelling, and its inputs recorded.
  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  /// The swept keys, in the order of the file.
  [[nodiscard]] const std::vector<std::string>& axes() const { return axes_; }
  [[nodiscard]] const std::vector<VariantLabel>& variants() const { return variants_; }
  [[nodiscard]] const ResolvedSettings& settings() const { return settings_; }
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] const std::vector<IgnoredKey>& ignored_keys() const { return ignored_keys_; }

  [[nodiscard]] std::vector<Coordinate> coordinates(std::size_t cell) const;
  /// The point borrows this plan's strategies.
  [[nodiscard]] Point point(const Run& run) const;

  /// Adds the file, the line and the point to an InputError from `check` that begins with a key.
  void check_points(const std::function<void(const Point&)>& check) const;

 private:
  void find_axes();
  void add_runs(std::size_t cell, std::size_t variant, EffectSurvey& survey);
  void label_unsafe_variants();
  void resolve_settings();
  [[nodiscard]] Bindings bind_cell(std::size_t cell) const;
  /// Nothing if a rule leaves the point out.
  [[nodiscard]] std::optional<Bindings> bind(std::size_t cell, std::size_t variant) const;
  [[noreturn]] void refuse_point(const Run& run, const std::string& cause) const;

  Scenario scenario_;
  Backend backend_;
  std::unique_ptr<PointBuilder> builder_;
  std::size_t cells_ = 1;
  std::vector<std::string> axes_;
  std::vector<VariantLabel> variants_;
  ResolvedSettings settings_;
  std::vector<Run> runs_;
  std::vector<IgnoredKey> ignored_keys_;
};

}  // namespace pollab
