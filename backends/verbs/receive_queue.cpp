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

/// The peers divide what they would have shared, but each needs enough for a short burst.
std::uint32_t share_of_each(std::uint32_t entries, std::size_t peers,
                            const ibv_device_attr& limits) {
  constexpr std::size_t short_burst = 16;
  const std::size_t share = std::max(entries / peers, std::min<std::size_t>(entries, short_burst));
  return static_cast<std::uint32_t>(
      std::min({share, static_cast<std::size_t>(limits.max_qp_wr), limits.max_cqe / peers}));
}

}  // namespace

// Every completion holds a buffer until it is polled, so with as many completion entries as
// buffers the completion queue cannot overrun.
ReceiveQueue::ReceiveQueue(const Device& device, const EngineConfig& config,
                           std::uint32_t entry_limit, std::size_t peers, ibv_comp_channel* channel,
                           std::function<void()> report_failed_send)
    : device_(device),
      buffer_bytes_(packet_buffer_bytes(config)),
      report_failed_send_(std::move(report_failed_send)),
      batch_(config.completion_batch) {
  const ibv_device_attr& limits = device.limits();
  const std::uint32_t wanted = std::max(config.receive_queue_entries, entry_limit);
  most_shared_entries_ =
      std::min<std::uint32_t>(wanted, std::min(limits.max_srq_wr, limits.max_cqe));
  shared_queue_ = device.make_shared_queue(most_shared_entries_);
  if (!shared_queue_) {
    peers = std::max<std::size_t>(peers, 1);
    entries_per_peer_ = share_of_each(wanted, peers, limits);
    completions_ = device.make_completion_queue(
        static_cast<std::uint32_t>(peers * entries_per_peer_), channel);
    return;
  }
  completions_ = device.make_completion_queue(most_shared_entries_, channel);
  const std::uint32_t entries = std::min(config.receive_queue_entries, most_shared_entries_);
  buffers_.emplace_back(shared_queue_.get(), nullptr, refill_batch(entries))
      .add(pin_buffers(entries), buffer_bytes_);
  watch_for_running_dry();
}

ReceiveSide ReceiveQueue::for_pairs() {
  if (shared_queue_) return {completions(), shared_queue_.get(), 0, {}};
  return {completions(), nullptr, entries_per_peer_, [this](ibv_qp* pair) {
            buffers_.emplace_back(nullptr, pair, refill_batch(entries_per_peer_))
                .add(pin_buffers(entries_per_peer_), buffer_bytes_);
          }};
}

PinnedMemory ReceiveQueue::pin_buffers(std::uint32_t count) {
  PinnedMemory block{device_, count * buffer_bytes_, written_locally};
  pinned_bytes_ += block.size();
  return block;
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
  if (entry.status != IBV_WC_SUCCESS) {
    // A send that fails also flushes its queue pair's own receives, and it is the cause.
    if (entry.status == IBV_WC_WR_FLUSH_ERR) report_failed_send_();
    throw RunError{
        fmt::format("a receive failed: {}{}", ibv_wc_status_str(entry.status), device_.trouble())};
  }

  front_.peer = static_cast<Rank>(ntohl(entry.imm_data));
  if (entry.opcode == IBV_WC_RECV_RDMA_WITH_IMM) {
    front_.kind = Completion::Kind::ring_written;
    return &front_;
  }
  front_.kind = Completion::Kind::packet;
  const std::uint64_t address = ReceiveBuffers::buffer_of(entry).memory.addr;
  front_.packet = read_packet({reinterpret_cast<const std::byte*>(address), entry.byte_len});
  return &front_;
}

void ReceiveQueue::pop() {
  assert(next_ < fetched_);
  ReceiveBuffers::Buffer& buffer = ReceiveBuffers::buffer_of(batch_[next_++]);
  if (!buffer.owner->give_back(buffer) || !ran_dry_.load(std::memory_order_relaxed)) return;
  grow();
  watch_for_running_dry();
}

void ReceiveQueue::grow() {
  ReceiveBuffers& shared = buffers_.front();
  const std::uint32_t growth = receive_queue_growth(shared.count(), most_shared_entries_);
  if (growth == 0) return;
  std::optional<PinnedMemory> block;
  try {
    block = pin_buffers(growth);
  } catch (const std::system_error&) {
    // It works at the size that it has, and `pinned_buffers_mib` shows which.
    return;
  }
  shared.add(std::move(*block), buffer_bytes_);
}

// Without the event the queue still works, at its first size.
void ReceiveQueue::watch_for_running_dry() {
  ran_dry_.store(false, std::memory_order_relaxed);
  ibv_srq_attr attributes{.srq_limit = 1};
  ibv_modify_srq(shared_queue_.get(), &attributes, IBV_SRQ_LIMIT);
}

}  // namespace pollab::verbs
