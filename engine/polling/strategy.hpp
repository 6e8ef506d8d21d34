// The public interface of a polling strategy. A strategy hears what the engine does, and keeps a
// Schedule up to date. It never loops over rings, and never hears an empty pass.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "pollab/engine/config.hpp"
#include "pollab/engine/counters.hpp"
#include "pollab/engine/packet.hpp"
#include "pollab/engine/peer_set.hpp"
#include "pollab/engine/schedule.hpp"

namespace pollab {

/// Why this rank expects a packet from a peer.
enum class Reason : std::uint8_t {
  posted_receive,      ///< Until it is matched or cancelled. The peer may be any_source.
  probe,               ///< During a probe, unless the engine reads its source's ring itself.
  acknowledgement,     ///< A synchronous eager send has not been matched yet.
  rendezvous_send,     ///< From the request to send until the send is complete.
  rendezvous_receive,  ///< From the match until the data is here.
  cancel_reply,
  credits,      ///< Packets are queued for a full ring.
  awaited,      ///< The application is waiting for, or testing, a request with this peer.
  lock_holder,  ///< The peer holds the lock of a window here, and sends requests until it unlocks.
  answer,       ///< The peer has yet to answer a one-sided request.
};

class Reasons {
 public:
  constexpr Reasons() = default;
  constexpr Reasons(std::initializer_list<Reason> reasons) {
    for (const Reason reason : reasons) bits_ |= bit(reason);
  }
  [[nodiscard]] constexpr bool contains(Reason reason) const { return (bits_ & bit(reason)) != 0; }

 private:
  static constexpr unsigned bit(Reason reason) { return 1U << static_cast<unsigned>(reason); }
  unsigned bits_ = 0;
};

enum class Channel : std::uint8_t { ring, send_recv };

/// What a strategy asks of the engine. It is fixed once the strategy has been constructed.
struct StrategyRules {
  /// The reasons for which `on_expect` and `on_settled` are called.
  Reasons hears;
  bool hears_packets = false;  ///< Call `on_packet`.
  bool hears_sends = false;    ///< Call `on_ring_write`; otherwise every write uses `announce`.
  Announce announce = Announce::none;
  /// Set this if some ring may go unpolled. The engine then sends cancels through the completion
  /// queue, tells a peer when its ring is full, and reads a source's ring in a non-blocking probe.
  bool leaves_rings_unpolled = false;
  /// Lets one-sided packets use rings; otherwise they all take the completion queue. Where rings go
  /// unpolled, only those do that the strategy hears of, by `lock_holder` or `answer`.
  bool one_sided_in_rings = false;
};

/// The engine, as its strategy sees it.
class StrategyHost {
 public:
  [[nodiscard]] virtual Rank rank() const = 0;
  [[nodiscard]] virtual Rank size() const = 0;
  [[nodiscard]] virtual const EngineConfig& config() const = 0;
  /// Ranks with the same number share a node. An idle ring has no rank, and so no node.
  [[nodiscard]] virtual Rank node_of(Rank rank) const { return rank; }
  [[nodiscard]] virtual Picoseconds now() = 0;
  /// The peers that have a ring here, idle rings included. The set stays at this address.
  [[nodiscard]] virtual const PeerSet& rings() const = 0;
  /// The rings granted under fast_path = adaptive that share a limit with `peer`: see PeerTally.
  [[nodiscard]] virtual std::size_t rings_beside(Rank /*peer*/) const {
    return rings().size() - config().idle_rings;
  }
  /// The value of one of the strategy's own keys, named without "engine.".
  [[nodiscard]] virtual std::int64_t setting(std::string_view name) const = 0;
  /// Pays for updates of the strategy's tables, one unit for each.
  virtual void charge_bookkeeping(std::size_t units) = 0;
  /// Calls the peer's `on_note` through its completion queue, after everything sent to it so far
  /// has been read. It leaves after the current hook has returned.
  virtual void send_note(Rank peer, std::uint32_t word) = 0;
  /// What this rank has done so far. A reading can cost a system call, so take few.
  [[nodiscard]] virtual Counters counters() = 0;

  // Taking a ring back, under fast_path = adaptive. Its reader asks with a note. The writer gives
  // the ring up and answers with a note, and the reader then closes it.
  /// This rank stops writing to its ring at the peer, until it is offered a new one.
  virtual void give_up_ring(Rank peer) = 0;
  /// The peer's ring here leaves `rings()` once the current hook has returned. Its memory serves
  /// the next peer that is admitted.
  virtual void close_ring(Rank peer) = 0;

 protected:
  ~StrategyHost() = default;
};

/// Counts peers against a limit. Those on the rank's own node are counted apart, so that they
/// cannot take the places of those across the network: MVAPICH2 reaches them outside its capped
/// set.
class PeerTally {
 public:
  explicit PeerTally(const StrategyHost& host) : host_(host) {}

  void add(Rank peer) { ++(is_local(peer) ? local_ : remote_); }
  void remove(Rank peer) { --(is_local(peer) ? local_ : remote_); }
  /// How many have been counted where `peer` would be.
  [[nodiscard]] std::size_t beside(Rank peer) const { return is_local(peer) ? local_ : remote_; }

 private:
  [[nodiscard]] bool is_local(Rank peer) const {
    return host_.node_of(peer) == host_.node_of(host_.rank());
  }

  const StrategyHost& host_;
  std::uint32_t local_ = 0;
  std::uint32_t remote_ = 0;
};

class PollingStrategy {
 public:
  explicit PollingStrategy(StrategyHost& host) : host_(host) {}
  PollingStrategy(const PollingStrategy&) = delete;
  PollingStrategy& operator=(const PollingStrategy&) = delete;
  virtual ~PollingStrategy() = default;

  [[nodiscard]] const StrategyRules& rules() const { return rules_; }
  [[nodiscard]] Schedule& schedule() { return schedule_; }

  /// The two come in pairs and nest. The peer is never this rank, and may have no ring.
  virtual void on_expect(Rank /*peer*/, Reason /*reason*/) {}
  virtual void on_settled(Rank /*peer*/, Reason /*reason*/) {}

  /// A message, or a packet that is ordered with messages, has arrived.
  virtual void on_packet(Rank /*peer*/, PacketKind /*kind*/, Channel /*channel*/) {}
  /// Chooses how the next write to the peer's ring is announced.
  virtual Announce on_ring_write(Rank /*peer*/) { return rules_.announce; }
  virtual void on_note(Rank /*peer*/, std::uint32_t /*word*/) {}

  /// Under fast_path = adaptive: whether a peer without a ring has earned one with its latest
  /// packet.
  virtual bool admits(Rank peer, std::uint32_t packets_received) {
    const EngineConfig& config = host_.config();
    return packets_received >= config.ring_threshold &&
           host_.rings_beside(peer) < config.ring_limit;
  }
  /// The peer has joined `rings()`. Not called for rings that are open from the start.
  virtual void on_ring_opened(Rank /*peer*/) {}
  /// The peer has left `rings()`, and may be admitted again.
  virtual void on_ring_closed(Rank /*peer*/) {}

  /// The schedule's deadline has passed, and has been cleared. A rank with a deadline set is never
  /// taken to hang, so set one only while there is something to do.
  virtual void on_deadline() {}
  virtual void on_finalize() {}

 protected:
  StrategyHost& host_;
  StrategyRules rules_;
  Schedule schedule_;
};

}  // namespace pollab
