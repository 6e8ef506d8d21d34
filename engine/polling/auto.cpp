// Targeted polling, over rings that peers earn quickly and lose when they fall quiet.
// docs/concepts/strategies.md gives the rule, and the reasons for it.
#include <tsl/robin_map.h>

#include <utility>

#include "pollab/engine/polling/catalog.hpp"
#include "pollab/engine/polling/silence.hpp"
#include "pollab/engine/polling/targeting.hpp"

namespace pollab {
namespace {

class AutoPolling final : public TargetingStrategy {
 public:
  explicit AutoPolling(StrategyHost& host)
      : TargetingStrategy(host, everything_owed, &active_),
        threshold_(key("auto_threshold")),
        epoch_per_peer_(key("auto_epoch")),
        scan_limit_(key("auto_scan_limit")),
        most_active_(key("auto_limit")),
        rings_are_fixed_(host.config().fast_path == FastPath::always) {
    rules_.leaves_rings_unpolled = true;
    rules_.hears_packets = host.config().fast_path != FastPath::off;
    rules_.hears_sends = rings_are_fixed_;
    schedule_.segments[wildcard_segment].probes_per_pass = static_cast<std::uint32_t>(scan_limit_);
  }

  void on_packet(Rank peer, PacketKind kind, Channel channel) override {
    if (kind == PacketKind::note) return;
    host_.charge_bookkeeping(1);
    Record& record = records_[peer];
    if (record.epoch != epoch_ && (rationed_ || record.state != State::dormant)) record.packets = 0;
    record.epoch = epoch_;
    ++record.packets;
    if (rings_are_fixed_ && has_earned(peer, record)) activate(peer);

    pace_completions(channel == Channel::ring && expects_anyone());
    if (expects_anyone() || !expects(peer)) ++unawaited_packets_;
    if (++packets_ >= epoch_length()) end_epoch();
  }

  void on_expect(Rank peer, Reason reason) override {
    TargetingStrategy::on_expect(peer, reason);
    if (!expects_anyone()) pace_completions(false);
  }

  bool admits(Rank peer, std::uint32_t /*packets_received*/) override {
    return has_earned(peer, records_[peer]);
  }

  void on_ring_opened(Rank peer) override {
    TargetingStrategy::on_ring_opened(peer);
    activate(peer);
  }

  Announce on_ring_write(Rank peer) override { return silence_.on_ring_write(peer); }

  // Where rings are not fixed, a peer that may no longer be silent has no ring at all.
  void on_note(Rank peer, std::uint32_t word) override {
    const Note note = silence_.on_note(peer, word);
    if (note == Note::announcing) {
      records_.erase(peer);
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
    /// In that epoch. A dormant peer's add up over epochs, unless rings are rationed.
    std::uint32_t packets = 0;
    std::uint32_t epoch = 0;
    State state = State::dormant;
  };

  /// The first few peers get as long an epoch as this many would.
  static constexpr std::uint64_t least_peers_per_epoch = 8;
  static constexpr std::uint32_t relaxed_completion_period = 8;

  [[nodiscard]] std::uint64_t key(std::string_view name) const {
    return static_cast<std::uint64_t>(host_.setting(name));
  }

  [[nodiscard]] bool has_earned(Rank peer, const Record& record) const {
    return record.state == State::dormant && record.packets >= threshold_ &&
           tally_.beside(peer) < most_active_;
  }

  /// While rings are rationed, at most `scan_limit_` peers can reach the threshold in one epoch.
  [[nodiscard]] std::uint64_t epoch_length() const {
    if (rationed_) return threshold_ * scan_limit_;
    return epoch_per_peer_ * std::max<std::uint64_t>(least_peers_per_epoch, active_.size());
  }

  // With a backlog in the rings, each packet takes a pass, and most of a pass is its empty poll of
  // the completion queue.
  void pace_completions(bool rings_serve_wildcards) {
    schedule_.completion_period = rings_serve_wildcards ? relaxed_completion_period : 1;
    if (!rings_serve_wildcards) schedule_.completion_skips_left = 0;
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

  void end_epoch() {
    host_.charge_bookkeeping(active_.size() + 1);
    unreviewed_packets_ += packets_;
    const bool serving = 2 * unawaited_packets_ > packets_;
    rationed_ = (rationed_ || active_.size() > scan_limit_) && waits_for_packets() && serving;
    // A server's clients come in bursts, and one that is quiet now may only be waiting its turn.
    if (rationed_ || !serving) retire_below(1 + (rationed_ ? (packets_ - 1) / scan_limit_ : 0));
    ++epoch_;
    packets_ = unawaited_packets_ = 0;
  }

  void retire_below(std::uint64_t needed) {
    for (const Rank peer : active_.listed()) {
      Record& record = records_[peer];
      const bool stays = record.epoch == epoch_ && record.packets >= needed;
      if (stays || record.state != State::active) continue;
      record.state = State::retiring;
      silence_.end(peer);
    }
  }

  /// Since the last call. A long scan is cheap while most rings hold a packet, and dear for a rank
  /// that waits. Once scans are short, waiting shows as more polls of the completion queue than
  /// packets.
  bool waits_for_packets() {
    const Counters now = host_.counters();
    const std::uint64_t packets = std::exchange(unreviewed_packets_, 0);
    const std::uint64_t empty_probes =
        now.empty_ring_probes - std::exchange(reviewed_empty_probes_, now.empty_ring_probes);
    const std::uint64_t polls =
        now.completion_polls - std::exchange(reviewed_polls_, now.completion_polls);

    return rationed_ ? 2 * polls > 3 * packets : empty_probes > scan_limit_ * packets;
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
  bool rationed_ = false;

  std::uint32_t epoch_ = 0;
  std::uint64_t packets_ = 0;
  std::uint64_t unawaited_packets_ = 0;  ///< Under a wildcard, or from a peer that owed nothing.
  std::uint64_t unreviewed_packets_ = 0;
  std::uint64_t reviewed_empty_probes_ = 0;
  std::uint64_t reviewed_polls_ = 0;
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
                        "quiet for a whole epoch is retired."},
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
