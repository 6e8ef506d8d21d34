// Many senders, and one receiver that does not know who is next.
#include <algorithm>

#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

void send_incast(Session& session) {
  const Bytes out = session.allocate();
  const auto send = [&](Iteration iteration) {
    Payload::of(session.rank, iteration).fill(out);
    session.endpoint.send(out, {0, 0, session.wildcard_context()});
  };
  session.warm_up_behind_rank_0([&] { Session::repeat(0, session.config.warmup, send); });
  session.measure(send);
}

void receive_incast(Session& session) {
  const Bytes in = session.allocate();
  const auto senders = static_cast<std::uint64_t>(session.size - 1);
  std::vector<Iteration> received(senders + 1, session.first_timed() - session.config.warmup);
  const auto receive_from_anyone = [&](Iteration /*iteration*/) {
    const Picoseconds time = session.duration_of([&] {
      for (std::uint64_t left = senders; left > 0; --left) {
        const Status status =
            session.endpoint.recv(in, {any_source, 0, session.wildcard_context()});
        Iteration& next = received.at(static_cast<std::size_t>(status.source));
        session.check(status, in, Payload::of(status.source, next++));
      }
    });
    session.record(time, senders);
  };
  session.warm_up_behind_rank_0(
      [&] { Session::repeat(0, session.config.warmup, receive_from_anyone); });
  session.measure(receive_from_anyone);
}

void run_incast(Session& session) {
  session.rank == 0 ? receive_incast(session) : send_incast(session);
}

}  // namespace

Pattern incast_pattern() {
  return {.name = "incast",
          .help = "All other ranks send to rank 0 as fast as they can. It uses wildcard receives.",
          .least_ranks = 2,
          .reports_message_rate = true,
          .computes = false,
          .plan = without_plan<run_incast>,
          .demand = [](const WorkloadConfig& config, const JobSpec& spec) {
            const double ranks = spec.ranks;
            return Demand{.payloads = ranks,
                          .queued = ranks * std::max(config.iterations, config.warmup),
                          .peers_per_rank = 4};
          }};
}

}  // namespace pollab::workloads
