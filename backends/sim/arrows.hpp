// The arrows of a trace, from a packet's post to the poll that reads it.
#pragma once

#include "pollab/backends/sim/work_request.hpp"
#include "pollab/simmodels/cluster/thread.hpp"

namespace pollab::sim {

/// Draws one end, at the thread's time.
[[gnu::noinline]] void draw_arrow(Trace& trace, const Thread& thread, const WorkRequest& request,
                                  Trace::ArrowEnd end);

}  // namespace pollab::sim
