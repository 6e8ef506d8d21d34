// What is in flight on the scripted fabric.
#pragma once

#include <vector>

#include "pollab/engine/fabric.hpp"

namespace pollab::scripted {

struct Post {
  enum class Kind : std::uint8_t {
    // These take effect at `to`, in the order posted.
    send,
    ring_write,
    doorbell,
    write,
    atomic,
    // These take effect at `from`, and may be overtaken by the others.
    read,
    transfer_done,
    room,
  };

  Kind kind = Kind::send;
  Rank from = 0;
  Rank to = 0;
  PacketHeader header;
  std::vector<std::byte> payload;
  Transfer transfer;
  AtomicUpdate change;  ///< Of an atomic, whose old value goes to `transfer.local`.
  bool solicited = false;
  /// Whether it takes an entry of the receive queue at `to`, and makes a completion there.
  bool completes = false;

  [[nodiscard]] bool is_ordered() const { return kind <= Kind::atomic; }
  [[nodiscard]] bool is_packet() const { return kind <= Kind::ring_write; }
  [[nodiscard]] Packet packet() const { return {header, payload}; }
};

}  // namespace pollab::scripted
