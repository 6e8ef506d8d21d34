#include "pollab/backends/verbs/async_events.hpp"

#include <fmt/format.h>

namespace pollab::verbs {
namespace {

// A port that goes down is not among them: it may be back before the retries run out.
bool is_fatal(ibv_event_type type) {
  return type == IBV_EVENT_DEVICE_FATAL || type == IBV_EVENT_CQ_ERR || type == IBV_EVENT_SRQ_ERR ||
         type == IBV_EVENT_QP_FATAL || type == IBV_EVENT_QP_REQ_ERR ||
         type == IBV_EVENT_QP_ACCESS_ERR;
}

}  // namespace

BackgroundThread watch_async_events(const Device& device, launch::Bootstrap& bootstrap,
                                    std::function<void()> on_dry) {
  const auto take_event = [&device, &bootstrap, on_dry = std::move(on_dry)] {
    ibv_async_event event{};
    if (ibv_get_async_event(device.context(), &event) != 0) return;
    ibv_ack_async_event(&event);
    if (event.event_type == IBV_EVENT_SRQ_LIMIT_REACHED) on_dry();
    if (is_fatal(event.event_type)) {
      bootstrap.abort(fmt::format("{} reports: {}", device.choice().port.device,
                                  ibv_event_type_str(event.event_type)));
    }
  };
  return {device.context()->async_fd, take_event};
}

}  // namespace pollab::verbs
