// Keeps account of the send queues, their buffers and their completions, so that none overruns.
//
// Few requests ask for a completion, and each completion retires all before it on that queue pair.
// Whenever a post is refused, one that will make room has been asked for.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "pollab/backends/verbs/connector.hpp"

namespace pollab::verbs {

/// What ends when a request does.
struct Holding {
  std::optional<std::uint32_t> buffer;
  std::optional<std::uint32_t> transfer_token;
  /// Where an atomic's old value goes, from `buffer`.
  std::byte* old_value = nullptr;
};

/// One peer's requests. The counts wrap.
struct SendQueue {
  Rank peer = 0;
  ibv_qp* pair = nullptr;
  std::uint32_t posted = 0;
  std::uint32_t retired = 0;
  std::uint32_t last_signalled = 0;
  /// By the value of `posted` that each request left. Inline requests hold nothing.
  std::deque<std::pair<std::uint32_t, Holding>> holdings;
};

/// Memory for one request's bytes.
struct Staged {
  Bytes bytes;
  std::optional<std::uint32_t> buffer;  ///< Absent if they go inline.
};

class SendQueues {
 public:
  /// How many completions may be asked for at once.
  [[nodiscard]] static std::uint32_t completion_entries(const Device& device);

  SendQueues(const Device& device, const EngineConfig& engine, const VerbsConfig& config,
             const PairFactory& factory, ibv_cq* completions);

  /// Whether `requests` more fit, the first of them with `staged_bytes`.
  [[nodiscard]] bool has_room(const SendQueue& queue, std::uint32_t requests,
                              std::size_t staged_bytes) const;
  /// As `staged_bytes`, this asks for a buffer whatever may go inline.
  [[nodiscard]] std::size_t buffer_bytes() const { return buffer_bytes_; }
  [[nodiscard]] Staged stage(std::size_t bytes);

  // These fill in the request's memory, its identity, and whether it is inline or signalled.
  void post(SendQueue& queue, ibv_send_wr request, const Staged& staged);
  void post_byte_of_one(SendQueue& queue, ibv_send_wr request);
  void post_transfer(SendQueue& queue, ibv_send_wr request, ibv_sge memory,
                     std::optional<std::uint32_t> token);
  /// It takes a buffer.
  void post_atomic(SendQueue& queue, ibv_send_wr request, const AtomicTransfer& transfer);

  /// Retires every request that has completed, and says whether there was one. It adds the
  /// transfers that have ended to `notices`. Throws RunError if a request has failed.
  bool reap(std::deque<Completion>& notices);
  [[nodiscard]] bool expects_completion() const { return signalled_ > 0; }
  [[nodiscard]] std::uint64_t pinned_bytes() const { return buffers_.size(); }

 private:
  void submit(SendQueue& queue, ibv_send_wr& request, ibv_sge memory, bool must_signal);
  void retire(const ibv_wc& entry, std::deque<Completion>& notices);

  const Device& device_;
  ibv_cq* completions_;
  std::uint32_t completion_entries_;
  std::uint32_t send_entries_;
  std::uint32_t buffer_count_;
  std::size_t buffer_bytes_;
  /// The buffers, and then one byte that holds 1.
  PinnedMemory buffers_;
  std::vector<std::uint32_t> free_buffers_;
  std::vector<std::byte> inline_bytes_;
  std::uint32_t signalled_ = 0;
  /// A request's identity has room for a rank and a count, and this leads from the rank.
  std::unordered_map<Rank, SendQueue*> queues_;
};

}  // namespace pollab::verbs
