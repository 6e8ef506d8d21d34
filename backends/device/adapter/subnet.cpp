#include "pollab/backends/device/adapter/subnet.hpp"

#include <fmt/format.h>

#include "pollab/engine/errors.hpp"

namespace pollab::device {

Subnet::Subnet(const AdapterSpec& kind, const sim::NodeLayout& layout, Hosts& hosts, Rank ranks)
    : numbering_{static_cast<std::uint32_t>(layout.ranks_on(0))} {
  constexpr sim::Node unicast_lids = 0xbfff;
  if (layout.adapters() > unicast_lids) {
    throw InputError(fmt::format("an InfiniBand subnet holds at most {} adapters, not {}",
                                 unicast_lids, layout.adapters()));
  }
  seats_.resize(seat_of(static_cast<std::uint16_t>(layout.adapters() + 1), 0));
  for (Rank rank = 0; rank < ranks; ++rank) {
    AdapterSpec& spec = ports_.emplace_back(rank, hosts).channel().adapter;
    spec = kind;
    spec.lid = static_cast<std::uint16_t>(layout.adapter_of(rank) + 1);
    spec.numbering = numbering_;
    spec.slot = static_cast<std::uint32_t>(layout.slot_of(rank));
    seats_[seat_of(spec.lid, spec.slot)] = rank;
  }
}

std::optional<Rank> Subnet::owner_of(PairAddress address) const {
  const std::size_t seat = seat_of(address.lid, numbering_.slot_of(address.number));
  return seat < seats_.size() ? seats_[seat] : std::nullopt;
}

void Subnet::take_down(std::uint16_t lid, Picoseconds from, Picoseconds duration) {
  for (std::uint32_t slot = 0; slot < numbering_.slots; ++slot) {
    const std::optional<Rank> rank = seats_[seat_of(lid, slot)];
    if (!rank || port(*rank).is_down(from)) continue;
    Port& share = port(*rank);
    share.down_from = from;
    share.down_until = duration == never ? never : from + duration;
    share.land(from, PortChange{.is_up = false});
    if (duration != never) share.land(share.down_until, PortChange{.is_up = true});
  }
}

}  // namespace pollab::device
