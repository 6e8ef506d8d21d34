// A burst that its receiver has not asked for yet. Rank 0 waits for rank 2, which waits for rank 1,
// which first sends rank 0 a window of messages. It ends only if the library takes them all in.
#include <vector>

#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

void receive_flood_last(Session& session) {
  Endpoint& endpoint = session.endpoint;
  const Bytes in = session.allocate(session.config.window);
  std::vector<Status> statuses(session.config.window);
  session.iterate([&](Iteration iteration) {
    const Picoseconds time = session.duration_of([&] {
      session.tell(1);
      session.hear(2);
      for (std::size_t next = 0; next < statuses.size(); ++next)
        statuses[next] = endpoint.recv(session.slot(in, next), {1});
    });
    session.record(time, statuses.size());
    for (std::size_t next = 0; next < statuses.size(); ++next)
      session.check(statuses[next], session.slot(in, next), Payload::of(1, iteration));
  });
}

/// A rendezvous cannot end before its receive is posted, so only eager sends are waited for at
/// once.
void send_flood(Session& session) {
  Endpoint& endpoint = session.endpoint;
  const Bytes out = session.allocate();
  const bool is_eager = session.config.bytes <= endpoint.config().eager_limit;
  std::vector<Request> sends(session.config.window);
  session.iterate([&](Iteration iteration) {
    Payload::of(session.rank, iteration).fill(out);
    session.hear(0);
    for (Request& send : sends) {
      send = endpoint.isend(out, {0});
      if (is_eager) endpoint.wait_all({&send, 1});
    }
    session.tell(2);
    for (const Request send : sends) endpoint.wait(send);
  });
}

void run_flood(Session& session) {
  if (session.rank == 0) return receive_flood_last(session);
  if (session.rank == 1) return send_flood(session);
  if (session.rank > 2) return;
  session.iterate([&](Iteration /*iteration*/) {
    session.hear(1);
    session.tell(0);
  });
}

}  // namespace

Pattern flood_pattern() {
  return {
      .name = "flood",
      .help =
          "Rank 1 sends a window of messages that rank 0 receives only once rank 1 has finished.",
      .least_ranks = 3,
      .computes = false,
      .plan = without_plan<run_flood>,
      .demand = [](const WorkloadConfig& config, const JobSpec& /*spec*/) {
        const double messages = config.window;
        return Demand{.payloads = messages + 1, .queued = messages};
      }};
}

}  // namespace pollab::workloads
