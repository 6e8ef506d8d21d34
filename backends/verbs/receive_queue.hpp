// The shared receive queue, its buffers and its completions.
#pragma once

#include <atomic>
#include <vector>

#include "pollab/backends/verbs/device.hpp"
#include "pollab/engine/config.hpp"

namespace pollab::verbs {

class ReceiveQueue {
 public:
  ReceiveQueue(const Device& device, const EngineConfig& config, ibv_comp_channel* channel);

  [[nodiscard]] ibv_srq* queue() const { return queue_.get(); }
  [[nodiscard]] ibv_cq* completions() const { return completions_.get(); }
  [[nodiscard]] std::uint64_t pinned_bytes() const { return buffers_.size(); }

  /// Fetches a batch, once the last is used up.
  bool poll();
  [[nodiscard]] const Completion* front();
  void pop();

  /// For the thread that hears IBV_EVENT_SRQ_LIMIT_REACHED.
  void note_ran_dry() { ran_dry_.store(true, std::memory_order_relaxed); }

 private:
  void give_back(std::uint64_t buffer);
  void refill();
  void watch_for_running_dry();

  std::uint32_t entries_;
  std::size_t buffer_bytes_;
  PinnedMemory buffers_;
  Owned<ibv_cq> completions_;
  Owned<ibv_srq> queue_;

  std::vector<ibv_wc> batch_;
  std::size_t next_ = 0;
  std::size_t fetched_ = 0;
  Completion front_;

  // Buffers go back to the device several at a time.
  std::vector<ibv_recv_wr> refill_requests_;
  std::vector<ibv_sge> refill_pieces_;
  std::size_t held_back_ = 0;
  std::atomic<bool> ran_dry_ = false;
};

}  // namespace pollab::verbs
