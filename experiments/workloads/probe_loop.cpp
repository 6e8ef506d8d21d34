// A server that probes, receives and works, and senders that all have more for it than it can do.
#include <algorithm>
#include <cmath>
#include <utility>

#include "pollab/experiments/workloads/pattern.hpp"
#include "pollab/experiments/workloads/prober.hpp"

namespace pollab::workloads {
namespace {

std::size_t backlog_of(const WorkloadConfig& config) {
  return static_cast<std::size_t>(std::lround(config.backlog * config.iterations));
}

/// Who has been served, and when.
class ServiceLog {
 public:
  ServiceLog(Rank senders, std::uint32_t messages_each, Picoseconds start)
      : senders_(static_cast<std::size_t>(senders), {.last_served = start}),
        messages_each_(messages_each) {}

  /// Returns how many of the sender's messages were served before this one.
  std::uint32_t add(Rank source, Picoseconds now) {
    Sender& sender = senders_.at(static_cast<std::size_t>(source - 1));
    longest_gap_ = std::max(longest_gap_, now - std::exchange(sender.last_served, now));
    // From then on, not every sender is backlogged, and in the end all have had the same.
    if (++sender.served == messages_each_ && !fairness_) fairness_ = jain_index();
    return sender.served - 1;
  }

  void give_figures(Session& session) const {
    session.give(Extra::fairness, fairness_.value());
    session.give(Extra::longest_gap_us, to_microseconds(longest_gap_));
  }

 private:
  struct Sender {
    std::uint32_t served = 0;
    Picoseconds last_served{0};
  };

  [[nodiscard]] double jain_index() const {
    double sum = 0;
    double squares = 0;
    for (const Sender& sender : senders_) {
      sum += sender.served;
      squares += static_cast<double>(sender.served) * sender.served;
    }
    return sum * sum / (static_cast<double>(senders_.size()) * squares);
  }

  std::vector<Sender> senders_;
  std::uint32_t messages_each_;
  std::optional<double> fairness_;
  Picoseconds longest_gap_{0};
};

/// Serves `messages_each` from every sender, whose payloads are numbered from `first`.
ServiceLog serve_all(Session& session, Prober& prober, Bytes in, Iteration first,
                     std::uint32_t messages_each) {
  const Rank senders = session.size - 1;
  ServiceLog log{senders, messages_each, session.endpoint.now()};
  LapTimer laps{session, static_cast<std::uint64_t>(senders)};
  for (std::int64_t left = std::int64_t{senders} * messages_each; left > 0; --left) {
    const Status status = prober.receive_next(in, session.wildcard_context());
    const std::uint32_t earlier = log.add(status.source, session.endpoint.now());
    session.check(status, in, Payload::of(status.source, first + earlier));
    prober.work();
    laps.count_message();
    session.note_iterations_done(first + messages_each - static_cast<Iteration>(left / senders));
  }
  return log;
}

void run_server(Session& session) {
  const WorkloadConfig& config = session.config;
  const Bytes in = session.allocate();
  Prober warming{session};
  session.warm_up_behind_rank_0([&] { serve_all(session, warming, in, 0, config.warmup); });
  if (backlog_of(config) > 0) {
    // Each sender's word follows its backlog, which is therefore here, unexpected.
    for (Rank left = session.size - 1; left > 0; --left) session.hear(any_source);
    session.wait_for_rank_0();
  }

  Prober prober{session};
  session.begin_region();
  const ServiceLog log = serve_all(session, prober, in, session.first_timed(), config.iterations);
  session.end_region();
  log.give_figures(session);
  prober.give_empty_probes();
}

void run_sender(Session& session) {
  Endpoint& endpoint = session.endpoint;
  const WorkloadConfig& config = session.config;
  const std::size_t backlog = backlog_of(config);
  const Bytes out = session.allocate(backlog + 1);
  const auto post = [&](Iteration iteration, std::size_t slot) {
    Payload::of(session.rank, iteration).fill(session.slot(out, slot));
    return endpoint.isend(session.slot(out, slot), {0, 0, session.wildcard_context()});
  };
  const auto send = [&](Iteration iteration) { endpoint.wait(post(iteration, backlog)); };
  session.warm_up_behind_rank_0([&] { Session::repeat(0, config.warmup, send); });

  session.begin_region();
  std::vector<Request> waiting(backlog);
  for (std::size_t next = 0; next < backlog; ++next)
    waiting[next] = post(session.first_timed() + next, next);
  if (backlog > 0) {
    session.tell(0);
    session.wait_for_rank_0();
  }
  Session::repeat(session.first_timed() + backlog, session.first_timed() + config.iterations, send);
  for (const Request request : waiting) endpoint.wait(request);
  session.end_region();
}

void run_probe_loop(Session& session) {
  if (session.config.replies) return run_request_reply(session);
  session.rank == 0 ? run_server(session) : run_sender(session);
}

Demand probe_loop_demand(const WorkloadConfig& config, const JobSpec& spec) {
  const double ranks = spec.ranks;
  if (config.replies) {
    const double open = ranks * std::min(config.window, config.iterations + config.warmup);
    return {.payloads = 2 * open + ranks,
            .queued = open,
            .peers_per_rank = 2.0 * (config.iterations + config.warmup)};
  }
  return {.payloads = ranks * static_cast<double>(backlog_of(config) + 1),
          .queued = ranks * std::max(config.iterations, config.warmup),
          .peers_per_rank = 4};
}

}  // namespace

Pattern probe_loop_pattern() {
  return {.name = "probe-loop",
          .help = "Rank 0 probes, receives and works, while all others have messages waiting.",
          .least_ranks = 2,
          .reports_message_rate = true,
          .plan = without_plan<run_probe_loop>,
          .demand = probe_loop_demand};
}

}  // namespace pollab::workloads
