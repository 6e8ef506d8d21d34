// The buffers of one receive queue: the shared one, or a queue pair's own.
#pragma once

#include <deque>
#include <vector>

#include "pollab/backends/verbs/device.hpp"

namespace pollab::verbs {

class ReceiveBuffers {
 public:
  /// A request's identity is the address of one of these.
  struct Buffer {
    ibv_sge memory;
    ReceiveBuffers* owner;
  };

  /// They go to `shared_queue`, or if that is null to `pair`, and `batch` at a time.
  ReceiveBuffers(ibv_srq* shared_queue, ibv_qp* pair, std::uint32_t batch)
      : shared_queue_(shared_queue), pair_(pair), requests_(batch) {}
  ReceiveBuffers(const ReceiveBuffers&) = delete;
  ReceiveBuffers& operator=(const ReceiveBuffers&) = delete;

  [[nodiscard]] static Buffer& buffer_of(const ibv_wc& entry) {
    return *reinterpret_cast<Buffer*>(entry.wr_id);
  }
  [[nodiscard]] std::uint32_t count() const { return static_cast<std::uint32_t>(buffers_.size()); }

  /// Cuts `block` into buffers, and posts them all.
  void add(PinnedMemory block, std::size_t buffer_bytes) {
    const PinnedMemory& kept = blocks_.emplace_back(std::move(block));
    for (std::size_t offset = 0; offset < kept.size(); offset += buffer_bytes)
      give_back(buffers_.emplace_back(Buffer{kept.piece(offset, buffer_bytes), this}));
    if (held_back_ > 0) post();
  }

  /// Says whether that has filled a batch, which the device then has again.
  bool give_back(Buffer& buffer) {
    ibv_recv_wr& request = requests_[held_back_];
    request = {.wr_id = reinterpret_cast<std::uintptr_t>(&buffer),
               .next = &request + 1,
               .sg_list = &buffer.memory,
               .num_sge = 1};
    if (++held_back_ < requests_.size()) return false;
    post();
    return true;
  }

 private:
  void post() {
    requests_[held_back_ - 1].next = nullptr;
    held_back_ = 0;
    ibv_recv_wr* refused = nullptr;
    if (shared_queue_ != nullptr) {
      check(ibv_post_srq_recv(shared_queue_, requests_.data(), &refused), "ibv_post_srq_recv");
    } else {
      check(ibv_post_recv(pair_, requests_.data(), &refused), "ibv_post_recv");
    }
  }

  ibv_srq* shared_queue_;
  ibv_qp* pair_;
  std::vector<PinnedMemory> blocks_;
  std::deque<Buffer> buffers_;
  std::vector<ibv_recv_wr> requests_;
  std::size_t held_back_ = 0;
};

}  // namespace pollab::verbs
