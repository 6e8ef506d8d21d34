// Times the machine that this runs on, through the real engine.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pollab/tools/calibrate/readings.hpp"

namespace pollab::calibration {

struct MeasuringPlan {
  /// One that has a path to calibrate.
  Backend backend;
  BackendSettings backend_settings;
  /// The job in which every rank polls at once.
  Rank ranks = 2;
  /// Everything is timed once a round, so that a passing disturbance spoils no figure.
  int rounds = 25;
  /// A few small polling sets, few messages and no cold caches, for an emulated device.
  bool quick = false;
  /// Asked before each round. It must allow the first, and give every launched copy one answer.
  std::function<bool(int round)> may_begin;
};

struct Survey {
  Readings readings;
  /// For the user, if the rounds differed widely.
  std::optional<std::string> disturbance;
};

/// Throws RunError if a run fails.
[[nodiscard]] Survey measure_machine(const MeasuringPlan& plan);

}  // namespace pollab::calibration
