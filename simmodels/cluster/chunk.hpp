// A piece of a parcel that crosses links as a whole. It holds all that a hop needs, so that the
// parcel itself can stay out of the host's caches until it arrives.
#pragma once

#include "pollab/simmodels/cluster/parcel.hpp"

namespace pollab::sim {

/// Nothing takes less of a link or an adapter, so that chunks leave each in a strict order.
inline constexpr Picoseconds shortest_turn{1};

/// A place in the order of events.
struct Moment {
  Picoseconds time{};
  std::uint64_t order = 0;

  friend bool operator<(const Moment& left, const Moment& right) {
    return left.time != right.time ? left.time < right.time : left.order < right.order;
  }
};

struct Chunk {
  [[nodiscard]] bool is_across() const { return hop == hops; }

  Moment due;          ///< When its first byte reaches `link`, or has reached the last one.
  Picoseconds tail{};  ///< When its last byte gets to where its first byte is next due.
  /// Only a parcel's last chunk has it. The others only take up links and adapters.
  Parcel* parcel = nullptr;
  std::uint32_t bytes = 0;
  Rank from = 0;
  Rank to = 0;
  Node source = 0;
  Node target = 0;
  LinkId link = 0;
  std::uint16_t hop = 0;
  std::uint16_t hops = 0;
};

}  // namespace pollab::sim
