// The rule of the 2007 patch for MVAPICH2 0.9.8, without its coding faults. It misses probes,
// acknowledgements, cancels, the data of a matched receive and one-sided requests, and hangs on
// each.
#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/polling/targeting.hpp"

namespace pollab {
namespace {

class Targeted2007Polling final : public TargetingStrategy {
 public:
  explicit Targeted2007Polling(StrategyHost& host)
      : TargetingStrategy(host, {Reason::posted_receive, Reason::rendezvous_send}) {
    rules_.one_sided_in_rings = true;
  }

  // The patch switches itself off here.
  void on_finalize() override { on_expect(any_source, Reason::posted_receive); }
};

}  // namespace

StrategyInfo targeted_2007_polling() {
  return {.name = "targeted-2007",
          .help =
              "Peers with a posted receive or a rendezvous send; every ring under a wildcard. "
              "Hangs on probes, synchronous sends, cancels and one-sided requests.",
          .safe = false,
          .make = make_strategy<Targeted2007Polling>};
}

}  // namespace pollab
