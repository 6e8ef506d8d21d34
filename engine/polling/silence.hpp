// The agreement on who may write to a ring without announcing it, for strategies whose polled set
// changes.
//
// No write is ever both unannounced and unpolled. The reader polls a peer from before it sends
// `be_silent` until `announcing` comes back, and that note follows the peer's last silent write.
#pragma once

#include "pollab/engine/polling/strategy.hpp"

namespace pollab {

class SilenceAgreement {
 public:
  enum class Note : std::uint8_t { be_silent, announce_again, announcing };

  /// Keeps `polled`, which the strategy puts in its schedule, up to date.
  SilenceAgreement(StrategyHost& host, PeerSet& polled) : host_(host), polled_(polled) {}

  // At the reader.

  void begin(Rank peer) {
    polled_.insert(peer);
    send(peer, Note::be_silent);
  }

  /// The peer stays in `polled` until it has answered.
  void end(Rank peer) { send(peer, Note::announce_again); }

  // The strategy passes these two hooks on.

  [[nodiscard]] Announce on_ring_write(Rank peer) {
    host_.charge_bookkeeping(1);
    return polled_by_.contains(peer) ? Announce::none : Announce::completion;
  }

  Note on_note(Rank peer, std::uint32_t word) {
    host_.charge_bookkeeping(1);
    const auto note = static_cast<Note>(word);
    if (note == Note::be_silent) {
      polled_by_.insert(peer);
    } else if (note == Note::announce_again) {
      polled_by_.erase(peer);
      send(peer, Note::announcing);
    } else {
      polled_.erase(peer);
    }
    return note;
  }

 private:
  void send(Rank peer, Note note) { host_.send_note(peer, static_cast<std::uint32_t>(note)); }

  StrategyHost& host_;
  PeerSet& polled_;
  PeerSet polled_by_;
};

}  // namespace pollab
