// What more memory buys, among the settings that a search ran.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pollab/experiments/tune/tuning.hpp"

namespace pollab::tune {

struct TradePoint {
  const Trial* trial = nullptr;
  /// A letter along the frontier. The defaults have '@', and the variants digits.
  char mark = '.';
  /// "best", "defaults", a variant's name, or empty.
  std::string role;
  double mib = 0;
  double value = 0;
};

/// It borrows the trials.
struct Trade {
  Measure measure;
  std::optional<double> limit_mib;
  /// By rising memory: the best, and each that beats all before it by more than the tolerance.
  std::vector<TradePoint> frontier;
  /// The defaults and the variants.
  std::vector<TradePoint> given;
  std::vector<TradePoint> others;
};

[[nodiscard]] Trade trade_of(const Goal& goal, const Tuning& tuning);

/// Both are empty if nothing ran.
[[nodiscard]] std::string plot_trade(const Trade& trade);
[[nodiscard]] std::string draw_trade_svg(const Trade& trade);

}  // namespace pollab::tune
