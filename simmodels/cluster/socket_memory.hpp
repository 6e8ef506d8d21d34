// The memory bandwidth that the cores of each socket share, for copies and reductions.
#pragma once

#include <vector>

#include "pollab/simmodels/cluster/node_layout.hpp"
#include "pollab/simmodels/cluster/thread.hpp"

namespace pollab::sim {

class SocketMemory {
 public:
  SocketMemory(Kernel& kernel, const NodeLayout& layout, const Hardware& hardware);

  /// The thread works through the bytes at its own rate, or slower if its socket is busy.
  void stream(Thread& thread, Activity activity, std::uint64_t bytes, Rate own_rate) {
    if (bytes < least_shared_bytes || free_at_.empty())
      return thread.spend(activity, own_rate.time_for(bytes));
    stream_in_turns(thread, activity, bytes, own_rate);
  }

 private:
  /// A shorter copy waits for its lines' latency, and not for bandwidth.
  static constexpr std::uint64_t least_shared_bytes = 1024;

  void stream_in_turns(Thread& thread, Activity activity, std::uint64_t bytes, Rate own_rate);

  Kernel& kernel_;
  const NodeLayout& layout_;
  Rate rate_;
  std::vector<Picoseconds> free_at_;  ///< By socket. Empty if nobody can be in another's way.
};

}  // namespace pollab::sim
