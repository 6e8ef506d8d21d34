// Takes what the network brings a rank into its inbox, and tells whoever is waiting for it.
#pragma once

#include <map>
#include <optional>

#include "pollab/backends/sim/buffer_pool.hpp"
#include "pollab/backends/sim/host.hpp"
#include "pollab/backends/sim/inbox.hpp"
#include "pollab/backends/sim/skipped_poll.hpp"

namespace pollab::sim {

class Reception {
 public:
  Reception(SimHost& host, TestWatch& tests);

  /// A request has reached this rank, for the first time or as a retry.
  void on_arrival(WorkRequest& request, Picoseconds now);
  void complete(const CompletionQueue::Entry& entry);
  void give_back_receive_buffer(Picoseconds date) { receive_buffers_.give_back(date); }

  /// From then on, the rank takes no more packets.
  Picoseconds finished_at = never;
  Inbox inbox;
  /// Here and not on the thread's stack, which an arrival then need not touch.
  std::optional<SkippedPoll> parked_poll;
  const WorkRequest* latest_arrival = nullptr;  ///< Only to prefetch.

 private:
  bool claim_room_for(const WorkRequest& request, Picoseconds now);
  void accept(WorkRequest& request, Picoseconds now);
  void accept_packet(WorkRequest& request);
  void accept_transfer(WorkRequest& request, Picoseconds now);
  void refuse(WorkRequest& request, Picoseconds now);

  Cluster& cluster_;
  SimHost& host_;
  TestWatch& tests_;
  BufferPool receive_buffers_;
  /// By sender: a request that found no receive buffer, and all that came behind it.
  std::map<Rank, ParcelQueue> refused_;
};

}  // namespace pollab::sim
