// Completion channels: how a completion queue wakes a thread.
#pragma once

#include "pollab/backends/verbs/background.hpp"
#include "pollab/backends/verbs/device.hpp"

namespace pollab::verbs {

[[nodiscard]] inline Owned<ibv_comp_channel> make_channel(const Device& device) {
  auto channel = own(ibv_create_comp_channel(device.context()), "ibv_create_comp_channel");
  make_nonblocking(channel->fd);
  return channel;
}

/// A failed request counts as solicited.
enum class Wake : std::uint8_t { on_any, on_solicited };

/// Asks for one event, for a completion that comes after this call.
inline void request_event(ibv_cq* queue, Wake wake) {
  check(ibv_req_notify_cq(queue, wake == Wake::on_solicited ? 1 : 0), "ibv_req_notify_cq");
}

/// Empties the channel, and returns how many events it held.
inline unsigned acknowledge_events(ibv_comp_channel* channel) {
  unsigned events = 0;
  ibv_cq* queue = nullptr;
  void* context = nullptr;
  for (; ibv_get_cq_event(channel, &queue, &context) == 0; ++events) ibv_ack_cq_events(queue, 1);
  return events;
}

}  // namespace pollab::verbs
