// Write with immediate: data goes to the ring, and a completion names the sender. A pass costs the
// same at any job size, and each packet pays for a completion and a receive queue entry.
#include "pollab/engine/polling/catalog.hpp"

namespace pollab {
namespace {

class WriteImmediatePolling final : public PollingStrategy {
 public:
  explicit WriteImmediatePolling(StrategyHost& host) : PollingStrategy(host) {
    rules_.announce = Announce::completion;
    rules_.one_sided_in_rings = true;
    schedule_.segments = {{.source = Source::completions}};
  }
};

}  // namespace

StrategyInfo write_imm_polling() {
  return {.name = "write-imm",
          .help = "Only the completion queue, where every ring write names its sender.",
          .make = make_strategy<WriteImmediatePolling>};
}

}  // namespace pollab
