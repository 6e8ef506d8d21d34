// One posted operation, from its post until its receiver has read it. Only these take memory: a
// simulated ring or receive queue has no slots of its own.
#pragma once

#include <cstring>
#include <new>

#include "pollab/engine/fabric.hpp"
#include "pollab/simmodels/cluster/parcel.hpp"

namespace pollab::sim {

/// Its payload follows it in memory.
struct WorkRequest final : Parcel {
  enum class Verb : std::uint8_t {
    send,
    ring_write,
    ring_write_with_immediate,
    doorbell,
    write,
    read,
  };

  static WorkRequest& make(Verb verb, ConstBytes payload) {
    auto* request = new (::operator new(sizeof(WorkRequest) + payload.size())) WorkRequest;
    request->verb = verb;
    request->payload_bytes = static_cast<std::uint32_t>(payload.size());
    if (!payload.empty()) std::memcpy(request->payload(), payload.data(), payload.size());
    return *request;
  }
  static WorkRequest& of(Parcel& parcel) { return static_cast<WorkRequest&>(parcel); }
  void destroy() { ::operator delete(this); }

  [[nodiscard]] std::byte* payload() { return reinterpret_cast<std::byte*>(this + 1); }
  [[nodiscard]] Packet packet() { return {header, {payload(), payload_bytes}}; }
  /// The payload of a write or a read is its description. The data itself is copied on arrival.
  [[nodiscard]] Transfer transfer() {
    Transfer described;
    std::memcpy(&described, payload(), sizeof described);
    return described;
  }
  [[nodiscard]] bool needs_receive_buffer() const {
    return verb == Verb::send || verb == Verb::ring_write_with_immediate;
  }

  Verb verb = Verb::send;
  bool solicited = false;
  std::uint32_t payload_bytes = 0;
  std::uint32_t refusals = 0;  ///< How often its receiver was not ready.
  Picoseconds visible_at{};
  PacketHeader header;
};

}  // namespace pollab::sim
