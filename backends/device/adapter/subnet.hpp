// Every rank's port, and the addresses by which they find each other.
#pragma once

#include <deque>
#include <optional>

#include "pollab/backends/device/adapter/port.hpp"

namespace pollab::device {

class Subnet {
 public:
  /// Tells each rank, in its channel, what adapter it has. Throws InputError if there are more
  /// adapters than LIDs.
  Subnet(const AdapterSpec& kind, const sim::NodeLayout& layout, Hosts& hosts, Rank ranks);

  [[nodiscard]] Port& port(Rank rank) { return ports_[static_cast<std::size_t>(rank)]; }
  [[nodiscard]] const Port& port(Rank rank) const { return ports_[static_cast<std::size_t>(rank)]; }
  /// The rank that has, or may come to have, a queue pair at that address.
  [[nodiscard]] std::optional<Rank> owner_of(PairAddress address) const;
  /// Takes that adapter's port down, unless it is already, and tells its ranks.
  void take_down(std::uint16_t lid, Picoseconds from, Picoseconds duration);

 private:
  [[nodiscard]] std::size_t seat_of(std::uint16_t lid, std::uint32_t slot) const {
    return std::size_t{lid} * numbering_.slots + slot;
  }

  PairNumbering numbering_;
  std::deque<Port> ports_;
  std::vector<std::optional<Rank>> seats_;
};

}  // namespace pollab::device
