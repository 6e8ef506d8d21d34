// The targeted set, and a few rings per pass in rotation, as in MPICH's Nemesis. The sweep picks up
// unexpected messages before their receive is posted, at a fixed cost per pass.
#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/polling/targeting.hpp"

namespace pollab {
namespace {

class TargetedSweepPolling final : public TargetingStrategy {
 public:
  explicit TargetedSweepPolling(StrategyHost& host)
      : TargetingStrategy(host, everything_owed_with_windows) {
    // The sweep reaches every ring in the end, but a stalled sender should not wait for that.
    rules_.leaves_rings_unpolled = true;
    rules_.one_sided_in_rings = true;
    schedule_.segments.push_back(
        {.source = Source::rings,
         .members = &host.rings(),
         .probes_per_pass = static_cast<std::uint32_t>(host.setting("sweep_rings"))});
  }

  void on_expect(Rank peer, Reason reason) override {
    TargetingStrategy::on_expect(peer, reason);
    rest_under_wildcards();
  }

  void on_settled(Rank peer, Reason reason) override {
    TargetingStrategy::on_settled(peer, reason);
    rest_under_wildcards();
  }

 private:
  // A wildcard's scan already covers every ring.
  void rest_under_wildcards() {
    schedule_.segments.back().members = expects_anyone() ? nullptr : &host_.rings();
  }
};

}  // namespace

StrategyInfo targeted_sweep_polling() {
  return {
      .name = "targeted-sweep",
      .help = "The targeted set, and a few more rings on each pass, in rotation.",
      .keys = {{.name = "sweep_rings",
                .initial = 2,
                .minimum = 1,
                .maximum = 1'048'576,
                .help = "Rings that each pass adds to the targeted set, under targeted-sweep."}},
      .make = make_strategy<TargetedSweepPolling>};
}

}  // namespace pollab
