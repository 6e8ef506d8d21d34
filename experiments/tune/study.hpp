// A scenario, taken apart into what a search varies and what it leaves alone.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/scenario/plan.hpp"
#include "pollab/experiments/tune/search.hpp"

namespace pollab::tune {

class Study {
 public:
  /// It varies the keys of `named`, whose values may be left out, and those of the engine or the
  /// environment that the scenario sweeps. With none of either it varies `default_keys`, but for
  /// those that --set gave. Other swept keys make the points that one choice of settings has to
  /// suit. Throws InputError.
  Study(Scenario scenario, Backend backend, Assignments named);
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;
  ~Study();

  [[nodiscard]] Backend backend() const { return backend_; }
  /// The scenario with no change, and without its variants.
  [[nodiscard]] const Plan& defaults() const { return *defaults_; }
  /// The same with them.
  [[nodiscard]] const Plan& whole() const { return *whole_; }
  [[nodiscard]] const Space& space() const { return space_; }
  /// The variants, if there are several. A lone one is part of the defaults.
  [[nodiscard]] std::vector<std::string> rivals() const;
  /// What became of the keys that the user set or named.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  [[nodiscard]] Scenario scenario_with(const Changes& changes) const;
  [[nodiscard]] Scenario scenario_of_rival(const std::string& name) const;
  /// Throws InputError unless every point is sound, and the backend would run it.
  [[nodiscard]] Plan plan_of(Scenario scenario) const;

  /// What a rank is sure to pin at some point of the plan. Zero if nothing is sure.
  [[nodiscard]] std::uint64_t least_pinned_bytes(const Plan& plan) const;
  /// Whether pollab's engine runs the ranks, and not the user's own library.
  [[nodiscard]] bool runs_engine() const;

 private:
  /// One point, whose keys can be set and asked whether they count.
  struct Probe;

  void add_dimension(const Assignment& named, bool is_default);
  void drop_idle_dimensions(const Assignments& named);
  void suggest_rivals();
  [[nodiscard]] Changes changes_at(const Position& position) const;

  Backend backend_;
  Scenario with_variants_;
  Scenario base_;
  std::optional<Plan> defaults_;
  std::optional<Plan> whole_;
  std::vector<std::unique_ptr<Probe>> probes_;
  Space space_;
  /// Keys that were named with one value.
  Changes fixed_;
  std::vector<std::string> notes_;
};

}  // namespace pollab::tune
