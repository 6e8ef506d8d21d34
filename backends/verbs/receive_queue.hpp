// Where packets arrive: the shared receive queue, or on a device that has none, a queue for each
// peer.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <vector>

#include "pollab/backends/verbs/queue_pairs.hpp"
#include "pollab/backends/verbs/receive_buffers.hpp"
#include "pollab/engine/config.hpp"

namespace pollab::verbs {

class ReceiveQueue {
 public:
  /// `peers` is the number of ranks on other nodes. `report_failed_send` throws if a send has
  /// failed.
  ReceiveQueue(const Device& device, const EngineConfig& config, std::uint32_t entry_limit,
               std::size_t peers, ibv_comp_channel* channel,
               std::function<void()> report_failed_send);

  /// Its `fill` is for one thread at a time, which need not be the one that polls.
  [[nodiscard]] ReceiveSide for_pairs();
  [[nodiscard]] ibv_cq* completions() const { return completions_.get(); }
  [[nodiscard]] std::uint64_t pinned_bytes() const { return pinned_bytes_; }
  /// What each connection adds to that.
  [[nodiscard]] std::uint64_t bytes_per_peer() const { return entries_per_peer_ * buffer_bytes_; }

  /// Fetches a batch, once the last is used up.
  bool poll();
  [[nodiscard]] const Completion* front();
  void pop();

  /// For the thread that hears IBV_EVENT_SRQ_LIMIT_REACHED.
  void note_ran_dry() { ran_dry_.store(true, std::memory_order_relaxed); }

 private:
  PinnedMemory pin_buffers(std::uint32_t count);
  void grow();
  void watch_for_running_dry();

  const Device& device_;
  std::size_t buffer_bytes_;
  std::function<void()> report_failed_send_;
  std::uint32_t most_shared_entries_;
  std::uint32_t entries_per_peer_ = 0;
  std::atomic<std::uint64_t> pinned_bytes_ = 0;
  /// The shared queue's, or each queue pair's.
  std::deque<ReceiveBuffers> buffers_;
  Owned<ibv_cq> completions_;
  Owned<ibv_srq> shared_queue_;

  std::vector<ibv_wc> batch_;
  std::size_t next_ = 0;
  std::size_t fetched_ = 0;
  Completion front_;
  std::atomic<bool> ran_dry_ = false;
};

}  // namespace pollab::verbs
