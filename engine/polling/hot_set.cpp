// A hot set: the receiver polls the peers that have been active of late, and all others announce
// their writes with a completion.
#include <tsl/robin_map.h>

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/polling/silence.hpp"

namespace pollab {
namespace {

class HotSetPolling final : public PollingStrategy {
 public:
  explicit HotSetPolling(StrategyHost& host)
      : PollingStrategy(host),
        limit_(static_cast<std::size_t>(host.setting("hot_limit"))),
        threshold_(host.setting("hot_threshold")),
        window_(host.setting("hot_window")) {
    rules_.hears_packets = rules_.hears_sends = host.config().fast_path != FastPath::off;
    rules_.one_sided_in_rings = true;
    schedule_.segments = {{.source = Source::rings, .members = &polled_},
                          {.source = Source::completions}};
  }

  void on_packet(Rank peer, PacketKind /*kind*/, Channel channel) override {
    if (channel != Channel::ring) return;
    host_.charge_bookkeeping(1);
    if (++recent_packets_[peer] >= threshold_ && !polled_.contains(peer) &&
        tally_.beside(peer) < limit_) {
      promote(peer);
    }
    if (++packets_in_window_ == window_) end_window();
  }

  Announce on_ring_write(Rank peer) override { return silence_.on_ring_write(peer); }
  void on_note(Rank peer, std::uint32_t word) override { silence_.on_note(peer, word); }

 private:
  void promote(Rank peer) {
    host_.charge_bookkeeping(2);
    hot_.insert(peer);
    tally_.add(peer);
    silence_.begin(peer);
  }

  // Only a peer that was quiet for a whole window leaves. Evicting the least recent one for each
  // newcomer would cost three notes a message once more peers are active than the set holds.
  void end_window() {
    host_.charge_bookkeeping(hot_.size() + 1);
    for (std::size_t index = hot_.size(); index-- > 0;) {
      const Rank peer = hot_[index];
      if (recent_packets_.contains(peer)) continue;
      hot_.erase(peer);
      tally_.remove(peer);
      silence_.end(peer);
    }
    recent_packets_.clear();
    packets_in_window_ = 0;
  }

  std::size_t limit_;
  std::int64_t threshold_;
  std::int64_t window_;

  PeerSet hot_;
  PeerTally tally_{host_};  ///< Of the hot peers.
  PeerSet polled_;  ///< The hot peers, and those that have yet to confirm that they have left.
  SilenceAgreement silence_{host_, polled_};
  tsl::robin_map<Rank, std::uint32_t> recent_packets_;
  std::int64_t packets_in_window_ = 0;
};

}  // namespace

StrategyInfo hot_set_polling() {
  return {.name = "hot-set",
          .help = "The recently active peers; the others announce their writes with a completion.",
          .keys = {{.name = "hot_limit",
                    .initial = 32,
                    .minimum = 1,
                    .maximum = 1'048'576,
                    .help = "The most peers on other nodes in the set, under hot-set. The node's "
                            "own peers have as many places again."},
                   {.name = "hot_threshold",
                    .initial = 4,
                    .minimum = 1,
                    .maximum = 1'000'000,
                    .help = "Ring packets within one window that make a peer hot, under hot-set."},
                   {.name = "hot_window",
                    .initial = 256,
                    .minimum = 1,
                    .maximum = 1'000'000,
                    .help = "Ring packets, from all peers, that make a window. Under hot-set, a "
                            "peer that is quiet for a whole window leaves the set."}},
          .make = make_strategy<HotSetPolling>};
}

}  // namespace pollab
