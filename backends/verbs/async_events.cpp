#include "pollab/backends/verbs/async_events.hpp"

#include <fmt/format.h>

#include "pollab/backends/verbs/queue_pairs.hpp"

namespace pollab::verbs {
namespace {

bool is_fatal(ibv_event_type type) {
  return type == IBV_EVENT_DEVICE_FATAL || type == IBV_EVENT_CQ_ERR || type == IBV_EVENT_SRQ_ERR ||
         type == IBV_EVENT_QP_FATAL || type == IBV_EVENT_QP_REQ_ERR ||
         type == IBV_EVENT_QP_ACCESS_ERR;
}

struct EventReader {
  using Clock = std::chrono::steady_clock;

  std::optional<std::chrono::milliseconds> operator()() {
    ibv_async_event event{};
    if (ibv_get_async_event(device.context(), &event) == 0) {
      ibv_ack_async_event(&event);
      take(event);
    }
    if (!port_due) return std::nullopt;
    const Clock::duration left = *port_due - Clock::now();
    if (left > Clock::duration::zero()) return std::chrono::ceil<std::chrono::milliseconds>(left);
    bootstrap.abort(
        fmt::format("{} port {} went down, and was not back in the {} ms for which requests are "
                    "repeated: check its cable and switch port, or raise verbs.ack_timeout",
                    device.choice().port.device, device.port(), patience.count()));
  }

  void take(const ibv_async_event& event) {
    const ibv_event_type type = event.event_type;
    if (is_fatal(type)) {
      bootstrap.abort(
          fmt::format("{} reports: {}", device.choice().port.device, ibv_event_type_str(type)));
    }
    if (type == IBV_EVENT_SRQ_LIMIT_REACHED) on_dry();
    if (type != IBV_EVENT_PORT_ERR && type != IBV_EVENT_PORT_ACTIVE) return;
    if (!needs_port || event.element.port_num != device.port()) return;
    if (type == IBV_EVENT_PORT_ACTIVE) {
      port_due.reset();
    } else if (!port_due) {
      port_due = Clock::now() + patience;
    }
  }

  const Device& device;
  launch::Bootstrap& bootstrap;
  bool needs_port;
  /// A port that is back within this has lost nothing. Past it, a peer's request may have failed
  /// where that peer no longer looks, and only this rank can know why.
  std::chrono::milliseconds patience;
  std::function<void()> on_dry;
  std::optional<Clock::time_point> port_due;
};

}  // namespace

BackgroundThread watch_async_events(const Device& device, const VerbsConfig& config,
                                    launch::Bootstrap& bootstrap, bool needs_port,
                                    std::function<void()> on_dry) {
  return {
      device.context()->async_fd,
      EventReader{device, bootstrap, needs_port, time_of_retries(config), std::move(on_dry), {}}};
}

}  // namespace pollab::verbs
