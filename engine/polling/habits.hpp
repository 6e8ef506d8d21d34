// What `auto` learns of a rank's traffic. Its clock is the count of packets that have arrived.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "pollab/engine/polling/strategy.hpp"

namespace pollab {

/// How one peer sends.
class PeerHabits {
 public:
  /// Whether the packet kept the beat of the two before it. Nothing if there have not been two.
  std::optional<bool> hear(std::uint64_t now, bool awaited) {
    constexpr std::uint64_t jitter = 4;
    if (packets_ == 0) first_heard_ = last_heard_ = now;
    const std::uint64_t gap = now - last_heard_;
    const auto [shorter, longer] = std::minmax(gap, last_gap_);
    const bool kept_beat = gap <= jitter || longer - shorter <= jitter + shorter / 4;
    last_heard_ = now;
    last_gap_ = gap;
    awaited_ += awaited ? 1 : 0;
    return ++packets_ > 2 ? std::optional{kept_beat} : std::nullopt;
  }

  [[nodiscard]] std::uint64_t packets() const { return packets_; }
  [[nodiscard]] std::uint64_t last_heard() const { return last_heard_; }
  [[nodiscard]] std::uint64_t last_gap() const { return last_gap_; }
  /// A peer that has sent one packet may do so once in all the time so far.
  [[nodiscard]] std::uint64_t mean_gap(std::uint64_t now) const {
    return packets_ > 1 ? 1 + (last_heard_ - first_heard_) / (packets_ - 1) : now;
  }
  /// Whether no receive named it for most of its packets.
  [[nodiscard]] bool is_client() const { return 2 * awaited_ < packets_; }

 private:
  std::uint64_t packets_ = 0;
  std::uint64_t awaited_ = 0;
  std::uint64_t first_heard_ = 0;
  std::uint64_t last_heard_ = 0;
  std::uint64_t last_gap_ = 0;
};

/// Whether most of the latest answers were yes.
class RecentMajority {
 public:
  explicit RecentMajority(std::int32_t memory) : memory_(memory) {}

  void add(bool answer) { lead_ = std::clamp(lead_ + (answer ? 1 : -1), -memory_, memory_); }
  [[nodiscard]] bool says_yes() const { return lead_ > 0; }
  /// Whether it leads by as much as it can.
  [[nodiscard]] bool is_sure_of(bool answer) const {
    return lead_ == (answer ? memory_ : -memory_);
  }

 private:
  std::int32_t memory_;
  std::int32_t lead_ = 0;
};

/// Whether wildcards wait for their packets. A long scan is cheap while most rings hold one, and
/// dear for a rank that waits. It looks at a sample, since reading the counters is slow.
class WaitWatch {
 public:
  WaitWatch(StrategyHost& host, std::uint64_t long_scan) : host_(host), long_scan_(long_scan) {}

  void on_packet(bool under_wildcard) {
    if (++packets_ % period > 1) return;
    const Counters counted = host_.counters();
    if (packets_ % period == 1) {
      // Once scans are short, waiting shows as empty polls of the completion queue.
      const bool waited = waits_ ? counted.completion_polls > polls_ + 1
                                 : counted.empty_ring_probes > empty_probes_ + long_scan_;
      samples_.add(under_wildcard && waited);
      if (samples_.is_sure_of(!waits_)) waits_ = !waits_;
    }
    polls_ = counted.completion_polls;
    empty_probes_ = counted.empty_ring_probes;
  }

  [[nodiscard]] bool waits() const { return waits_; }

 private:
  /// A prime, so that it does not fall in with batches of packets.
  static constexpr std::uint64_t period = 31;

  StrategyHost& host_;
  std::uint64_t long_scan_;
  RecentMajority samples_{4};
  bool waits_ = false;
  std::uint64_t packets_ = 1;
  std::uint64_t polls_ = 0;
  std::uint64_t empty_probes_ = 0;
};

}  // namespace pollab
