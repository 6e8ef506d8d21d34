// Datagrams between ranks that have no connection yet. Any of them may be lost.
#pragma once

#include <optional>
#include <vector>

#include "pollab/backends/verbs/frame.hpp"
#include "pollab/backends/verbs/queue_pairs.hpp"
#include "pollab/backends/verbs/receive_buffers.hpp"

namespace pollab::verbs {

struct Greeting {
  Rank from = 0;
  /// So that whoever is asked need look nothing up.
  PortAddress address;
  std::uint32_t queue_pair = 0;
  /// An answer says that its sender is ready to receive, and fills in the rest.
  bool is_answer = false;
  FrameCheck frame_check = FrameCheck::checksum;
  RemoteAddress ring;
  RemoteAddress doorbell;
};

/// One thread at a time.
class Mailbox {
 public:
  Mailbox(const Device& device, const VerbsConfig& config, std::uint32_t key);

  [[nodiscard]] std::uint32_t number() const { return pair_->qp_num; }
  /// Readable when `take_all` may have something.
  [[nodiscard]] int descriptor() const { return channel_->fd; }

  void send(const PortAddress& address, const Greeting& greeting);
  [[nodiscard]] std::vector<Greeting> take_all();

 private:
  [[nodiscard]] std::optional<ibv_wc> poll_one(ibv_cq* queue) const;
  void await_departure() const;

  const Device& device_;
  const VerbsConfig& config_;
  PinnedMemory outgoing_;
  std::optional<ReceiveBuffers> incoming_;
  Owned<ibv_comp_channel> channel_;
  Owned<ibv_cq> sends_;
  Owned<ibv_cq> receives_;
  Owned<ibv_qp> pair_;
};

}  // namespace pollab::verbs
