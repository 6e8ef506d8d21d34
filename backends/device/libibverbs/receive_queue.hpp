// Posted receives: one queue pair's, or those that several share.
#pragma once

#include "pollab/backends/device/channel/fifo.hpp"
#include "pollab/backends/device/libibverbs/memory.hpp"

namespace pollab::device::ibverbs {

class ReceiveQueue {
 public:
  struct Receive {
    [[nodiscard]] Pieces pieces() const { return several.empty() ? Pieces{&only, 1} : several; }

    std::uint64_t id = 0;
    ibv_sge only{};  ///< Most have one piece, and need no allocation.
    std::vector<ibv_sge> several;
  };

  ReceiveQueue(std::uint32_t domain, std::uint32_t capacity, std::uint32_t most_pieces);
  ReceiveQueue(const ReceiveQueue&) = delete;
  ReceiveQueue& operator=(const ReceiveQueue&) = delete;
  ~ReceiveQueue();

  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] std::uint32_t domain() const { return domain_; }
  [[nodiscard]] std::size_t size() const { return receives_.size(); }

  /// As `ibv_post_recv`.
  int post(ibv_recv_wr* first, ibv_recv_wr** refused);
  Receive take() { return receives_.pop(); }
  /// The adapter gave the oldest to a queue pair that is no more, so it is posted again.
  void renew_oldest(Picoseconds time);

 private:
  [[nodiscard]] int objection_to(const ibv_recv_wr& request) const;
  void add(Receive receive, Picoseconds time);

  std::uint32_t number_;
  std::uint32_t domain_;
  std::uint32_t capacity_;
  std::uint32_t most_pieces_;
  Fifo<Receive> receives_;
};

struct SharedQueue : ibv_srq {
  static SharedQueue& of(ibv_srq* queue) { return *static_cast<SharedQueue*>(queue); }

  /// Raises the limit event if it is armed and due.
  void check_limit(Picoseconds time);

  ibv_srq_attr attributes;
  ReceiveQueue receives;
  std::size_t users = 0;
};

/// For `ibv_context_ops`.
int post_shared_receives(ibv_srq* queue, ibv_recv_wr* first, ibv_recv_wr** refused);

}  // namespace pollab::device::ibverbs
