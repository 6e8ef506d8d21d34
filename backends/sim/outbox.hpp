// A rank's send queues, and the step from a post into the network. Both transports use it.
#pragma once

#include <boost/container/small_vector.hpp>

#include "pollab/backends/sim/host.hpp"

namespace pollab::sim {

class alignas(host_line_bytes) Outbox {
 public:
  /// What a packet holds until it is acknowledged, beside one of platform.send_queue_entries.
  enum class Claim : std::uint8_t { nothing, queue_entry, entry_and_buffer };

  Outbox(SimHost& host, Reception& reception, TestWatch& tests);

  /// If there is no room, the rank is owed a `room` completion.
  bool take_room(Rank peer, Claim claim);
  /// The oldest packet to its peer has been accepted there.
  void on_acknowledgement(const WorkRequest& request, Picoseconds accepted_at);

  void list_working_set(LineList& lines) const {
    lines.add(this, usual_bytes);
    lines.add(posted_.data(), std::min(2 * posted_.size(), burst_posts) * sizeof(Posted));
  }
  void prefetch_for_acknowledgement() const { prefetch_bytes(this, usual_bytes); }

  [[nodiscard]] Rank last_peer() const { return last_peer_; }
  /// Addresses the request, and pays for its post.
  void prepare(WorkRequest& request, Rank peer, Picoseconds post_cost);
  void send(WorkRequest& request, Picoseconds departure);

 private:
  struct Posted {
    Picoseconds acknowledged_at = never;  ///< It may lie in the rank's future.
    Rank peer = 0;
    Claim claim = Claim::nothing;
  };
  static constexpr std::size_t usual_posts = 6;
  /// With those that come before the usual ones are known to be over.
  static constexpr std::size_t burst_posts = 14;
  static constexpr std::size_t usual_bytes = 3 * host_line_bytes;

  [[gnu::noinline]] bool take_room_later(Rank peer, Claim claim);
  bool try_take(Rank peer, Claim claim, Picoseconds now);
  [[nodiscard, gnu::noinline]] bool fits(Rank peer, Claim claim) const;
  [[gnu::noinline]] void announce_room(Picoseconds time);

  Cluster& cluster_;
  SimHost& host_;
  Reception& reception_;
  TestWatch& tests_;
  /// With fewer than this many, no limit can have been reached.
  std::uint32_t safe_posts_;
  Rank last_peer_ = any_source;
  bool owes_room_ = false;  ///< A post was refused, and no acknowledgement is known yet.
  std::uint64_t posts_ = 0;
  Picoseconds room_at_{0};
  boost::container::small_vector<Posted, burst_posts> posted_;
};

}  // namespace pollab::sim
