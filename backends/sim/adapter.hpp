// The simulated transport to other nodes: a rank's queue pairs and registered memory.
#pragma once

#include <map>

#include "pollab/backends/sim/connections.hpp"
#include "pollab/backends/sim/transport.hpp"

namespace pollab::sim {

class SimSharedMemory;

class SimAdapter : public SimTransport<SimAdapter> {
 public:
  SimAdapter(const RankSetup& setup, SimHost& host, const SimSharedMemory& local);

  std::optional<RemoteAddress> open_ring(Rank peer);
  void close_ring(Rank /*peer*/) { ++spare_rings_; }
  [[nodiscard]] Footprint footprint() const;

  MemoryKey register_memory(ConstBytes memory) { return add_key(memory, false); }
  MemoryKey register_window(Bytes memory) { return add_key(memory, true); }
  void deregister_memory(MemoryKey key);
  [[nodiscard]] bool is_registered(ConstBytes memory) const;
  /// A simulated key names addresses and not pages, so freeing memory cannot make it stale.
  static bool may_cache(ConstBytes /*memory*/) { return true; }
  static std::optional<AddressRange> take_unmapped() { return std::nullopt; }

  static std::uint64_t wire_bytes(Verb verb, std::size_t payload_bytes);
  [[nodiscard]] Outbox::Claim claim_of(std::uint64_t wire_bytes) const {
    return wire_bytes > inline_bytes_ ? Outbox::Claim::entry_and_buffer
                                      : Outbox::Claim::queue_entry;
  }
  void post_packet(WorkRequest& request, Rank peer);
  void post_doorbell(WorkRequest& request, Rank peer) { post(request, peer, Picoseconds{0}); }
  PostResult post_transfer(Verb verb, Rank peer, const Transfer& transfer);
  /// A job on one node has no adapter, and the kernel's copy between processes has no atomics.
  [[nodiscard]] bool has_atomics() const { return host_.cluster.layout.nodes() > 1; }
  PostResult post_atomic(Rank peer, const AtomicTransfer& transfer);
  /// The peer has connected. Of a one-sided access, this rank reads nothing that would tell it.
  [[gnu::noinline]] void note_connection(Rank peer) { connections_.connect(peer); }
  /// The rank reads a packet from another node.
  void pay_for_reading(const WorkRequest& request);

  /// Only transfers, which need registered memory, look up their connection each time.
  void list_working_set(LineList& lines) const {
    if (registered_bytes_ > 0) connections_.list_working_set(lines);
  }

 private:
  [[gnu::noinline]] void connect_for(WorkRequest& request, Rank peer);
  void pay_for_checksum(const WorkRequest& request);
  void post(WorkRequest& request, Rank peer, Picoseconds adapter_delay);
  MemoryKey add_key(ConstBytes memory, bool is_window);
  void pay_for_registering(std::size_t bytes);

  Picoseconds last_departure_{0};
  std::uint32_t inline_bytes_;
  /// Paid on the way to an adapter that is attached to another socket.
  Picoseconds detour_;
  const Reception& reception_;
  Connections connections_;
  /// Rings are registered one by one, and reused once closed.
  std::uint32_t registered_rings_ = 0;
  std::uint32_t spare_rings_ = 0;
  std::map<MemoryKey, AddressRange> registered_;
  std::uint64_t registered_bytes_ = 0;
  std::uint64_t most_registered_bytes_ = 0;
};

}  // namespace pollab::sim
