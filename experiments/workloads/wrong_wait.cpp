// A correct program that hangs if a rank polls only for the request that it waits on. Rank 0 waits
// for rank 2, which waits for rank 1, which waits for rank 0 to match a receive that it has posted.
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

void wait_in_awkward_order(Session& session) {
  Endpoint& endpoint = session.endpoint;
  const Bytes from_1 = session.allocate();
  const Bytes from_2 = session.allocate();
  session.iterate([&](Iteration iteration) {
    Status status_1;
    Status status_2;
    const Picoseconds time = session.duration_of([&] {
      const Request receive_1 = endpoint.irecv(from_1, {1});
      const Request receive_2 = endpoint.irecv(from_2, {2});
      status_2 = endpoint.wait(receive_2);
      status_1 = endpoint.wait(receive_1);
    });
    session.record(time, 2);
    session.check(status_1, from_1, Payload::of(1, iteration));
    session.check(status_2, from_2, Payload::of(2, iteration));
  });
}

/// Nothing hangs without rings between ranks 0 and 1, and the run itself may be too short to earn
/// them. The last exchange makes sure that both offers have been read.
void earn_rings(Session& session) {
  constexpr std::uint32_t highest_threshold = 100'000;
  const EngineConfig& engine = session.endpoint.config();
  if (engine.fast_path != FastPath::adaptive || engine.ring_threshold > highest_threshold) return;
  for (std::uint32_t exchange = 0; exchange <= engine.ring_threshold; ++exchange) {
    if (session.rank == 0) session.tell(1);
    session.hear(1 - session.rank);
    if (session.rank == 1) session.tell(0);
  }
}

void run_wrong_wait(Session& session) {
  if (session.rank <= 1 && !session.is_repeat()) earn_rings(session);
  if (session.rank == 0) return wait_in_awkward_order(session);
  if (session.rank > 2) return;
  Endpoint& endpoint = session.endpoint;
  const Bytes out = session.allocate();
  session.iterate([&](Iteration iteration) {
    Payload::of(session.rank, iteration).fill(out);
    if (session.rank == 1) {
      endpoint.send(out, {0}, {.synchronous = true});
      endpoint.send({}, {2});
    } else {
      endpoint.recv({}, {1});
      endpoint.send(out, {0});
    }
  });
}

}  // namespace

Pattern wrong_wait_pattern() {
  return {.name = "wrong-wait",
          .help =
              "Rank 0 posts receives from ranks 1 and 2 and waits on 2 first. Rank 1 sends "
              "synchronously to 0, and then releases 2.",
          .least_ranks = 3,
          .computes = false,
          .plan = without_plan<run_wrong_wait>,
          .demand = [](const WorkloadConfig& /*config*/, const JobSpec& /*spec*/) {
            return Demand{.payloads = 4};
          }};
}

}  // namespace pollab::workloads
