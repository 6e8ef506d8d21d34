// Takes what the network brings a rank into its inbox, and tells whoever is waiting for it.
#pragma once

#include <map>

#include "pollab/backends/sim/buffer_pool.hpp"
#include "pollab/backends/sim/host.hpp"
#include "pollab/backends/sim/inbox.hpp"
#include "pollab/backends/sim/receive_buffers.hpp"
#include "pollab/backends/sim/skipped_poll.hpp"

namespace pollab::sim {

class alignas(host_line_bytes) Reception {
 public:
  Reception(SimHost& host, TestWatch& tests);

  /// A request has reached this rank, for the first time or as a retry.
  void on_arrival(WorkRequest& request, Picoseconds now);
  void complete(const CompletionQueue::Entry& entry);
  /// The engine has read a completion that held a receive buffer.
  void give_back_buffer_of(Rank sender);

  // For prefetching.
  void list_working_set(LineList& lines) const;
  void prefetch_packets() const;
  void prefetch_for_arrival() const {
    prefetch_line(this);
    prefetch_bytes(&inbox, Inbox::usual_bytes);
    prefetch_bytes(&parked_poll, SkippedPoll::usual_bytes);
  }

 private:
  // The first line holds what each arrival reads, up to the count of free buffers.
  Cluster& cluster_;
  SimHost& host_;
  TestWatch& tests_;
  const Rank rank_;
  bool has_refused_ = false;

 public:
  /// From then on, the rank takes no more packets.
  Picoseconds finished_at = never;
  ReceiveBuffers receive_buffers;
  alignas(host_line_bytes) Inbox inbox;
  /// Here and not on the thread's stack, which an arrival then need not touch.
  alignas(host_line_bytes) SkippedPoll parked_poll;

 private:
  [[gnu::noinline]] void join_refused(WorkRequest& request, Picoseconds now);
  [[gnu::noinline]] void refill_receive_queue();
  inline bool claim_room_for(const WorkRequest& request, Picoseconds now);
  [[gnu::flatten, gnu::noinline]] void accept(WorkRequest& request, Picoseconds now);
  void accept_packet(WorkRequest& request);
  [[gnu::noinline]] void accept_transfer(WorkRequest& request, Picoseconds now);
  [[gnu::noinline]] void accept_atomic(WorkRequest& request, Picoseconds now);
  /// Turns a read or an atomic round.
  void respond(WorkRequest& request, std::uint64_t bytes, Picoseconds departure);
  [[gnu::noinline]] void refuse(WorkRequest& request, Picoseconds now);
  /// Tells the recorder of the critical path what an event of that date comes of.
  void expect(Picoseconds date, const WorkRequest& cause) const;
  [[nodiscard]] bool is_local(Rank peer) const { return cluster_.layout.share_node(rank_, peer); }

  /// By sender: a request that found no receive buffer, and all that came behind it.
  std::map<Rank, ParcelQueue> refused_;
  /// Until when the adapter is updating each word that atomics have lately come for.
  std::map<std::uint64_t, Picoseconds> busy_words_;
  /// For the sends of its own node, which have a queue of their own.
  BufferPool shared_buffers_;
};

}  // namespace pollab::sim
