// A receive after computation: the message has long been there, and only finding it takes time.
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

// The two small exchanges around each message see to it that it is sent as the computation begins,
// and that nothing else arrives before it has been received.
void send_early(Session& session) {
  const Rank partner = session.partner();
  const Bytes out = session.allocate();
  session.iterate([&](Iteration iteration) {
    Payload::of(0, iteration).fill(out);
    session.hear(partner);
    const Request send = session.endpoint.isend(out, {partner});
    session.compute_before(iteration);
    session.endpoint.wait(send);
    session.hear(partner);
    session.tell(partner);
  });
  session.count_only_messages();
}

void receive_late(Session& session) {
  const Bytes in = session.allocate();
  session.iterate([&](Iteration iteration) {
    session.tell(0);
    session.compute_before(iteration);
    Status status;
    session.record(session.duration_of([&] { status = session.endpoint.recv(in, {0}); }), 1);
    session.check(status, in, Payload::of(0, iteration));
    session.tell(0);
    session.hear(0);
  });
}

void run_late_receiver(Session& session) {
  if (session.rank == 0) return send_early(session);
  if (session.rank == session.partner()) return receive_late(session);
  // The others take their part of the caches and of the memory's bandwidth.
  session.iterate([&](Iteration iteration) { session.compute_before(iteration); });
  session.count_only_messages();
}

RankProgram plan_late_receiver(const WorkloadConfig& config, const JobSpec& spec) {
  check_partner(config, spec);
  return run_late_receiver;
}

}  // namespace

Pattern late_receiver_pattern() {
  return {.name = "late-receiver",
          .help = "Rank 0's partner computes, and then receives a message that came meanwhile.",
          .least_ranks = 2,
          .plan = plan_late_receiver,
          .demand = [](const WorkloadConfig& /*config*/, const JobSpec& /*spec*/) {
            return Demand{.payloads = 2};
          }};
}

}  // namespace pollab::workloads
