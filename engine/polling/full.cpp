// Full polling: every ring, then the completion queue. It keeps no tables, and a pass grows with
// the number of rings.
#include "pollab/engine/polling/catalog.hpp"

namespace pollab {
namespace {

class FullPolling final : public PollingStrategy {
 public:
  explicit FullPolling(StrategyHost& host) : PollingStrategy(host) {
    rules_.one_sided_in_rings = true;
    schedule_.segments = {{.source = Source::rings, .members = &host.rings()},
                          {.source = Source::completions}};
  }
};

}  // namespace

StrategyInfo full_polling() {
  return {.name = "full", .help = "Every ring, on every pass.", .make = make_strategy<FullPolling>};
}

}  // namespace pollab
