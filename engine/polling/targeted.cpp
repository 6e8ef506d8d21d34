// Targeted polling, made safe: poll every peer that owes anything, and let the engine route what
// nobody expects through the completion queue. docs/concepts/polling.md gives the rules and why
// they suffice.
#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/polling/targeting.hpp"

namespace pollab {
namespace {

class TargetedPolling final : public TargetingStrategy {
 public:
  explicit TargetedPolling(StrategyHost& host)
      : TargetingStrategy(host, everything_owed_with_windows) {
    rules_.leaves_rings_unpolled = true;
    rules_.one_sided_in_rings = true;
  }
};

}  // namespace

StrategyInfo targeted_polling() {
  return {.name = "targeted",
          .help = "The peers that owe this rank anything; every ring under a wildcard.",
          .make = make_strategy<TargetedPolling>};
}

}  // namespace pollab
