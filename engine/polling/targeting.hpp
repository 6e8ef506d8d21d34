// The base of strategies that poll the peers from which something is expected. They differ in the
// reasons that they count.
#pragma once

#include <vector>

#include "pollab/engine/polling/strategy.hpp"

namespace pollab {

/// Every reason for which a peer can owe this rank a packet that it may put in a ring.
inline constexpr Reasons everything_owed{Reason::posted_receive,     Reason::probe,
                                         Reason::acknowledgement,    Reason::rendezvous_send,
                                         Reason::rendezvous_receive, Reason::credits};

/// The same, for a strategy that sets StrategyRules::one_sided_in_rings.
inline constexpr Reasons everything_owed_with_windows{
    Reason::posted_receive,     Reason::probe,   Reason::acknowledgement, Reason::rendezvous_send,
    Reason::rendezvous_receive, Reason::credits, Reason::lock_holder,     Reason::answer};

class TargetingStrategy : public PollingStrategy {
 public:
  /// The schedule's segments. A subclass may add more after these.
  enum SegmentIndex : std::uint8_t { targeted_segment, wildcard_segment, completion_segment };

  /// A wildcard polls `anyone`, which must outlive the strategy, or else every ring.
  TargetingStrategy(StrategyHost& host, Reasons counted, const PeerSet* anyone = nullptr);

  void on_expect(Rank peer, Reason reason) override;
  void on_settled(Rank peer, Reason reason) override;
  void on_ring_opened(Rank peer) override;
  void on_ring_closed(Rank peer) override { targeted_.erase(peer); }

 protected:
  [[nodiscard]] bool expects_anyone() const { return wildcards_ > 0; }
  [[nodiscard]] bool expects(Rank peer);

 private:
  struct Debtor {
    Rank peer;
    std::uint32_t expectations;
  };

  std::vector<Debtor>::iterator place_of(Rank peer);
  void choose_segments();

  std::vector<Debtor> debtors_;  ///< In rank order, with or without a ring.
  PeerSet targeted_;             ///< The debtors that have a ring.
  const PeerSet* anyone_;
  std::uint32_t wildcards_ = 0;
};

}  // namespace pollab
