// The shared copies that a rank has begun, oldest first. It need not wait for its peer's part of
// one before it begins the next, so in a stream both cores copy all the time.
#pragma once

#include <array>

#include "pollab/backends/shm/node.hpp"
#include "pollab/engine/fabric.hpp"

namespace pollab::shm {

class CopyQueue {
 public:
  explicit CopyQueue(Neighbour& self) : self_(self) {}

  [[nodiscard]] bool empty() const { return begun_ == finished_; }
  [[nodiscard]] bool full() const { return begun_ - finished_ == entries_.size(); }

  /// Invites the peer, and copies all but the piece that is left for it. False, with nothing done,
  /// if its inbox has no room for the invitation. The queue must not be full.
  bool begin(Neighbour& peer, const Copy& copy, std::uint32_t token);

  // The queue must not be empty for these.
  [[nodiscard]] Rank latest_peer() const { return entries_[index_of(begun_ - 1)].peer->rank; }
  [[nodiscard]] bool oldest_is_done() const {
    return shared(finished_).helped_bytes() == entries_[index_of(finished_)].bytes_left;
  }
  /// Copies what the peer has not taken, and waits for what it has.
  Completion finish_oldest();

 private:
  struct Entry {
    Neighbour* peer = nullptr;
    std::uint32_t token = 0;
    std::size_t bytes_left = 0;  ///< What this rank has not copied itself.
  };

  static std::uint32_t index_of(std::uint64_t number) {
    return static_cast<std::uint32_t>(number % SharedCopy::most_under_way);
  }
  [[nodiscard]] SharedCopy& shared(std::uint64_t number) const {
    return self_.signals->copies[index_of(number)];
  }

  Neighbour& self_;
  std::uint64_t begun_ = 0;
  std::uint64_t finished_ = 0;
  /// Who helped with the copy that finished last, if anyone did.
  const Neighbour* last_helper_ = nullptr;
  std::array<Entry, SharedCopy::most_under_way> entries_;
};

}  // namespace pollab::shm
