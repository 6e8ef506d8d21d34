// One packet in a ring slot. The frame ends where the slot ends:
//
//     | unused | head | packet header | payload, padded to 8 bytes | tail |
//
// The receiver polls the tail. Its place never holds payload, so no payload can pass for it, and it
// carries the frame's number, so one from an earlier lap cannot either. Where bytes land in address
// order the tail comes last, and the head is a copy of it. Elsewhere the head is a checksum of the
// rest of the frame.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>

#include "pollab/backends/shm/ring.hpp"
#include "pollab/engine/packet.hpp"
#include "pollab/job/buffer_memory.hpp"

namespace pollab::verbs {

// Rings have the same size and layout on both paths, so that a probe costs the same.
using shm::RingShape;

/// Zero is the safe one, for a tail that has landed in part.
enum class FrameCheck : std::uint8_t { checksum, flags };

/// The number is last, so that in address order a new number is never seen with an old length.
struct Tail {
  std::uint16_t payload_bytes_low = 0;
  std::uint8_t payload_bytes_high = 0;
  FrameCheck frame_check = FrameCheck::checksum;
  std::uint32_t number = 0;
};

[[nodiscard]] inline Tail load_tail(const std::byte* slot_end) {
  const auto* word = reinterpret_cast<const std::uint64_t*>(slot_end) - 1;
  return std::bit_cast<Tail>(__atomic_load_n(word, __ATOMIC_ACQUIRE));
}

/// Where the next frame goes. Numbers start at one, since a new ring is all zeros.
struct RingCursor {
  std::uint32_t number = 1;
  std::uint32_t slot = 0;

  [[nodiscard]] std::size_t slot_end(const RingShape& shape) const {
    return (slot + 1) * shape.slot_bytes;
  }
  void advance(const RingShape& shape) {
    ++number;
    if (++slot == shape.slots) slot = 0;
  }
};

/// Stores the header and then the payload, as both a send and a frame carry them.
inline void write_packet(std::byte* to, const Packet& packet) {
  std::memcpy(to, &packet.header, sizeof(PacketHeader));
  if (!packet.payload.empty())
    std::memcpy(to + sizeof(PacketHeader), packet.payload.data(), packet.payload.size());
}

[[nodiscard]] inline Packet read_packet(ConstBytes bytes) {
  Packet packet{.payload = bytes.subspan(sizeof(PacketHeader))};
  std::memcpy(&packet.header, bytes.data(), sizeof(PacketHeader));
  return packet;
}

/// Fills `frame`, which is `framed_bytes` long.
void write_frame(Bytes frame, const Packet& packet, std::uint32_t number, FrameCheck frame_check);

/// Makes the slots of a ring ready for a writer that numbers its frames from one again.
void erase_frames(Bytes slots);

/// The packet in `slot`, if all of frame `number` has landed. The slot ends on a multiple of 8.
[[nodiscard]] std::optional<Packet> read_frame(ConstBytes slot, std::uint32_t number);

}  // namespace pollab::verbs
