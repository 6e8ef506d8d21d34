// The shared receive queue, its buffers and its completions.
#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "pollab/backends/verbs/device.hpp"
#include "pollab/engine/config.hpp"

namespace pollab::verbs {

class ReceiveQueue {
 public:
  ReceiveQueue(const Device& device, const EngineConfig& config, std::uint32_t entry_limit,
               ibv_comp_channel* channel);

  [[nodiscard]] ibv_srq* queue() const { return queue_.get(); }
  [[nodiscard]] ibv_cq* completions() const { return completions_.get(); }
  [[nodiscard]] std::uint64_t pinned_bytes() const;

  /// Fetches a batch, once the last is used up.
  bool poll();
  [[nodiscard]] const Completion* front();
  void pop();

  /// For the thread that hears IBV_EVENT_SRQ_LIMIT_REACHED.
  void note_ran_dry() { ran_dry_.store(true, std::memory_order_relaxed); }

 private:
  void add_buffers(std::uint32_t count);
  void give_back(std::uint64_t buffer);
  void refill();
  void watch_for_running_dry();

  const Device& device_;
  std::uint32_t most_entries_;
  std::size_t buffer_bytes_;
  std::deque<PinnedMemory> blocks_;
  std::vector<ibv_sge> buffers_;  ///< By a request's identity.
  Owned<ibv_cq> completions_;
  Owned<ibv_srq> queue_;

  std::vector<ibv_wc> batch_;
  std::size_t next_ = 0;
  std::size_t fetched_ = 0;
  Completion front_;

  // Buffers go back to the device several at a time.
  std::vector<ibv_recv_wr> refill_requests_;
  std::size_t held_back_ = 0;
  std::atomic<bool> ran_dry_ = false;
};

}  // namespace pollab::verbs
