// Throughput of a one-way stream: a window of sends, and one acknowledgement.
#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

// Every message is checked before the acknowledgement, which says how long that took. The sender
// leaves it out of its sample. In the simulator it takes no time.
using CheckingTime = Picoseconds;

void send_windows(Session& session, Rank receiver) {
  Endpoint& endpoint = session.endpoint;
  const Bytes out = session.allocate();
  std::vector<Request> sends(session.config.window);
  session.iterate([&](Iteration iteration) {
    Payload::of(session.rank, iteration).fill(out);
    CheckingTime checking{0};
    const Picoseconds total = session.duration_of([&] {
      for (Request& send : sends) send = endpoint.isend(out, {receiver});
      endpoint.wait_all(sends);
      for (const Request send : sends) endpoint.release(send);
      checking = session.hear(receiver);
    });
    session.record(total - checking, sends.size());
  });
}

void receive_windows(Session& session, Rank sender) {
  Endpoint& endpoint = session.endpoint;
  const Bytes in = session.allocate(session.config.window);
  std::vector<Request> receives(session.config.window);
  std::vector<Status> statuses(receives.size());
  session.iterate([&](Iteration iteration) {
    for (std::size_t next = 0; next < receives.size(); ++next)
      receives[next] = endpoint.irecv(session.slot(in, next), {sender});
    endpoint.wait_all(receives);
    for (std::size_t next = 0; next < receives.size(); ++next)
      statuses[next] = endpoint.release(receives[next]);
    const CheckingTime checking = session.duration_of([&] {
      const Payload expected = Payload::of(sender, iteration);
      for (std::size_t next = 0; next < receives.size(); ++next)
        session.check(statuses[next], session.slot(in, next), expected);
    });
    session.tell(sender, checking);
  });
}

void run_bandwidth(Session& session) {
  const Rank first_receiver = session.size - session.config.pairs;
  if (session.rank < session.config.pairs) send_windows(session, session.rank + first_receiver);
  if (session.rank >= first_receiver) receive_windows(session, session.rank - first_receiver);
}

RankProgram plan_bandwidth(const WorkloadConfig& config, const JobSpec& spec) {
  if (config.pairs > spec.ranks / 2) {
    throw InputError{"workload.pairs: " + std::to_string(config.pairs) + " pairs need " +
                     std::to_string(2 * config.pairs) + " ranks, and the job has " +
                     std::to_string(spec.ranks)};
  }
  return run_bandwidth;
}

}  // namespace

Pattern bandwidth_pattern() {
  return {.name = "bandwidth",
          .help = "The first rank sends windows of messages to the last.",
          .least_ranks = 2,
          .reports_message_rate = true,
          .computes = false,
          .plan = plan_bandwidth,
          .demand = [](const WorkloadConfig& config, const JobSpec& /*spec*/) {
            const double messages = static_cast<double>(config.pairs) * config.window;
            return Demand{.payloads = messages + config.pairs, .queued = messages};
          }};
}

}  // namespace pollab::workloads
