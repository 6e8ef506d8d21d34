// The Fabric of a cluster: shared memory within a node, and the RDMA device between nodes.
#pragma once

#include "pollab/backends/shm/transport.hpp"
#include "pollab/backends/verbs/receive_queue.hpp"
#include "pollab/backends/verbs/rings.hpp"
#include "pollab/backends/verbs/sender.hpp"
#include "pollab/backends/verbs/unmap_monitor.hpp"
#include "pollab/backends/verbs/user_memory.hpp"
#include "pollab/launch/host.hpp"

namespace pollab::verbs {

class VerbsFabric : public launch::Host {
 public:
  /// All ranks construct theirs together. `needed_bytes` is for the message if memory runs out.
  VerbsFabric(launch::Bootstrap& bootstrap, const EngineConfig& engine, VerbsConfig config,
              std::uint64_t needed_bytes);

  PostResult post_send(Rank peer, const Packet& packet, bool solicited);
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited);
  PostResult post_write(Rank peer, const Transfer& transfer);
  PostResult post_read(Rank peer, const Transfer& transfer);
  void attach_ring(Rank peer, RemoteAddress ring);
  void detach_ring(Rank peer);

  std::optional<RemoteAddress> open_ring(Rank peer);
  void close_ring(Rank peer);
  PollResult poll(Schedule& schedule, const PollLimit& limit);
  bool probe_ring(Rank peer) { return count_ring_probe(ring_has_packet(peer)); }
  Packet ring_front(Rank peer);
  void ring_pop(Rank peer);
  void clear_doorbell(Rank peer) { node_.clear_doorbell(peer); }
  bool poll_completions() { return count_completion_poll(fetch_completions()); }
  const Completion* completion_front();
  void completion_pop();

  MemoryKey register_memory(ConstBytes memory);
  void deregister_memory(MemoryKey key) { user_memory_.remove(key); }
  bool may_cache(ConstBytes memory) { return unmap_monitor_.watch(memory); }
  std::optional<AddressRange> take_unmapped() { return unmap_monitor_.take(); }

  EventTicket arm();
  void wait_event(EventTicket ticket, Picoseconds deadline);
  void raise_event() { node_.raise_event(); }

  Footprint footprint();
  std::vector<Rank> occupied_rings();

 private:
  /// The three that make up the engine's one completion queue.
  enum class Queue : std::uint8_t { receives, sends, node };
  struct Prober;

  void open_all_rings();
  void welcome(Rank peer, Greeting& answer) const;
  bool ring_has_packet(Rank peer) {
    return rings_.is_open(peer) ? rings_.probe(peer) : node_.probe_ring(peer);
  }
  std::size_t scan_rings(const Segment& segment, std::size_t first, std::size_t count);
  bool fetch_completions();
  bool fetch_from(Queue queue);
  PostResult after_post(PostResult result);

  const EngineConfig& engine_;
  VerbsConfig config_;
  bool has_neighbours_;
  Queue fetched_from_ = Queue::receives;

  // Each is destroyed before what it uses: threads, then queue pairs, then queues and memory.
  Device device_;
  shm::Transport node_;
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

static_assert(Fabric<VerbsFabric>);

}  // namespace pollab::verbs
