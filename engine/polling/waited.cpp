// The first idea of 2007: poll only the peers of the requests being waited on. It deadlocks as soon
// as one of those peers is itself waiting for an answer to a receive that this rank merely posted.
#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/polling/targeting.hpp"

namespace pollab {
namespace {

class WaitedPolling final : public TargetingStrategy {
 public:
  explicit WaitedPolling(StrategyHost& host)
      : TargetingStrategy(host, {Reason::awaited, Reason::probe}) {
    rules_.one_sided_in_rings = true;
  }
};

}  // namespace

StrategyInfo waited_polling() {
  return {.name = "waited",
          .help =
              "Only the peers of the requests being waited on. Deadlocks when the waits come in an "
              "awkward order, and on one-sided requests.",
          .safe = false,
          .make = make_strategy<WaitedPolling>};
}

}  // namespace pollab
