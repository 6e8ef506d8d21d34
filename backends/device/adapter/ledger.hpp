// Counts what a rank asks of its adapter, as it asks.
#pragma once

#include <vector>

#include "pollab/backends/device/adapter/traffic.hpp"
#include "pollab/backends/device/channel/records.hpp"

namespace pollab::device {

class Ledger {
 public:
  void enter(const RequestBody& request, PacketCounts& counts);
  [[nodiscard]] std::uint64_t pairs() const { return pairs_; }
  /// The most that the rank has held.
  [[nodiscard]] Footprint footprint(std::uint64_t bytes_per_pair) const;

 private:
  void enter_posting(const Posting& posting, PacketCounts& counts) const;
  void enter_pair(const PairSettings& settings);
  void enter_region(const Region& region, PacketCounts& counts);

  std::vector<bool> is_datagram_;  ///< For each pair that there has been.
  std::uint64_t pairs_ = 0;
  std::uint64_t most_pairs_ = 0;
  std::uint64_t registered_bytes_ = 0;
  std::uint64_t most_registered_bytes_ = 0;
};

}  // namespace pollab::device
