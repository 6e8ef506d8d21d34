#include "pollab/backends/verbs/frame.hpp"

#include <xxhash.h>

#include <cstring>

namespace pollab::verbs {
namespace {

static_assert(XXH_VERSION_NUMBER >= 800, "before 0.8, XXH3 changed from one version to the next");

constexpr std::size_t flag_bytes = sizeof(Tail);

std::uint64_t head_for(ConstBytes frame, Tail tail) {
  if (tail.frame_check == FrameCheck::flags) return std::bit_cast<std::uint64_t>(tail);
  const ConstBytes rest = frame.subspan(flag_bytes);
  return XXH3_64bits(rest.data(), rest.size());
}

}  // namespace

void write_frame(Bytes frame, const Packet& packet, std::uint32_t number, FrameCheck frame_check) {
  const std::size_t payload_bytes = packet.payload.size();
  const Tail tail{.payload_bytes_low = static_cast<std::uint16_t>(payload_bytes),
                  .payload_bytes_high = static_cast<std::uint8_t>(payload_bytes >> 16),
                  .frame_check = frame_check,
                  .number = number};
  write_packet(&frame[flag_bytes], packet);
  std::memcpy(frame.last(flag_bytes).data(), &tail, flag_bytes);
  const std::uint64_t head = head_for(frame, tail);
  std::memcpy(frame.data(), &head, flag_bytes);
}

// Erasing the tails is not enough. A new tail that landed first would complete an old frame of the
// same number and length, checksum and all.
void erase_frames(Bytes slots) {
  std::memset(slots.data(), 0, slots.size());
}

std::optional<Packet> read_frame(ConstBytes slot, std::uint32_t number) {
  const Tail tail = load_tail(slot.data() + slot.size());
  const std::size_t payload_bytes = tail.payload_bytes_low | tail.payload_bytes_high << 16;
  if (tail.number != number || framed_bytes(payload_bytes) > slot.size()) return std::nullopt;

  const ConstBytes frame = slot.last(framed_bytes(payload_bytes));
  std::uint64_t head = 0;
  std::memcpy(&head, frame.data(), flag_bytes);
  if (head != head_for(frame, tail)) return std::nullopt;
  return read_packet(frame.subspan(flag_bytes, sizeof(PacketHeader) + payload_bytes));
}

}  // namespace pollab::verbs
