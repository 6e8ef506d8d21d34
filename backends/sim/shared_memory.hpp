// The simulated transport between the ranks of a node.
#pragma once

#include "pollab/backends/sim/transport.hpp"
#include "pollab/engine/peer_set.hpp"

namespace pollab::sim {

class SimSharedMemory : public SimTransport<SimSharedMemory> {
 public:
  SimSharedMemory(const RankSetup& setup, SimHost& host)
      : SimTransport(setup, host), reception_(setup.reception) {}

  [[nodiscard]] bool reaches(Rank peer) const {
    return host_.cluster.layout.share_node(host_.rank(), peer);
  }
  std::optional<RemoteAddress> open_ring(Rank peer);
  /// A ring keeps its place in shared memory.
  void close_ring(Rank /*peer*/) {}
  [[nodiscard]] Footprint footprint() const;

  static std::uint64_t wire_bytes(Verb /*verb*/, std::size_t payload_bytes) {
    return sizeof(PacketHeader) + payload_bytes;
  }
  static Outbox::Claim claim_of(std::uint64_t /*wire_bytes*/) { return Outbox::Claim::nothing; }
  void post_packet(WorkRequest& request, Rank peer);
  void post_doorbell(WorkRequest& request, Rank peer);
  PostResult post_transfer(Verb verb, Rank peer, const Transfer& transfer);

  // What the reader pays.
  [[gnu::noinline]] void pay_for_fetching(const WorkRequest& request);
  /// For a packet's first line, which has waited so long for a reader that was computing.
  void pay_for_waiting_line(Rank peer, Picoseconds waited);
  void pay_for_clearing_doorbell(Rank peer);

 private:
  [[nodiscard]] const Costs::NodePath& path_to(Rank peer) const {
    return host_.cluster.costs.node_path(host_.cluster.layout.distance(host_.rank(), peer));
  }

  Reception& reception_;
  PeerSet rings_;
};

}  // namespace pollab::sim
