#include "pollab/backends/device/adapter/ledger.hpp"

#include <algorithm>

namespace pollab::device {

void Ledger::enter(const RequestBody& request, PacketCounts& counts) {
  if (const auto* posting = std::get_if<Posting>(&request)) return enter_posting(*posting, counts);
  if (const auto* settings = std::get_if<PairSettings>(&request)) return enter_pair(*settings);
  if (const auto* region = std::get_if<Region>(&request)) return enter_region(*region, counts);
}

void Ledger::enter_posting(const Posting& posting, PacketCounts& counts) const {
  counts.payload_bytes += posting.access.range.bytes;
  if (posting.is_send()) {
    ++(is_datagram_[posting.pair.index] ? counts.datagrams : counts.sends);
  } else if (posting.access.is_write()) {
    ++counts.writes;
  } else {
    ++(posting.access.is_atomic() ? counts.atomics : counts.reads);
  }
}

void Ledger::enter_pair(const PairSettings& settings) {
  if (!settings.exists) --pairs_;
  if (settings.id.index < is_datagram_.size()) return;
  is_datagram_.push_back(settings.is_datagram);
  most_pairs_ = std::max(most_pairs_, ++pairs_);
}

void Ledger::enter_region(const Region& region, PacketCounts& counts) {
  if (!region.exists) {
    registered_bytes_ -= region.bytes;
    return;
  }
  ++counts.registrations;
  registered_bytes_ += region.bytes;
  most_registered_bytes_ = std::max(most_registered_bytes_, registered_bytes_);
}

// An adapter cannot tell a ring from a user's buffer, so registered memory has no part of its own.
Footprint Ledger::footprint(std::uint64_t bytes_per_pair) const {
  const std::uint64_t pair_bytes = most_pairs_ * bytes_per_pair;
  return {.pinned_bytes = pair_bytes + most_registered_bytes_,
          .queue_pairs = most_pairs_,
          .queue_pair_bytes = pair_bytes};
}

}  // namespace pollab::device
