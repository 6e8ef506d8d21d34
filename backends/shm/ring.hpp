// A ring: one writer and one reader. The engine's credits keep the writer from lapping the reader.
#pragma once

#include <atomic>

#include "pollab/backends/shm/memory.hpp"
#include "pollab/engine/config.hpp"
#include "pollab/engine/copy_bytes.hpp"
#include "pollab/engine/packet.hpp"

namespace pollab::shm {

/// The payload follows, so that a message of up to 32 bytes moves as one cache line.
struct Slot {
  /// How many packets the ring has carried, this one included. It is written last, and no payload
  /// ever lies where a stamp does.
  std::atomic<std::uint32_t> stamp;
  std::uint32_t payload_bytes;
  PacketHeader header;

  [[nodiscard]] std::byte* payload() { return reinterpret_cast<std::byte*>(this + 1); }
};
static_assert(sizeof(Slot) <= ring_frame_bytes + sizeof(PacketHeader));

struct RingShape {
  explicit RingShape(const EngineConfig& config)
      : slots(config.ring_slots),
        slot_bytes(round_up(config.ring_slot_bytes, line_bytes)),
        staggered(config.ring_layout == RingLayout::staggered),
        stride(round_up(bytes(), page_bytes()) + (staggered ? page_bytes() : 0)) {}

  [[nodiscard]] std::size_t bytes() const { return slots * slot_bytes; }
  /// Where ring number `index` starts in an array of them.
  [[nodiscard]] std::size_t offset_of(std::size_t index) const {
    return index * stride + (staggered ? index * line_bytes % page_bytes() : 0);
  }

  std::uint32_t slots;
  std::size_t slot_bytes;
  bool staggered;
  std::size_t stride;
};

/// One side's place in a ring. A pass reads thousands of these, so it is small.
class RingCursor {
 public:
  RingCursor() = default;
  explicit RingCursor(std::byte* ring) : slot_(reinterpret_cast<Slot*>(ring)) {}

  [[nodiscard]] bool is_open() const { return slot_ != nullptr; }
  [[nodiscard]] bool has_packet() const {
    return slot_->stamp.load(std::memory_order_acquire) == stamp_;
  }
  [[nodiscard]] Packet packet() const {
    return {slot_->header, {slot_->payload(), slot_->payload_bytes}};
  }

  void prepare_to_write() const { prefetch_to_write(slot_); }
  void write(const Packet& packet) {
    copy_bytes(slot_->payload(), packet.payload);
    slot_->payload_bytes = static_cast<std::uint32_t>(packet.payload.size());
    slot_->header = packet.header;
    slot_->stamp.store(stamp_, std::memory_order_release);
  }

  void erase_stamp() { slot_->stamp.store(0, std::memory_order_relaxed); }

  /// For prefetching. In a ring of one slot, it is that slot.
  [[nodiscard]] const void* slot_after_next(const RingShape& shape) const {
    if (index_ + 2 < shape.slots) [[likely]]
      return reinterpret_cast<std::byte*>(slot_) + 2 * shape.slot_bytes;
    RingCursor ahead = *this;
    ahead.advance(shape);
    ahead.advance(shape);
    return ahead.slot_;
  }
  /// For the reader, once it has read the packet: see `prefetch_to_write`.
  void take_line() { slot_->payload_bytes = 0; }

  void advance(const RingShape& shape) {
    std::byte* next = reinterpret_cast<std::byte*>(slot_) + shape.slot_bytes;
    if (++index_ == shape.slots) {
      index_ = 0;
      next -= shape.bytes();
    }
    slot_ = reinterpret_cast<Slot*>(next);
    ++stamp_;
  }

 private:
  Slot* slot_ = nullptr;
  std::uint32_t stamp_ = 1;
  std::uint32_t index_ = 0;
};

}  // namespace pollab::shm
