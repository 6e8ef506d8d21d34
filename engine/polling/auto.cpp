// Targeted polling, over rings that peers earn quickly and lose when they fall quiet.
// docs/concepts/strategies.md gives the rule, and the reasons for it.
#include <tsl/robin_map.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/polling/habits.hpp"
#include "pollab/engine/polling/silence.hpp"
#include "pollab/engine/polling/targeting.hpp"

namespace pollab {
namespace {

class AutoPolling final : public TargetingStrategy {
 public:
  explicit AutoPolling(StrategyHost& host)
      : TargetingStrategy(host, everything_owed_with_windows, &active_),
        threshold_(key("auto_threshold")),
        epoch_per_peer_(key("auto_epoch")),
        scan_limit_(key("auto_scan_limit")),
        most_active_(key("auto_limit")),
        rings_are_fixed_(host.config().fast_path == FastPath::always) {
    rules_.leaves_rings_unpolled = true;
    rules_.one_sided_in_rings = true;
    rules_.hears_packets = host.config().fast_path != FastPath::off;
    rules_.hears_sends = rings_are_fixed_;
    schedule_.segments[wildcard_segment].probes_per_pass = static_cast<std::uint32_t>(scan_limit_);
  }

  void on_packet(Rank peer, PacketKind kind, Channel channel) override {
    host_.charge_bookkeeping(1);
    Record& record = records_[peer];
    ++record.sequenced;
    if (kind == PacketKind::note) return;
    if (record.epoch != epoch_ && (rationed_ || record.state != State::dormant)) record.packets = 0;
    record.epoch = epoch_;
    ++record.packets;

    const bool awaited = !expects_anyone() && expects(peer);
    const std::optional<bool> kept_beat = record.habits.hear(++clock_, awaited);
    if (kept_beat && record.state == State::dormant) erratic_.add(!awaited && !*kept_beat);
    if (rings_are_fixed_ && has_earned(peer, record)) activate(peer);

    if (channel == Channel::send_recv) last_sent_packet_ = clock_;
    pace_polls();
    if (rationed_ || active_.size() > scan_limit_)
      wait_watch_.on_packet(expects_anyone() && !lingers_);
    if (!awaited) ++unawaited_packets_;
    if (++packets_ >= epoch_length() || rationed_ != wait_watch_.waits()) end_epoch();
  }

  void on_expect(Rank peer, Reason reason) override {
    ++expectations_;
    if (std::exchange(lingers_, false)) {
      if (peer == any_source) return;
      TargetingStrategy::on_settled(any_source, reason);
    }
    TargetingStrategy::on_expect(peer, reason);
    pace_polls();
  }

  // A server's next call is another wildcard, so the last one stays in the tables until then.
  void on_settled(Rank peer, Reason reason) override {
    lingers_ = --expectations_ == 0 && peer == any_source;
    if (lingers_) return;
    TargetingStrategy::on_settled(peer, reason);
    pace_polls();
  }

  bool admits(Rank peer, std::uint32_t packets_received) override {
    const Record& record = records_[peer];
    // Only a fast-forward reports packets that never arrived.
    if (packets_received > record.sequenced && !rationed_)
      return packets_received >= threshold_ && tally_.beside(peer) < most_active_;
    return has_earned(peer, record) && !awaits_used_ring(peer, record);
  }

  void on_ring_opened(Rank peer) override {
    TargetingStrategy::on_ring_opened(peer);
    if (!is_local(peer) && spare_rings_ > 0) --spare_rings_;
    activate(peer);
  }

  void on_ring_closed(Rank peer) override {
    TargetingStrategy::on_ring_closed(peer);
    if (is_local(peer)) return;
    --returning_rings_;
    ++spare_rings_;
  }

  Announce on_ring_write(Rank peer) override { return silence_.on_ring_write(peer); }

  // Where rings are not fixed, a peer that may no longer be silent has no ring at all.
  void on_note(Rank peer, std::uint32_t word) override {
    const Note note = silence_.on_note(peer, word);
    if (note == Note::announcing) {
      Record& record = records_[peer];
      record.state = State::dormant;
      record.packets = 0;
      tally_.remove(peer);
    }
    if (rings_are_fixed_) return;
    if (note == Note::announce_again) host_.give_up_ring(peer);
    if (note == Note::announcing) host_.close_ring(peer);
  }

 private:
  using Note = SilenceAgreement::Note;
  enum class State : std::uint8_t { dormant, active, retiring };

  struct Record {
    PeerHabits habits;
    std::uint32_t sequenced = 0;  ///< As the engine counts: with notes, and wrapping round.
    /// In that epoch. A dormant peer's add up over epochs, unless rings are rationed.
    std::uint32_t packets = 0;
    std::uint32_t epoch = 0;
    std::uint32_t retirements = 0;
    State state = State::dormant;
  };

  /// The first few peers get as long an epoch as this many would.
  static constexpr std::uint64_t least_peers_per_epoch = 8;
  static constexpr std::uint32_t relaxed_completion_period = 8;
  /// In a row by ring, after which the receive queue counts as idle.
  static constexpr std::uint64_t packets_to_settle = 16;
  /// So few get rings however they send.
  static constexpr std::size_t few_peers = 16;
  /// Times the threshold: about as many packets as it takes to earn a registration back.
  static constexpr std::uint64_t erratic_factor = 64;
  /// Times the threshold: how long a peer waits for a used ring, and how long that must have
  /// served.
  static constexpr std::uint64_t waiting_factor = 4;

  [[nodiscard]] std::uint64_t key(std::string_view name) const {
    return static_cast<std::uint64_t>(host_.setting(name));
  }

  [[nodiscard]] bool is_local(Rank peer) const {
    return host_.node_of(peer) == host_.node_of(host_.rank());
  }

  // A few packets promise more only from peers that keep a beat.
  [[nodiscard]] bool has_earned(Rank peer, const Record& record) const {
    const bool is_doubtful = erratic_.says_yes() && records_.size() > few_peers;
    return record.state == State::dormant &&
           record.packets >= threshold_ * (is_doubtful ? erratic_factor : 1) &&
           tally_.beside(peer) < most_active_;
  }

  /// A registration costs far more than taking over the ring of a neighbour that has fallen quiet
  /// since the newcomer began. Retires those that are overdue.
  bool awaits_used_ring(Rank newcomer, const Record& record) {
    if (spare_rings_ > 0 || is_local(newcomer) || active_.size() > scan_limit_ ||
        record.packets > waiting_factor * threshold_)
      return false;
    host_.charge_bookkeeping(active_.size());
    bool awaits = returning_rings_ > 0;
    for (const Rank peer : active_.listed()) {
      Record& other = records_[peer];
      const bool is_quiet = clock_ - other.habits.last_heard() > record.habits.last_gap() &&
                            clock_ - other.habits.last_heard() > other.habits.last_gap();
      const bool is_old_neighbour =
          !other.habits.is_client() && other.habits.packets() >= waiting_factor * threshold_;
      if (is_local(peer) || !is_old_neighbour || !is_quiet) continue;
      awaits = true;
      if (is_overdue(other)) retire(peer, other);
    }
    return awaits;
  }

  /// One that keeps coming back is given longer each time.
  [[nodiscard]] bool is_overdue(const Record& record) const {
    const std::uint64_t gaps = std::uint64_t{4} << 3 * (std::clamp(record.retirements, 1U, 8U) - 1);
    return (clock_ - record.habits.last_heard()) / gaps >= record.habits.mean_gap(clock_);
  }

  /// While rings are rationed, at most `scan_limit_` peers can reach the threshold in one epoch.
  [[nodiscard]] std::uint64_t epoch_length() const {
    if (rationed_) return threshold_ * scan_limit_;
    return epoch_per_peer_ * std::max<std::uint64_t>(least_peers_per_epoch, active_.size());
  }

  // A server empties each ring at a visit, and seldom polls the completion queue. But packets can
  // wait in rings and not in the receive queue, so that comes first while any use it.
  void pace_polls() {
    const bool favours_rings = expects_anyone() && clock_ - last_sent_packet_ > packets_to_settle;
    schedule_.ring_batch = favours_rings ? host_.config().ring_slots : 1;
    schedule_.completion_period = favours_rings ? relaxed_completion_period : 1;
    if (!favours_rings) schedule_.completion_skips_left = 0;
  }

  void activate(Rank peer) {
    host_.charge_bookkeeping(1);
    records_[peer].state = State::active;
    tally_.add(peer);
    if (rings_are_fixed_) {
      silence_.begin(peer);
    } else {
      active_.insert(peer);  // The offer of a ring tells it.
    }
  }

  void retire(Rank peer, Record& record) {
    if (record.state != State::active) return;
    record.state = State::retiring;
    ++record.retirements;
    if (!is_local(peer)) ++returning_rings_;
    silence_.end(peer);
  }

  void end_epoch() {
    host_.charge_bookkeeping(active_.size() + 1);
    rationed_ = wait_watch_.waits();
    // A server's clients come in bursts, and one that is quiet now may only be waiting its turn.
    const bool serving = 2 * unawaited_packets_ > packets_;
    for (const Rank peer : active_.listed()) {
      Record& record = records_[peer];
      const std::uint64_t packets = record.epoch == epoch_ ? record.packets : 0;
      if (rationed_ ? packets < std::max(threshold_, 1 + (packets_ - 1) / scan_limit_)
                    : !serving && packets == 0 && is_overdue(record))
        retire(peer, record);
    }
    ++epoch_;
    packets_ = unawaited_packets_ = 0;
  }

  std::uint64_t threshold_;
  std::uint64_t epoch_per_peer_;
  std::uint64_t scan_limit_;
  std::uint64_t most_active_;
  /// Under fast_path = always, a dormant peer keeps its ring and announces each write.
  bool rings_are_fixed_;

  tsl::robin_map<Rank, Record> records_;
  PeerSet active_;          ///< With those that are retiring.
  PeerTally tally_{host_};  ///< Of the same peers.
  SilenceAgreement silence_{host_, active_};
  std::size_t returning_rings_ = 0;
  std::size_t spare_rings_ = 0;  ///< Closed, and still registered.

  std::uint64_t expectations_ = 0;
  bool lingers_ = false;

  RecentMajority erratic_{64};  ///< Of the dormant peers' packets.
  WaitWatch wait_watch_{host_, scan_limit_};
  bool rationed_ = false;

  std::uint64_t clock_ = 0;
  std::uint64_t last_sent_packet_ = 0;  ///< When one last came by send/recv.
  std::uint32_t epoch_ = 0;
  std::uint64_t packets_ = 0;
  std::uint64_t unawaited_packets_ = 0;  ///< Under a wildcard, or from a peer that owed nothing.
};

}  // namespace

StrategyInfo auto_polling() {
  return {
      .name = "auto",
      .help =
          "The active peers that owe this rank anything. Under adaptive it grants rings to active "
          "peers and takes them back from quiet ones, in place of ring_threshold and ring_limit.",
      .keys = {{.name = "auto_threshold",
                .initial = 4,
                .minimum = 1,
                .maximum = 1'000'000,
                .help = "Packets that make a peer active, under auto."},
               {.name = "auto_epoch",
                .initial = 8,
                .minimum = 1,
                .maximum = 1'000'000,
                .help = "Packets in an epoch for each active peer, under auto. A peer that is "
                        "quiet for a whole epoch, and for longer than is its habit, is retired."},
               {.name = "auto_scan_limit",
                .initial = 32,
                .minimum = 1,
                .maximum = 1'048'576,
                .help = "Under auto: the rings that a wildcard polls in one pass, and the empty "
                        "probes that a packet may cost before only this many peers stay active."},
               {.name = "auto_limit",
                .initial = 8192,
                .minimum = 0,
                .maximum = 1'048'576,
                .help = "The most active peers on other nodes, under auto, and so the most rings "
                        "that it grants them. The node's own peers have as many again."}},
      .make = make_strategy<AutoPolling>};
}

}  // namespace pollab
