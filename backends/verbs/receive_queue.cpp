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
std::uint32_t allowed_entries(const Device& device, std::uint32_t wanted) {
  if (device.limits().max_srq == 0) throw_failure(EOPNOTSUPP, "ibv_create_srq");
  const int most = std::min(device.limits().max_srq_wr, device.limits().max_cqe);
  return std::min(wanted, static_cast<std::uint32_t>(most));
}

}  // namespace

ReceiveQueue::ReceiveQueue(const Device& device, const EngineConfig& config,
                           std::uint32_t entry_limit, ibv_comp_channel* channel)
    : device_(device),
      most_entries_(allowed_entries(device, std::max(config.receive_queue_entries, entry_limit))),
      buffer_bytes_(packet_buffer_bytes(config)),
      completions_(device.make_completion_queue(most_entries_, channel)),
      queue_(device.make_shared_queue(most_entries_)),
      batch_(config.completion_batch) {
  const std::uint32_t entries = allowed_entries(device, config.receive_queue_entries);
  refill_requests_.resize(refill_batch(entries));
  add_buffers(entries);
  watch_for_running_dry();
}

std::uint64_t ReceiveQueue::pinned_bytes() const {
  std::uint64_t bytes = 0;
  for (const PinnedMemory& block : blocks_) bytes += block.size();
  return bytes;
}

void ReceiveQueue::add_buffers(std::uint32_t count) {
  const PinnedMemory& block = blocks_.emplace_back(device_, count * buffer_bytes_, written_locally);
  const std::size_t first = buffers_.size();
  for (std::uint32_t place = 0; place < count; ++place)
    buffers_.push_back(block.piece(place * buffer_bytes_, buffer_bytes_));
  for (std::size_t buffer = first; buffer < buffers_.size(); ++buffer) give_back(buffer);
  if (held_back_ > 0) refill();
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
  front_.packet =
      read_packet({reinterpret_cast<const std::byte*>(buffers_[entry.wr_id].addr), entry.byte_len});
  return &front_;
}

void ReceiveQueue::pop() {
  assert(next_ < fetched_);
  give_back(batch_[next_++].wr_id);
  if (held_back_ > 0 || !ran_dry_.load(std::memory_order_relaxed)) return;
  const auto entries = static_cast<std::uint32_t>(buffers_.size());
  if (const std::uint32_t growth = receive_queue_growth(entries, most_entries_); growth > 0)
    add_buffers(growth);
  watch_for_running_dry();
}

void ReceiveQueue::give_back(std::uint64_t buffer) {
  assert(buffer < buffers_.size() && held_back_ < refill_requests_.size());
  ibv_recv_wr& request = refill_requests_[held_back_];
  request = {.wr_id = buffer, .next = &request + 1, .sg_list = &buffers_[buffer], .num_sge = 1};
  if (++held_back_ == refill_requests_.size()) refill();
}

void ReceiveQueue::refill() {
  refill_requests_[held_back_ - 1].next = nullptr;
  ibv_recv_wr* refused = nullptr;
  check(ibv_post_srq_recv(queue(), refill_requests_.data(), &refused), "ibv_post_srq_recv");
  held_back_ = 0;
}

// Without the event the queue still works, at its first size.
void ReceiveQueue::watch_for_running_dry() {
  ran_dry_.store(false, std::memory_order_relaxed);
  ibv_srq_attr attributes{.srq_limit = 1};
  ibv_modify_srq(queue(), &attributes, IBV_SRQ_LIMIT);
}

}  // namespace pollab::verbs
