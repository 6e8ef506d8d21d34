// Latency: rank 0 sends, and times the answer.
#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/workloads/pacer.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

enum PingTag : Tag { ping_tag, early_tag, unexpected_tag };

/// The ranks other than the two partners are numbered from zero, in order.
Rank bystander_number(const Session& session) {
  return session.rank - (session.rank < session.partner() ? 1 : 2);
}

Rank bystander(const Session& session, Rank number) {
  return number + (number + 1 < session.partner() ? 1 : 2);
}

Rank early_peer_count(const WorkloadConfig& config, Rank ranks) {
  return std::min(config.early_peers, ranks - 2);
}

/// One side of an exchange. Payloads are filled and checked while no clock runs.
class Player {
 public:
  explicit Player(Session& session)
      : session_(session), out_(session.allocate()), in_(session.allocate()) {}

  void ping(Rank peer, Iteration iteration, Pacer* pacer = nullptr) {
    Payload::of(session_.rank, iteration).fill(out_);
    if (pacer != nullptr) pacer->pause();
    Status status;
    const Picoseconds round_trip = session_.duration_of([&] {
      session_.endpoint.send(out_, {peer, ping_tag, session_.wildcard_context()});
      status = receive(peer);
    });
    session_.record(round_trip / 2, 1);
    session_.check(status, in_, Payload::of(peer, iteration));
  }

  template <class Action>
  void pong(Iteration iteration, Action before_answering) {
    Payload::of(session_.rank, iteration).fill(out_);
    const Status status = receive(0);
    before_answering();
    session_.endpoint.send(out_, {0, ping_tag, session_.wildcard_context()});
    session_.check(status, in_, Payload::of(0, iteration));
  }

  /// Tells rank 0 how often this rank looks for a ping, and thereby that it is ready.
  void send_period() {
    if (!exchanges_period()) return;
    const Picoseconds pass = measure_pass(session_, source_for(0));
    session_.tell(0, waiting_period(session_.endpoint.config(), pass));
  }

  Pacer pacer_for(Rank peer) {
    return {session_, exchanges_period() ? session_.hear(peer) : Picoseconds{0},
            session_.config.pause_passes};
  }

 private:
  /// In a step, that would be timed.
  [[nodiscard]] bool exchanges_period() const {
    return !session_.is_step() || session_.config.pause_passes > 0;
  }

  [[nodiscard]] Rank source_for(Rank peer) const {
    return session_.config.receive == ReceiveStyle::wildcard ? any_source : peer;
  }

  Status receive(Rank peer) {
    const Envelope from{source_for(peer), ping_tag, session_.wildcard_context()};
    if (session_.config.receive == ReceiveStyle::probe) session_.endpoint.probe(from);
    return session_.endpoint.recv(in_, from);
  }

  Session& session_;
  Bytes out_;
  Bytes in_;
};

/// One early peer at a time, so that they do not flood the receive queue.
void receive_early_traffic(Session& session) {
  if (session.is_repeat()) return;
  for (Rank number = 0; number < early_peer_count(session.config, session.size); ++number) {
    const Rank peer = bystander(session, number);
    session.tell(peer);
    for (std::uint32_t left = session.endpoint.config().ring_threshold; left > 0; --left)
      session.endpoint.recv({}, {peer, early_tag});
  }
}

void send_early_traffic(Session& session) {
  for (const Rank target : {0, session.partner()}) {
    session.hear(target);
    for (std::uint32_t left = session.endpoint.config().ring_threshold; left > 0; --left)
      session.endpoint.send({}, {target, early_tag});
  }
}

/// The first bystander sends a batch whenever rank 0 asks, and says when it has.
void send_unexpected(Session& session) {
  const Bytes out = session.allocate();
  std::vector<Request> sends(session.config.unexpected);
  session.iterate([&](Iteration iteration) {
    Payload::of(session.rank, iteration).fill(out);
    session.hear(0);
    for (Request& send : sends)
      send = session.endpoint.isend(out, {session.partner(), unexpected_tag});
    session.tell(0);
    session.endpoint.wait_all(sends);
    for (const Request send : sends) session.endpoint.release(send);
  });
  session.count_only_messages();
}

void ping_partner(Session& session) {
  Player player{session};
  const auto ping = [&](Iteration iteration, Pacer* pacer) {
    session.cool_caches_before(iteration);
    if (session.config.unexpected > 0) {
      session.tell(bystander(session, 0));
      session.hear(bystander(session, 0));
    }
    player.ping(session.partner(), iteration, pacer);
  };
  receive_early_traffic(session);
  session.warm_up([&](Iteration iteration) { ping(iteration, nullptr); });
  Pacer pacer = player.pacer_for(session.partner());
  session.measure([&](Iteration iteration) { ping(iteration, &pacer); });
}

void answer_pings(Session& session) {
  Player player{session};
  const Rank sender = bystander(session, 0);
  const Bytes batch = session.allocate(session.config.unexpected);
  std::vector<Status> statuses(session.config.unexpected);
  const auto pong = [&](Iteration iteration) {
    session.cool_caches_before(iteration);
    player.pong(iteration, [&] {
      for (std::size_t next = 0; next < statuses.size(); ++next)
        statuses[next] = session.endpoint.recv(session.slot(batch, next), {sender, unexpected_tag});
    });
    for (std::size_t next = 0; next < statuses.size(); ++next)
      session.check(statuses[next], session.slot(batch, next), Payload::of(sender, iteration));
  };
  receive_early_traffic(session);
  session.warm_up(pong);
  player.send_period();
  session.measure(pong);
  session.count_only_messages();
}

void run_pingpong(Session& session) {
  if (session.rank == 0) return ping_partner(session);
  if (session.rank == session.partner()) return answer_pings(session);
  const Rank number = bystander_number(session);
  if (number < session.config.early_peers && !session.is_repeat()) send_early_traffic(session);
  if (number == 0 && session.config.unexpected > 0) send_unexpected(session);
}

RankProgram plan_pingpong(const WorkloadConfig& config, const JobSpec& spec) {
  check_partner(config, spec);
  if (config.unexpected > 0 && spec.ranks < 3)
    throw InputError{"workload.unexpected: a third rank sends them; use at least 3 ranks"};
  constexpr std::int64_t most_early_messages = 100'000'000;
  if (std::int64_t{early_peer_count(config, spec.ranks)} * spec.engine.ring_threshold >
      most_early_messages) {
    throw InputError{
        "workload.early_peers: each sends engine.ring_threshold messages, and the product may be "
        "at most " +
        std::to_string(most_early_messages) + "; lower one of them"};
  }
  return run_pingpong;
}

void run_pingpong_all(Session& session) {
  Player player{session};
  const Rank last = session.size - 1;
  if (session.rank != 0) {
    const auto pong = [&](Iteration iteration) {
      session.cool_caches_before(iteration);
      player.pong(iteration, [] {});
    };
    session.warm_up(pong);
    if (session.rank == last) player.send_period();
    session.measure(pong);
    return session.count_only_messages();
  }
  const auto ping_all = [&](Iteration iteration, Pacer* pacer) {
    session.cool_caches_before(iteration);
    for (Rank peer = 1; peer <= last; ++peer) player.ping(peer, iteration, pacer);
  };
  session.warm_up([&](Iteration iteration) { ping_all(iteration, nullptr); });
  Pacer pacer = player.pacer_for(last);
  session.measure([&](Iteration iteration) { ping_all(iteration, &pacer); });
}

}  // namespace

Pattern pingpong_pattern() {
  return {.name = "pingpong",
          .help = "Rank 0 and its partner, by default the last rank, take turns to send.",
          .least_ranks = 2,
          .paced = true,
          .plan = plan_pingpong,
          .demand = [](const WorkloadConfig& config, const JobSpec& spec) {
            const double early = config.early_peers > 0 ? spec.engine.ring_threshold : 0;
            return Demand{.payloads = 5.0 + config.unexpected, .queued = early + config.unexpected};
          }};
}

Pattern pingpong_all_pattern() {
  return {.name = "pingpong-all",
          .help = "Rank 0 plays ping-pong with each other rank in turn.",
          .least_ranks = 2,
          .paced = true,
          .plan = without_plan<run_pingpong_all>,
          .demand = [](const WorkloadConfig& /*config*/, const JobSpec& spec) {
            return Demand{.payloads = 2.0 * spec.ranks, .peers_per_rank = 2};
          }};
}

}  // namespace pollab::workloads
