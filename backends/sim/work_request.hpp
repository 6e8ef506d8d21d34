// One posted operation, from its post until its receiver has read it. Only these take memory: a
// simulated ring or receive queue has no slots of its own.
#pragma once

#include <cstring>
#include <deque>

#include "pollab/engine/fabric.hpp"
#include "pollab/engine/hollow.hpp"
#include "pollab/simmodels/cluster/parcel.hpp"

namespace pollab::sim {

/// Its payload follows it in memory, unless that is hollow.
struct WorkRequest final : Parcel {
  enum class Verb : std::uint8_t {
    send,
    ring_write,
    ring_write_with_immediate,
    doorbell,
    write,
    read,
    atomic,
  };

  static WorkRequest& of(Parcel& parcel) { return static_cast<WorkRequest&>(parcel); }

  [[nodiscard]] std::byte* payload() { return reinterpret_cast<std::byte*>(this + 1); }
  [[nodiscard]] Packet packet() {
    return {header,
            has_hollow_payload ? hollow_bytes(0, payload_bytes) : Bytes{payload(), payload_bytes}};
  }
  /// The payload of a write, read or atomic is its description. The data is copied on arrival.
  template <class Description = Transfer>
  [[nodiscard]] Description transfer() {
    Description described;
    std::memcpy(&described, payload(), sizeof described);
    return described;
  }
  [[nodiscard]] bool needs_receive_buffer() const {
    return verb == Verb::send || verb == Verb::ring_write_with_immediate;
  }

  Verb verb = Verb::send;
  bool solicited = false;
  bool has_hollow_payload = false;
  std::uint32_t payload_bytes = 0;
  std::uint32_t refusals = 0;  ///< How often its receiver was not ready.
  std::uint32_t journey = 0;   ///< Its number with the PathRecorder, if there is one.
  Picoseconds visible_at{};
  PacketHeader header;
};

/// Small requests are reused last in, first out, while they are still in the host's cache.
class WorkRequestPool {
 public:
  WorkRequest& take(WorkRequest::Verb verb, ConstBytes payload);
  void give_back(WorkRequest& request);

 private:
  static constexpr std::size_t small_payload_bytes = 80;

  struct alignas(64) Block {
    std::byte bytes[sizeof(WorkRequest) + small_payload_bytes];
  };

  [[gnu::noinline]] void add_slab();

  std::deque<std::array<Block, 256>> slabs_;
  std::vector<void*> spare_;
};

}  // namespace pollab::sim
