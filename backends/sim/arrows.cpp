#include "pollab/backends/sim/arrows.hpp"

namespace pollab::sim {

void draw_arrow(Trace& trace, const Thread& thread, const WorkRequest& request,
                Trace::ArrowEnd end) {
  using Verb = WorkRequest::Verb;
  if (request.verb >= Verb::doorbell || !trace.shows(request.from) || !trace.shows(request.to))
    return;
  const bool carries_message = is_message(request.header.kind);
  const char* name = request.verb == Verb::send
                         ? (carries_message ? "message by send/recv" : "control by send/recv")
                         : (carries_message ? "message by ring" : "control by ring");
  // Just inside the span of the work that follows.
  trace.add_arrow(thread.placement().track, end, name, request.order,
                  thread.now() + std::chrono::nanoseconds{1});
}

}  // namespace pollab::sim
