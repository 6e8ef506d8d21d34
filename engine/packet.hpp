// What travels between engines. A fabric carries packets whole and need not look inside.
#pragma once

#include <cstdint>

#include "pollab/engine/types.hpp"

namespace pollab {

enum class PacketKind : std::uint8_t {
  // These two are users' messages, and take part in matching.
  eager,
  request_to_send,
  // These are ordered with the messages, by the same sequence number.
  acknowledgement,  ///< A synchronous send was matched.
  clear_to_send,
  data,  ///< A piece of a rendezvous whose memory could not be registered.
  put_finished,
  get_finished,
  cancel,
  cancel_reply,
  note,  ///< From one rank's polling strategy to another's.
  // These have no sequence number, always use send/recv, and never queue behind messages.
  credit,
  stall_notice,  ///< The sender is out of credits: read its ring.
  ring_offer,
  closing,  ///< The sender's subtree has finalized.
  closed,   ///< Everyone has.
  // One-sided requests and their answer, which are ordered with the messages again. Their context
  // is the window.
  window_put,
  window_get,
  window_update,
  window_question,
  window_flush,
  window_lock,
  window_unlock,
  window_answer,
};

[[nodiscard]] constexpr bool is_message(PacketKind kind) {
  return kind <= PacketKind::request_to_send;
}
[[nodiscard]] constexpr bool is_one_sided(PacketKind kind) {
  return kind >= PacketKind::window_put;
}
[[nodiscard]] constexpr bool is_sequenced(PacketKind kind) {
  return kind < PacketKind::credit || is_one_sided(kind);
}

[[nodiscard]] constexpr bool is_rendezvous(PacketKind kind) {
  return kind == PacketKind::request_to_send ||
         (kind >= PacketKind::clear_to_send && kind <= PacketKind::get_finished);
}

struct PacketHeader {
  PacketKind kind = PacketKind::eager;
  std::uint8_t flags = 0;
  std::uint16_t credits = 0;  ///< Slots freed in the ring that the packet's receiver writes to.
  std::uint32_t sequence = 0;
  Tag tag = 0;
  Context context = 0;
  std::uint32_t token = 0;  ///< Names the request that a reply is for.
  std::uint32_t word = 0;   ///< A small argument, whose meaning depends on the kind.
};
static_assert(sizeof(PacketHeader) == 24);

/// Bits of PacketHeader::flags.
namespace packet_flag {
inline constexpr std::uint8_t synchronous = 1;
/// The caller overrode engine.signal for this message, and the replies follow suit.
inline constexpr std::uint8_t signal_on = 2;
inline constexpr std::uint8_t signal_off = 4;
// Of one-sided packets.
inline constexpr std::uint8_t continued = 8;  ///< The next packet holds more of it.
inline constexpr std::uint8_t wants_answer = 16;
inline constexpr std::uint8_t under_lock = 32;  ///< Its sender holds the window's lock.
}  // namespace packet_flag

struct Packet {
  PacketHeader header;
  ConstBytes payload;
};

/// What a fabric may use of each ring slot for its own flags, length and checksum.
inline constexpr std::size_t ring_frame_bytes = 16;

[[nodiscard]] constexpr bool fits_slot(std::size_t payload_bytes, std::size_t slot_bytes) {
  return ring_frame_bytes + sizeof(PacketHeader) + payload_bytes <= slot_bytes;
}

/// How the receiver learns of a ring write, other than by probing the ring.
enum class Announce : std::uint8_t {
  none,
  doorbell,    ///< A second write then marks the sender in the receiver's packed array.
  completion,  ///< Write with immediate: a completion names the sender.
};

}  // namespace pollab
