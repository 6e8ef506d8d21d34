// Doorbells: after each ring write, a second write marks the sender in a packed array. The receiver
// scans bytes, 64 to a cache line, and the sender pays for two posts.
#include "pollab/engine/polling/catalog.hpp"

namespace pollab {
namespace {

class DoorbellPolling final : public PollingStrategy {
 public:
  explicit DoorbellPolling(StrategyHost& host) : PollingStrategy(host) {
    rules_.announce = Announce::doorbell;
    rules_.one_sided_in_rings = true;
    schedule_.segments = {{.source = Source::doorbells, .members = &host.rings()},
                          {.source = Source::completions}};
  }
};

}  // namespace

StrategyInfo doorbell_polling() {
  return {.name = "doorbell",
          .help = "A packed array of bytes, which each sender marks with a second write.",
          .make = make_strategy<DoorbellPolling>};
}

}  // namespace pollab
