// Verbs-shaped operations between the ranks of one node. The shm fabric is this and a Host; the
// verbs fabric embeds one too, and sends it every call about a peer that it `reaches`.
//
// Calls mean what they do in the Fabric concept. Peers are named by their rank in the job.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "pollab/backends/launch/host.hpp"
#include "pollab/engine/config.hpp"
#include "pollab/engine/fabric.hpp"

namespace pollab::shm {

class Transport {
 public:
  /// All ranks of the job construct theirs together, even one that is alone on its node.
  Transport(launch::Bootstrap& bootstrap, const EngineConfig& config, launch::Host& host);

  /// True for the ranks of this node, and for idle rings.
  [[nodiscard]] bool reaches(Rank peer) const;
  /// Whether the kernel lets these processes copy from each other, as transfers need.
  [[nodiscard]] bool single_copy() const;

  PostResult post_send(Rank peer, const Packet& packet, bool solicited);
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited);
  /// Transfers ignore their keys.
  PostResult post_write(Rank peer, const Transfer& transfer);
  PostResult post_read(Rank peer, const Transfer& transfer);
  void attach_ring(Rank peer, RemoteAddress ring);

  std::optional<RemoteAddress> open_ring(Rank peer);
  /// Probes and polls here are not counted: the Host does that.
  [[nodiscard]] bool probe_ring(Rank peer) const;
  [[nodiscard]] Packet ring_front(Rank peer) const;
  void ring_pop(Rank peer);

  /// A byte for every rank of the job and every idle ring, not zero once rung. It starts on a page,
  /// so a device may register it and let other nodes ring too.
  [[nodiscard]] Bytes doorbells();
  /// A prober's `scan`: of doorbells for any peers, or of rings that this transport reaches.
  [[nodiscard]] std::size_t scan(const Segment& segment, std::size_t first,
                                 std::size_t count) const;
  void clear_doorbell(Rank peer);

  bool poll_completions();
  const Completion* completion_front();
  void completion_pop();

  EventTicket arm();
  void raise_event();
  void wait_event(EventTicket ticket, Picoseconds deadline);
  /// Also wakes when `descriptor`, such as a completion channel, can be read. One of the waiting
  /// threads then calls `acknowledge` to empty it, perhaps without the lock, and both wake.
  void wait_event(EventTicket ticket, Picoseconds deadline, int descriptor,
                  const std::function<void()>& acknowledge);

  /// The open rings and the receive queue.
  [[nodiscard]] std::uint64_t buffer_bytes() const;
  [[nodiscard]] std::vector<Rank> occupied_rings() const;
};

}  // namespace pollab::shm
