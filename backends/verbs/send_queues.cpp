#include "pollab/backends/verbs/send_queues.hpp"

#include <fmt/format.h>

#include <array>
#include <cassert>
#include <cstring>
#include <numeric>
#include <utility>

#include "pollab/backends/verbs/locked_memory.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab::verbs {
namespace {

const char* likely_cause(ibv_wc_status status) {
  if (status == IBV_WC_RETRY_EXC_ERR)
    return "; it has died, a port between the two is down, or the network loses packets (see "
           "verbs.ack_timeout)";
  if (status == IBV_WC_REM_ACCESS_ERR) return "; its memory is not registered under that key";
  return "";
}

}  // namespace

std::uint32_t SendQueues::completion_entries(const Device& device) {
  // One short of a power of two, because mlx5 adds an entry and then rounds up.
  return static_cast<std::uint32_t>(std::min(device.limits().max_cqe, 4095));
}

SendQueues::SendQueues(const Device& device, const EngineConfig& engine, const VerbsConfig& config,
                       const PairFactory& factory, ibv_cq* completions)
    : device_(device),
      completions_(completions),
      completion_entries_(completion_entries(device)),
      send_entries_(factory.send_entries()),
      buffer_count_(config.send_buffers),
      buffer_bytes_(packet_buffer_bytes(engine)),
      buffers_(device, buffer_count_ * buffer_bytes_ + 1, written_locally),
      free_buffers_(buffer_count_),
      inline_bytes_(factory.inline_bytes()) {
  std::iota(free_buffers_.rbegin(), free_buffers_.rend(), 0);
  buffers_.data()[buffers_.size() - 1] = std::byte{1};
}

bool SendQueues::has_room(const SendQueue& queue, std::uint32_t requests,
                          std::size_t staged_bytes) const {
  return queue.posted - queue.retired + requests <= send_entries_ &&
         signalled_ + requests <= completion_entries_ &&
         (staged_bytes <= inline_bytes_.size() || !free_buffers_.empty());
}

Staged SendQueues::stage(std::size_t bytes) {
  if (bytes <= inline_bytes_.size()) return {.bytes = {inline_bytes_.data(), bytes}};
  assert(!free_buffers_.empty() && bytes <= buffer_bytes_);
  const std::uint32_t buffer = free_buffers_.back();
  free_buffers_.pop_back();
  return {.bytes = {buffers_.data() + buffer * buffer_bytes_, bytes}, .buffer = buffer};
}

void SendQueues::post(SendQueue& queue, ibv_send_wr request, const Staged& staged) {
  if (!staged.buffer) request.send_flags |= IBV_SEND_INLINE;
  // Unsignalled requests to peers that then fall idle keep their buffers, so they get only half.
  const bool buffers_short = staged.buffer && free_buffers_.size() < buffer_count_ / 2;
  submit(queue, request,
         {.addr = reinterpret_cast<std::uintptr_t>(staged.bytes.data()),
          .length = static_cast<std::uint32_t>(staged.bytes.size()),
          .lkey = local_key(buffers_.key())},
         buffers_short);
  if (staged.buffer) queue.holdings.emplace_back(queue.posted, Holding{.buffer = staged.buffer});
}

void SendQueues::post_byte_of_one(SendQueue& queue, ibv_send_wr request) {
  if (!inline_bytes_.empty()) request.send_flags |= IBV_SEND_INLINE;
  submit(queue, request, buffers_.piece(buffers_.size() - 1, 1), false);
}

void SendQueues::post_transfer(SendQueue& queue, ibv_send_wr request, ibv_sge memory,
                               std::optional<std::uint32_t> token) {
  submit(queue, request, memory, true);
  if (token) queue.holdings.emplace_back(queue.posted, Holding{.transfer_token = token});
}

void SendQueues::post_atomic(SendQueue& queue, ibv_send_wr request,
                             const AtomicTransfer& transfer) {
  const std::uint32_t buffer = *stage(buffer_bytes_).buffer;
  submit(queue, request, buffers_.piece(buffer * buffer_bytes_, sizeof(std::uint64_t)), true);
  queue.holdings.emplace_back(queue.posted, Holding{buffer, transfer.token, transfer.before});
}

void SendQueues::submit(SendQueue& queue, ibv_send_wr& request, ibv_sge memory, bool must_signal) {
  if (queue.posted++ == 0) queues_[queue.peer] = &queue;
  if (must_signal || queue.posted - queue.last_signalled >= send_entries_ / 4) {
    request.send_flags |= IBV_SEND_SIGNALED;
    queue.last_signalled = queue.posted;
    ++signalled_;
  }
  assert(queue.posted - queue.retired <= send_entries_ && signalled_ <= completion_entries_);
  request.wr_id = static_cast<std::uint64_t>(queue.peer) << 32 | queue.posted;
  request.sg_list = &memory;
  request.num_sge = 1;
  ibv_send_wr* refused = nullptr;
  check(ibv_post_send(queue.pair, &request, &refused), "ibv_post_send");
}

bool SendQueues::reap(std::deque<Completion>& notices) {
  constexpr int batch = 16;
  std::array<ibv_wc, batch> entries;
  const std::uint32_t before = signalled_;
  // To the end: a rank that is about to sleep must not miss a transfer behind a full batch.
  for (int count = batch; count == batch;) {
    count = ibv_poll_cq(completions_, batch, entries.data());
    if (count < 0) throw_failure(EIO, "ibv_poll_cq");
    for (const ibv_wc& entry : std::span(entries.data(), count)) retire(entry, notices);
  }
  return signalled_ != before;
}

void SendQueues::retire(const ibv_wc& entry, std::deque<Completion>& notices) {
  const auto peer = static_cast<Rank>(entry.wr_id >> 32);
  if (entry.status != IBV_WC_SUCCESS) {
    const std::string trouble = device_.trouble();
    throw RunError{fmt::format("a request to rank {} failed: {}{}", peer,
                               ibv_wc_status_str(entry.status),
                               trouble.empty() ? likely_cause(entry.status) : trouble)};
  }
  assert(signalled_ > 0);
  --signalled_;
  SendQueue& queue = *queues_.at(peer);
  const std::uint32_t from = std::exchange(queue.retired, static_cast<std::uint32_t>(entry.wr_id));
  assert(queue.retired - from <= queue.posted - from);
  auto& holdings = queue.holdings;
  for (; !holdings.empty() && holdings.front().first - from <= queue.retired - from;
       holdings.pop_front()) {
    const Holding& ended = holdings.front().second;
    if (ended.old_value != nullptr) {
      std::memcpy(ended.old_value, buffers_.data() + *ended.buffer * buffer_bytes_,
                  sizeof(std::uint64_t));
    }
    if (ended.buffer) free_buffers_.push_back(*ended.buffer);
    assert(free_buffers_.size() <= buffer_count_);
    if (ended.transfer_token) {
      notices.push_back(
          {.kind = Completion::Kind::transfer_done, .peer = peer, .token = *ended.transfer_token});
    }
  }
}

}  // namespace pollab::verbs
