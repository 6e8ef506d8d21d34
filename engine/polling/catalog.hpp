// The strategies that `engine.polling` can name.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "pollab/engine/polling/strategy.hpp"
#include "pollab/engine_interface_hash.hpp"

namespace pollab {

/// An integer setting of a strategy's own, which users set and sweep as "engine.NAME".
struct StrategyKey {
  std::string name;
  std::int64_t initial = 0;
  std::int64_t minimum = 0;
  std::int64_t maximum = 0;
  std::string help;

  [[nodiscard]] std::int64_t value_in(const EngineConfig& config) const {
    const auto set = config.strategy_values.find(name);
    return set == config.strategy_values.end() ? initial : set->second;
  }
};

struct StrategyInfo {
  std::string name;
  std::string help;
  /// False if it is known to hang on correct programs. It is then labelled wherever it is listed.
  bool safe = true;
  std::vector<StrategyKey> keys;
  std::function<std::unique_ptr<PollingStrategy>(StrategyHost&)> make;
};

/// A value for StrategyInfo::make.
template <class Strategy>
std::unique_ptr<PollingStrategy> make_strategy(StrategyHost& host) {
  return std::make_unique<Strategy>(host);
}

class StrategyCatalog {
 public:
  /// Throws InputError if the name is taken.
  void add(StrategyInfo strategy);
  /// Throws InputError, with the nearest name, if there is no such strategy.
  [[nodiscard]] const StrategyInfo& at(std::string_view name) const;
  [[nodiscard]] const std::vector<StrategyInfo>& all() const { return strategies_; }

 private:
  std::vector<StrategyInfo> strategies_;
};

/// Throws InputError, naming the strategy, if no fabric could run its schedule.
void check_schedule(const Schedule& schedule, const std::string& strategy);

/// Differs between builds that cannot share a strategy: by their headers, or by a standard library
/// that lays its containers out in another way.
inline constexpr std::uint64_t interface_stamp =
    interface_hash + sizeof(StrategyInfo) + sizeof(EngineConfig) + sizeof(PollingStrategy);

}  // namespace pollab

/// The function that a plug-in library defines, to add its strategies.
extern "C" [[gnu::visibility("default")]] void pollab_add_strategies(
    pollab::StrategyCatalog& catalog);

/// A plug-in gets this by including the header, and is loaded only if the answer is pollab's own.
/// It is a function because the loader would merge the inline variables of different libraries.
extern "C" [[gnu::used, gnu::visibility("default")]] inline std::uint64_t pollab_interface_stamp() {
  return pollab::interface_stamp;
}
