// A rank's send buffers, and the step from a post into the network. Both transports use it.
#pragma once

#include "pollab/backends/sim/buffer_pool.hpp"
#include "pollab/backends/sim/host.hpp"

namespace pollab::sim {

class Outbox {
 public:
  Outbox(SimHost& host, Reception& reception, TestWatch& tests);

  /// If there is none, the rank is owed a `room` completion.
  bool take_buffer();
  /// A packet has been accepted at the other end.
  void on_acknowledgement(Picoseconds now);

  /// Addresses the request, and pays for its post.
  void prepare(WorkRequest& request, Rank peer, Picoseconds post_cost);
  void send(WorkRequest& request, Picoseconds departure);

 private:
  void announce_room(Picoseconds time);

  Cluster& cluster_;
  BufferPool buffers_;
  bool owes_room_ = false;  ///< A post was refused, and no buffer's return is known yet.
  std::uint64_t posts_ = 0;
  Picoseconds room_at_{0};
  SimHost& host_;
  Reception& reception_;
  TestWatch& tests_;
};

}  // namespace pollab::sim
