#include "pollab/engine/polling/targeting.hpp"

#include <algorithm>

namespace pollab {

TargetingStrategy::TargetingStrategy(StrategyHost& host, Reasons counted, const PeerSet* anyone)
    : PollingStrategy(host), anyone_(anyone != nullptr ? anyone : &host.rings()) {
  // With no rings there is nothing to target, and nothing to pay for.
  if (host.config().fast_path != FastPath::off) rules_.hears = counted;
  // The wildcard's scan has a cursor of its own. A shared one would be dragged back by hits in
  // the targeted set, and a loop of wildcard probes might never reach some ring.
  schedule_.segments = {{.source = Source::rings, .members = &targeted_},
                        {.source = Source::rings},
                        {.source = Source::completions}};
}

void TargetingStrategy::on_expect(Rank peer, Reason /*reason*/) {
  host_.charge_bookkeeping(1);
  if (peer == any_source) {
    if (wildcards_++ == 0) choose_segments();
    return;
  }
  const auto debtor = place_of(peer);
  if (debtor != debtors_.end() && debtor->peer == peer) {
    ++debtor->expectations;
    return;
  }
  debtors_.insert(debtor, {peer, 1});
  if (host_.rings().contains(peer)) targeted_.insert(peer);
}

void TargetingStrategy::on_settled(Rank peer, Reason /*reason*/) {
  host_.charge_bookkeeping(1);
  if (peer == any_source) {
    if (--wildcards_ == 0) choose_segments();
    return;
  }
  const auto debtor = place_of(peer);
  if (--debtor->expectations > 0) return;
  debtors_.erase(debtor);
  targeted_.erase(peer);
}

void TargetingStrategy::on_ring_opened(Rank peer) {
  host_.charge_bookkeeping(1);
  if (expects(peer)) targeted_.insert(peer);
}

bool TargetingStrategy::expects(Rank peer) {
  const auto debtor = place_of(peer);
  return debtor != debtors_.end() && debtor->peer == peer;
}

std::vector<TargetingStrategy::Debtor>::iterator TargetingStrategy::place_of(Rank peer) {
  return std::lower_bound(debtors_.begin(), debtors_.end(), peer,
                          [](const Debtor& debtor, Rank wanted) { return debtor.peer < wanted; });
}

void TargetingStrategy::choose_segments() {
  schedule_.segments[targeted_segment].members = expects_anyone() ? nullptr : &targeted_;
  schedule_.segments[wildcard_segment].members = expects_anyone() ? anyone_ : nullptr;
}

}  // namespace pollab
