// A polling strategy as a plug-in: poll the rings of nearby ranks, and let all others announce
// their writes with a completion. docs/extending/own-strategy.md walks through it.
#include <algorithm>
#include <cstdlib>

#include "pollab/engine/polling/catalog.hpp"

namespace {

using namespace pollab;

class Neighbours final : public PollingStrategy {
 public:
  explicit Neighbours(StrategyHost& host) : PollingStrategy(host), reach_(host.setting("reach")) {
    rules_.hears_sends = true;
    schedule_.segments = {{.source = Source::rings, .members = &polled_},
                          {.source = Source::completions}};
    // Under fast_path = always, the rings are there from the start.
    for (Rank peer = 0; peer < host.size(); ++peer) {
      if (is_near(peer) && host.rings().contains(peer)) polled_.insert(peer);
    }
  }

  void on_ring_opened(Rank peer) override {
    host_.charge_bookkeeping(1);
    if (is_near(peer)) polled_.insert(peer);
  }

  // Both ends work out the same distance, so the sender knows whether it is being polled.
  Announce on_ring_write(Rank peer) override {
    return is_near(peer) ? Announce::none : Announce::completion;
  }

 private:
  [[nodiscard]] bool is_near(Rank peer) const {
    const Rank apart = std::abs(peer - host_.rank());
    return std::min(apart, host_.size() - apart) <= reach_;
  }

  std::int64_t reach_;
  PeerSet polled_;
};

}  // namespace

extern "C" void pollab_add_strategies(StrategyCatalog& catalog) {
  catalog.add({.name = "neighbours",
               .help = "The rings of nearby ranks; the others announce their writes.",
               .keys = {{.name = "reach",
                         .initial = 2,
                         .minimum = 0,
                         .maximum = 4096,
                         .help = "How many ranks to either side are polled, under neighbours."}},
               .make = make_strategy<Neighbours>});
}
