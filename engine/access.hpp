// What an origin keeps of its one-sided accesses.
#pragma once

#include <cstring>
#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "pollab/engine/one_sided.hpp"

namespace pollab {

/// The one-sided part of a request. Its envelope holds the target, with the window for a context.
struct AccessState {
  /// The packet that it is, or would be if the target served it.
  PacketKind kind = PacketKind::window_put;
  RemoteAddress place;
  AtomicUpdate change;
  /// A question or an answer, until it has left. Or room for an old value that nobody wants.
  std::vector<std::byte> bytes;
  std::byte* staging_slot = nullptr;
  bool is_under_way = false;  ///< It counts in Dealings::under_way.
};

/// A one-sided packet has no tag, so its header has room for an address.
inline void set_address(PacketHeader& header, std::uint64_t address) {
  header.tag = static_cast<Tag>(address >> 32);
  header.word = static_cast<std::uint32_t>(address);
}
[[nodiscard]] inline std::uint64_t address_in(const PacketHeader& header) {
  return std::uint64_t{static_cast<std::uint32_t>(header.tag)} << 32 | header.word;
}

[[nodiscard]] inline std::uint64_t payload_word(const Packet& packet, std::size_t index) {
  std::uint64_t word = 0;
  std::memcpy(&word, packet.payload.subspan(index * sizeof word).data(), sizeof word);
  return word;
}

/// An origin's with one WindowAt. They are forgotten when idle, so that they do not grow with the
/// job.
struct Dealings {
  /// Accesses whose end this rank will hear of, from the adapter or in an answer.
  std::size_t under_way = 0;
  /// The last request that was served has no answer, so only a flush can tell of its end.
  bool unconfirmed = false;
  enum class Lock : std::uint8_t { none, claimed, held, releasing } lock = Lock::none;
  /// Flushes and unlocks that wait for `under_way` to reach zero.
  std::list<Request> flushes;

  [[nodiscard]] bool is_idle() const {
    return under_way == 0 && !unconfirmed && lock == Lock::none && flushes.empty();
  }
};

/// Registered memory through which small puts and gets pass, since a copy costs far less than a
/// registration.
struct StagingSlots {
  static constexpr std::size_t slot_bytes = 1024;
  static constexpr std::size_t slots = 64;

  std::unique_ptr<std::byte[]> memory =
      std::make_unique_for_overwrite<std::byte[]>(slots * slot_bytes);
  MemoryKey key = 0;  ///< Zero if it could not be registered.
  std::vector<std::byte*> free_slots;
  std::deque<Request> waiting;  ///< For a slot.
};

}  // namespace pollab
