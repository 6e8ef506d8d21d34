// One rank's share of its adapter: a copy of its queue pairs, receives and keys.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "pollab/backends/device/adapter/adapters.hpp"
#include "pollab/backends/device/channel/fifo.hpp"
#include "pollab/backends/device/channel/records.hpp"
#include "pollab/simmodels/cluster/parcel.hpp"

namespace pollab::device {

struct Pair {
  [[nodiscard]] bool can_receive() const {
    return settings.exists && !has_failed &&
           (settings.state == IBV_QPS_RTR || settings.state == IBV_QPS_RTS);
  }
  [[nodiscard]] bool can_send() const { return can_receive() && settings.state == IBV_QPS_RTS; }

  PairSettings settings;
  /// The adapter knows before the rank does.
  bool has_failed = false;

  // As a requester.
  std::uint32_t sent = 0;
  std::uint64_t last_accepted_serial = 0;
  /// A message that is being retried, and all that came behind it.
  sim::ParcelQueue held;

  // As a responder.
  std::uint32_t accepted = 0;
  Picoseconds last_landing{0};
};

class PostedReceives {
 public:
  void add(const Receives& receives);
  /// Describes the oldest, and removes it.
  std::optional<Receives> take();

  /// The rank must see them taken in the same order.
  Picoseconds last_landing{0};

 private:
  Fifo<Receives> runs_;
};

class Port {
 public:
  Port(Rank rank, Hosts& hosts) : rank_(rank), hosts_(hosts), channel_(hosts.channel(rank)) {}

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] Channel& channel() const { return channel_; }
  [[nodiscard]] std::uint16_t lid() const { return channel_.adapter.lid; }
  [[nodiscard]] bool is_down(Picoseconds time) const {
    return down_from <= time && time < down_until;
  }
  [[nodiscard]] PairAddress address_of(const Pair& pair) const;

  /// Makes it if need be.
  Pair& pair_at(std::uint32_t index);
  /// Both are null if there is no such pair now.
  [[nodiscard]] Pair* find(PairId id);
  [[nodiscard]] Pair* find(PairAddress address);
  [[nodiscard]] const std::deque<Pair>& pairs() const { return pairs_; }

  PostedReceives& receives(std::uint32_t queue);
  void update(const Region& region);
  [[nodiscard]] bool permits(const RemoteAccess& access, std::uint32_t domain) const;

  void land(Picoseconds due, const LandingBody& body, ConstBytes data = {});
  /// Tells the rank which of the pair's requests have been accepted, before it flushes the rest.
  void land_last_outcome(const Pair& pair, Picoseconds due);

  bool is_closed = false;
  Picoseconds down_from{0};
  Picoseconds down_until{0};
  Picoseconds last_departure{0};
  PacketCounts counts;

 private:
  Rank rank_;
  Hosts& hosts_;
  Channel& channel_;
  std::deque<Pair> pairs_;
  std::deque<PostedReceives> receives_;
  std::vector<Region> regions_;
};

}  // namespace pollab::device
