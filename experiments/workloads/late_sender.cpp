// A receiver that waits for long: what that costs its core, and how late it notices the message.
//
// The two ranks may have no common clock. So rank 0 times the late message together with an empty
// answer, and sets that against the same exchange with a receiver that spins. Rank 0 itself always
// spins, or its own waking would count too.
#include <algorithm>
#include <array>
#include <numeric>

#include "pollab/experiments/workloads/pacer.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

constexpr std::size_t baseline_exchanges = 8 * Pacer::block;

/// Waits in a loop of tests, whatever engine.wait says.
Status spin_for(Endpoint& endpoint, Request request) {
  for (;;) {
    if (const std::optional<Status> status = endpoint.test(request)) return *status;
  }
}

Picoseconds time_exchange(Session& session, ConstBytes out) {
  Endpoint& endpoint = session.endpoint;
  return session.duration_of([&] {
    spin_for(endpoint, endpoint.isend(out, {session.partner()}));
    spin_for(endpoint, endpoint.irecv({}, {session.partner()}));
  });
}

/// The mean, less any exchange in which a rank of a real machine lost its core.
Picoseconds time_baseline(Session& session, Pacer& pacer, Bytes out) {
  std::array<Picoseconds, baseline_exchanges> times{};
  for (Iteration exchange = 0; exchange < times.size(); ++exchange) {
    Payload::of(0, exchange).fill(out);
    pacer.pause();
    times[exchange] = time_exchange(session, out);
  }
  std::sort(times.begin(), times.end());
  const auto end = std::upper_bound(times.begin(), times.end(), 4 * times[times.size() / 2]);
  return std::reduce(times.begin(), end) / (end - times.begin());
}

void send_late(Session& session) {
  const Bytes out = session.allocate();
  session.warm_up([&](Iteration iteration) {
    Payload::of(0, iteration).fill(out);
    time_exchange(session, out);
  });

  const Picoseconds pass = session.hear(session.partner());
  const std::uint32_t passes = session.config.pause_passes;
  Pacer prompt_pacer{session, pass, passes};
  const Picoseconds answer = time_baseline(session, prompt_pacer, {}) / 2;
  const Picoseconds to_spinner = time_baseline(session, prompt_pacer, out) - answer;

  // One period is enough to break the phase, and more would lengthen the delay.
  Pacer late_pacer{session, waiting_period(session.endpoint.config(), pass), std::min(passes, 1U)};
  session.measure([&](Iteration iteration) {
    Payload::of(0, iteration).fill(out);
    session.endpoint.sleep(session.config.delay);
    late_pacer.pause();
    session.record(std::max(Picoseconds{0}, time_exchange(session, out) - answer), 1);
  });
  session.count_only_messages();
  session.give(Extra::wake_latency_us, to_microseconds(session.mean_sample() - to_spinner));
}

void await_late_sender(Session& session) {
  Endpoint& endpoint = session.endpoint;
  const Bytes in = session.allocate();
  const auto answer = [&](const Status& status, ConstBytes received, Iteration iteration) {
    endpoint.send({}, {0});
    session.check(status, received, Payload::of(0, iteration));
  };
  const auto wait_and_answer = [&](Iteration iteration) {
    answer(endpoint.recv(in, {0}), in, iteration);
  };

  session.warm_up(wait_and_answer);
  session.tell(0, measure_pass(session, 0));
  for (const Bytes buffer : {Bytes{}, in}) {
    for (Iteration exchange = 0; exchange < baseline_exchanges; ++exchange)
      answer(spin_for(endpoint, endpoint.irecv(buffer, {.peer = 0})), buffer, exchange);
  }
  session.measure(wait_and_answer);
}

void run_late_sender(Session& session) {
  if (session.rank == 0) send_late(session);
  if (session.rank == session.partner()) await_late_sender(session);
}

RankProgram plan_late_sender(const WorkloadConfig& config, const JobSpec& spec) {
  check_partner(config, spec);
  return run_late_sender;
}

}  // namespace

Pattern late_sender_pattern() {
  return {.name = "late-sender",
          .help = "Rank 0's partner waits for a message that comes after workload.delay.",
          .least_ranks = 2,
          .paced = true,
          .plan = plan_late_sender,
          .demand = [](const WorkloadConfig& /*config*/, const JobSpec& /*spec*/) {
            return Demand{.payloads = 2};
          }};
}

}  // namespace pollab::workloads
