// Datagrams between ranks that have no connection yet. Any of them may be lost.
#pragma once

#include <unordered_map>
#include <vector>

#include "pollab/backends/verbs/frame.hpp"
#include "pollab/backends/verbs/queue_pairs.hpp"

namespace pollab::verbs {

struct Greeting {
  Rank from = 0;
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

  void send(Rank peer, const PortAddress& address, const Greeting& greeting);
  [[nodiscard]] std::vector<Greeting> take_all();

 private:
  void post_receive(std::uint64_t slot);

  const Device& device_;
  const VerbsConfig& config_;
  PinnedMemory slots_;
  Owned<ibv_comp_channel> channel_;
  Owned<ibv_cq> sends_;
  Owned<ibv_cq> receives_;
  std::unordered_map<Rank, Owned<ibv_ah>> paths_;
  Owned<ibv_qp> pair_;
};

}  // namespace pollab::verbs
