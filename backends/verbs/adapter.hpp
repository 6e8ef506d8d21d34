// The transport between nodes: one port of an RDMA device, with its queues and its memory.
#pragma once

#include "pollab/backends/shm/transport.hpp"
#include "pollab/backends/verbs/receive_queue.hpp"
#include "pollab/backends/verbs/rings.hpp"
#include "pollab/backends/verbs/sender.hpp"
#include "pollab/backends/verbs/unmap_monitor.hpp"
#include "pollab/backends/verbs/user_memory.hpp"
#include "pollab/job/buffer_memory.hpp"

namespace pollab::verbs {

struct FabricSetup : launch::FabricSetup {
  VerbsConfig config;
  std::uint64_t needed_bytes = 0;  ///< For the message if lockable memory runs out.
};

class Adapter {
 public:
  /// All ranks construct theirs together.
  Adapter(const FabricSetup& setup, launch::Host& host, shm::Transport& node);

  PostResult post_send(Rank peer, const Packet& packet, bool solicited);
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited);
  PostResult post_write(Rank peer, const Transfer& transfer);
  PostResult post_read(Rank peer, const Transfer& transfer);
  /// Those of neighbours and of this rank go through the device too, which alone makes them atomic.
  /// A job on one node does better without.
  [[nodiscard]] bool has_atomics() const { return peers_ > 0 && connector_.job_has_atomics(); }
  PostResult post_atomic(Rank peer, const AtomicTransfer& transfer);
  void attach_ring(Rank peer, RemoteAddress ring) { sender_.attach_ring(peer, ring); }
  void detach_ring(Rank peer) { sender_.detach_ring(peer); }
  std::optional<RemoteAddress> open_ring(Rank peer);
  void close_ring(Rank peer) { rings_.close(peer); }

  MemoryKey register_memory(ConstBytes memory);
  MemoryKey register_window(Bytes memory);
  void deregister_memory(MemoryKey key) { user_memory_.remove(key); }
  /// The simulated device's keys name addresses and not pages, so they never go stale.
  bool may_cache(ConstBytes memory) {
    return host_.meter() != nullptr || unmap_monitor_.watch(memory);
  }
  std::optional<AddressRange> take_unmapped() {
    const std::optional<AddressRange> read_only = user_memory_.take_read_only();
    return read_only ? read_only : unmap_monitor_.take();
  }

  void arm();
  Footprint footprint();

  // For the poller.
  [[nodiscard]] Rings& rings() { return rings_; }
  [[nodiscard]] ReceiveQueue& receive_queue() { return receive_queue_; }
  [[nodiscard]] Sender& sender() { return sender_; }
  /// On the simulated device, of a packet in a ring.
  void pay_for_checksum(const Packet& packet) const {
    const launch::Meter* meter = host_.meter();
    if (meter != nullptr && config_.ring_framing == RingFraming::checksum) [[unlikely]]
      meter->charge(meter->prices().checksum, framed_bytes(packet.payload.size()));
  }

 private:
  void open_all_rings(const shm::Transport& node);
  void welcome(Rank peer, Greeting& answer) const;
  PostResult after_post(PostResult result);

  launch::Host& host_;
  launch::Vitals& vitals_;
  const EngineConfig& engine_;
  VerbsConfig config_;
  /// A buffer may be meant for a neighbour, so none gets a key unless neighbours could reach it.
  bool registers_memory_;
  std::size_t peers_;  ///< The ranks on other nodes.

  // Each is destroyed before what it uses: threads, then queue pairs, then queues and memory.
  Device device_;
  Owned<ibv_mr> doorbells_;
  Rings rings_;
  UnmapMonitor unmap_monitor_;
  UserMemory user_memory_;
  Owned<ibv_comp_channel> channel_;
  Owned<ibv_cq> send_completions_;
  ReceiveQueue receive_queue_;
  PairFactory pair_factory_;
  SendQueues send_queues_;
  Connector connector_;
  Sender sender_;
  BackgroundThread async_events_;
};

}  // namespace pollab::verbs
