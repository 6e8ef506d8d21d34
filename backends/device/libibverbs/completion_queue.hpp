// A completion queue, and the events that it raises.
#pragma once

#include <string>

#include "pollab/backends/device/channel/records.hpp"
#include "pollab/backends/device/libibverbs/events.hpp"

namespace pollab::device::ibverbs {

class SendQueue;

struct Completion {
  ibv_wc seen{};
  Picoseconds time{};
  Rank from = any_source;  ///< Of a packet that was received.
  bool is_solicited = false;
  /// Polling a request's completion frees its entry, and those of all before it.
  SendQueue* send_queue = nullptr;
  std::uint64_t serial = 0;
};

class CompletionQueue : public ibv_cq {
 public:
  static CompletionQueue& of(ibv_cq* queue) { return *static_cast<CompletionQueue*>(queue); }

  explicit CompletionQueue(const ibv_cq& fields);
  CompletionQueue(const CompletionQueue&) = delete;
  CompletionQueue& operator=(const CompletionQueue&) = delete;
  ~CompletionQueue();

  void add(const Completion& completion);
  /// As `ibv_poll_cq`. May switch.
  int poll(std::span<ibv_wc> into);
  void arm(bool only_solicited);
  /// Removes a queue pair's completions.
  void forget(std::uint32_t pair_number);

  [[nodiscard]] std::size_t size() const { return completions_.size(); }
  /// A line for each that nobody has polled, up to a few.
  [[nodiscard]] std::string describe() const;

  std::size_t users = 0;

 private:
  enum class Armed : std::uint8_t { no, for_solicited, for_all };

  [[nodiscard]] Events& channel_events() const {
    return static_cast<CompletionChannel*>(channel)->events;
  }

  void notify_of(const Completion& completion, Picoseconds time);

  Fifo<Completion> completions_;
  Armed armed_ = Armed::no;
  bool has_overrun_ = false;
};

/// For `ibv_context_ops`.
int poll_completions(ibv_cq* queue, int most, ibv_wc* into);
int request_notification(ibv_cq* queue, int only_solicited);

/// As "12.345 us".
[[nodiscard]] std::string time_text(Picoseconds time);

}  // namespace pollab::device::ibverbs
