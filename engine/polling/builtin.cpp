#include "pollab/engine/polling/catalog.hpp"

namespace pollab {

// Each is defined in the file of its strategy.
StrategyInfo full_polling();
StrategyInfo targeted_polling();
StrategyInfo targeted_sweep_polling();
StrategyInfo doorbell_polling();
StrategyInfo write_imm_polling();
StrategyInfo hot_set_polling();
StrategyInfo auto_polling();
StrategyInfo waited_polling();
StrategyInfo targeted_2007_polling();

const StrategyCatalog& builtin_strategies() {
  static const StrategyCatalog catalog = [] {
    StrategyCatalog strategies;
    strategies.add(full_polling());
    strategies.add(targeted_polling());
    strategies.add(targeted_sweep_polling());
    strategies.add(doorbell_polling());
    strategies.add(write_imm_polling());
    strategies.add(hot_set_polling());
    strategies.add(auto_polling());
    strategies.add(waited_polling());
    strategies.add(targeted_2007_polling());
    return strategies;
  }();
  return catalog;
}

}  // namespace pollab
