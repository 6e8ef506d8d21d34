#include "pollab/backends/verbs/receive_queue.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cassert>

#include "pollab/backends/verbs/frame.hpp"
#include "pollab/backends/verbs/locked_memory.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

// Every completion holds a buffer until it is polled, so with as many completion entries as
// buffers the completion queue cannot overrun.
std::uint32_t allowed_entries(const Device& device, const EngineConfig& config) {
  if (device.limits().max_srq == 0) throw_failure(EOPNOTSUPP, "ibv_create_srq");
  const int most = std::min(device.limits().max_srq_wr, device.limits().max_cqe);
  return std::min(config.receive_queue_entries, static_cast<std::uint32_t>(most));
}

}  // namespace

ReceiveQueue::ReceiveQueue(const Device& device, const EngineConfig& config,
                           ibv_comp_channel* channel)
    : entries_(allowed_entries(device, config)),
      buffer_bytes_(packet_buffer_bytes(config)),
      buffers_(device, entries_ * buffer_bytes_, written_locally),
      completions_(device.make_completion_queue(entries_, channel)),
      queue_(device.make_shared_queue(entries_)),
      batch_(config.completion_batch),
      // So at least seven eighths of the buffers that have been read are back with the device.
      refill_requests_(std::clamp(entries_ / 8, 1U, 16U)),
      refill_pieces_(refill_requests_.size()) {
  for (std::uint32_t buffer = 0; buffer < entries_; ++buffer) give_back(buffer);
  if (held_back_ > 0) refill();
  watch_for_running_dry();
}

bool ReceiveQueue::poll() {
  const int count = ibv_poll_cq(completions(), static_cast<int>(batch_.size()), batch_.data());
  if (count < 0) throw_failure(EIO, "ibv_poll_cq");
  next_ = 0;
  fetched_ = static_cast<std::size_t>(count);
  return count > 0;
}

const Completion* ReceiveQueue::front() {
  if (next_ == fetched_) return nullptr;
  const ibv_wc& entry = batch_[next_];
  if (entry.status != IBV_WC_SUCCESS)
    throw RunError{fmt::format("a receive failed: {}", ibv_wc_status_str(entry.status))};

  front_.peer = static_cast<Rank>(ntohl(entry.imm_data));
  if (entry.opcode == IBV_WC_RECV_RDMA_WITH_IMM) {
    front_.kind = Completion::Kind::ring_written;
    return &front_;
  }
  front_.kind = Completion::Kind::packet;
  front_.packet = read_packet({buffers_.data() + entry.wr_id * buffer_bytes_, entry.byte_len});
  return &front_;
}

void ReceiveQueue::pop() {
  assert(next_ < fetched_);
  give_back(batch_[next_++].wr_id);
}

void ReceiveQueue::give_back(std::uint64_t buffer) {
  assert(buffer < entries_ && held_back_ < refill_requests_.size());
  refill_pieces_[held_back_] = buffers_.piece(buffer * buffer_bytes_, buffer_bytes_);
  ibv_recv_wr& request = refill_requests_[held_back_];
  request = {
      .wr_id = buffer, .next = &request + 1, .sg_list = &refill_pieces_[held_back_], .num_sge = 1};
  if (++held_back_ == refill_requests_.size()) refill();
}

void ReceiveQueue::refill() {
  refill_requests_[held_back_ - 1].next = nullptr;
  ibv_recv_wr* refused = nullptr;
  check(ibv_post_srq_recv(queue(), refill_requests_.data(), &refused), "ibv_post_srq_recv");
  held_back_ = 0;
  if (ran_dry_.load(std::memory_order_relaxed)) watch_for_running_dry();
}

// The event only feeds a counter, so a device that cannot raise it is no reason to stop.
void ReceiveQueue::watch_for_running_dry() {
  ran_dry_.store(false, std::memory_order_relaxed);
  ibv_srq_attr attributes{.srq_limit = 1};
  ibv_modify_srq(queue(), &attributes, IBV_SRQ_LIMIT);
}

}  // namespace pollab::verbs
