// One program, with the settings and the fabric that it runs under.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "pollab/backends/scripted/conditions.hpp"
#include "pollab/engine/config.hpp"
#include "pollab/tools/check/coverage.hpp"
#include "pollab/tools/check/failure.hpp"
#include "pollab/tools/check/program.hpp"

namespace pollab::check {

/// Values as a user would write them, by dotted key.
using WrittenSettings = std::map<std::string, std::string>;

struct Trial {
  /// What the user chose, with defaults for the rest.
  EngineConfig base;
  /// What the check chose on top of that.
  WrittenSettings drawn;
  scripted::Conditions conditions;
  Program program;

  [[nodiscard]] EngineConfig config() const;
};

/// Runs the program under all the checkers. What a passing run exercised is added to `coverage`.
[[nodiscard]] std::optional<Failure> run_trial(const Trial& trial, Coverage* coverage = nullptr);

}  // namespace pollab::check
