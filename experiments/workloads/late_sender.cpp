// A receiver that waits for long: what that costs its core, and how late it notices the message.
//
// The receiver answers with the time at which it had the message. If the ranks share a clock, that
// gives the one-way time exactly. A round trip would not: rank 0 sees the answer only when its own
// scan comes round, which rounds the time up to whole passes. It serves only between machines.
#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "pollab/experiments/workloads/pacer.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

/// Exchanges in which both ways carry an answer's bytes, so that one way is half of it.
constexpr Iteration symmetric_exchanges = 4 * Pacer::block;

/// The timed iterations, without their delays and to a receiver that spins. Its messages land at
/// the same points of the scan, so that the luck of those points drops out of the difference.
struct Rehearsal {
  explicit Rehearsal(const WorkloadConfig& config)
      : exchanges(std::min<Iteration>(config.iterations, most_exchanges)),
        repeats((least_exchanges + exchanges - 1) / exchanges) {}

  static constexpr Iteration least_exchanges = 64;
  static constexpr Iteration most_exchanges = 4096;
  Iteration exchanges;
  Iteration repeats;
};

struct TimedExchange {
  Picoseconds sent;
  Picoseconds received;  ///< By the receiver's clock.
  Picoseconds answered;

  [[nodiscard]] Picoseconds round_trip() const { return answered - sent; }
};

/// Waits in a loop of tests, whatever engine.wait says.
Status spin_for(Endpoint& endpoint, Request request) {
  for (;;) {
    if (const std::optional<Status> status = endpoint.test(request)) return *status;
  }
}

/// The mean, less any exchange in which a rank of a real machine lost its core.
template <class Time>
Picoseconds undisturbed_mean(std::span<const TimedExchange> exchanges, Time time_of) {
  std::vector<Picoseconds> times;
  for (const TimedExchange& exchange : exchanges) times.push_back(std::invoke(time_of, exchange));
  std::sort(times.begin(), times.end());
  const auto end = std::upper_bound(times.begin(), times.end(), 4 * times[times.size() / 2]);
  return std::reduce(times.begin(), end) / (end - times.begin());
}

/// Rank 0 always spins, or its own waking would count too.
class LateSender {
 public:
  explicit LateSender(Session& session) : session_(session), out_(session.allocate()) {}

  void run() {
    session_.warm_up([&](Iteration iteration) { exchange(out_, iteration); });
    pass_ = session_.hear(session_.partner());
    session_.begin_baseline();
    const Picoseconds answer = time_answer();
    const std::vector<TimedExchange> rehearsed = rehearse();

    session_.begin_region();
    const std::vector<TimedExchange> late = send_late();
    const auto one_way = [&](const TimedExchange& times) {
      return clocks_agree_ ? times.received - times.sent
                           : std::max(Picoseconds{0}, times.round_trip() - answer);
    };
    for (const TimedExchange& times : late) session_.record(one_way(times), 1);
    session_.end_region();
    session_.count_only_messages();
    // Without pauses, the two kinds of message would land at different points of the scan.
    if (session_.config.pause_passes > 0)
      session_.give(Extra::wake_latency_us,
                    to_microseconds(session_.mean_sample() - undisturbed_mean(rehearsed, one_way)));
    session_.endpoint.forget_memory(answer_bytes());
    session_.endpoint.forget_memory(like_an_answer_);
  }

 private:
  Picoseconds time_answer() {
    Pacer pacer{session_, pass_, session_.config.pause_passes};
    std::vector<TimedExchange> times;
    for (Iteration next = 0; next < symmetric_exchanges; ++next)
      times.push_back(exchange(like_an_answer_, next, &pacer));
    return undisturbed_mean(times, &TimedExchange::round_trip) / 2;
  }

  std::vector<TimedExchange> rehearse() {
    const Rehearsal rehearsal{session_.config};
    exchange(out_, 0);  // This may register the buffers.
    std::vector<TimedExchange> times;
    for (Iteration repeat = 0; repeat < rehearsal.repeats; ++repeat) {
      Pacer pacer{session_, pass_, session_.config.pause_passes};
      for (Iteration next = 0; next < rehearsal.exchanges; ++next)
        times.push_back(exchange(out_, times.size(), &pacer));
    }
    return times;
  }

  std::vector<TimedExchange> send_late() {
    const WorkloadConfig& config = session_.config;
    // One period is enough to break the phase, and more would lengthen the delay.
    Pacer pacer{session_, waiting_period(session_.endpoint.config(), pass_),
                std::min(config.pause_passes, 1U)};
    std::vector<TimedExchange> times;
    for (Iteration done = 0; done < config.iterations; ++done) {
      session_.endpoint.sleep(config.delay);
      times.push_back(exchange(out_, config.warmup + done, &pacer));
      session_.endpoint.annotate({.kind = Annotation::Kind::end_span_at,
                                  .counted = times.back().received - times.back().sent});
    }
    return times;
  }

  TimedExchange exchange(Bytes out, Iteration iteration, Pacer* pacer = nullptr) {
    Endpoint& endpoint = session_.endpoint;
    Payload::of(0, iteration).fill(out);
    // The receiver's scan began anew when it had the last message.
    if (pacer != nullptr) pacer->pause(last_received_);
    session_.begin_sample();
    const Picoseconds sent = endpoint.now();
    spin_for(endpoint, endpoint.isend(out, {session_.partner()}));
    spin_for(endpoint, endpoint.irecv(answer_bytes(), {session_.partner()}));
    const Picoseconds answered = endpoint.now();
    if (last_received_ < sent || last_received_ > answered) clocks_agree_ = false;
    return {sent, last_received_, answered};
  }

  Bytes answer_bytes() { return std::as_writable_bytes(std::span{&last_received_, 1}); }

  Session& session_;
  Bytes out_;
  std::array<std::byte, sizeof(Picoseconds)> like_an_answer_{};
  Picoseconds last_received_{0};
  Picoseconds pass_{0};
  bool clocks_agree_ = true;
};

void await_late_sender(Session& session) {
  Endpoint& endpoint = session.endpoint;
  const Bytes in = session.allocate();
  std::array<std::byte, sizeof(Picoseconds)> like_an_answer{};
  Picoseconds received{0};
  const ConstBytes answer_bytes = std::as_bytes(std::span{&received, 1});
  const auto answer = [&](const Status& status, ConstBytes buffer, Iteration iteration) {
    received = endpoint.now();
    spin_for(endpoint, endpoint.isend(answer_bytes, {0}));
    session.check(status, buffer, Payload::of(0, iteration));
  };
  const auto wait_and_answer = [&](Iteration iteration) {
    answer(endpoint.recv(in, {0}), in, iteration);
  };
  const auto spin_and_answer = [&](Bytes buffer, Iteration exchanges) {
    for (Iteration next = 0; next < exchanges; ++next)
      answer(spin_for(endpoint, endpoint.irecv(buffer, {.peer = 0})), buffer, next);
  };

  session.warm_up(wait_and_answer);
  session.tell(0, measure_pass(session, 0));
  session.begin_baseline();
  spin_and_answer(like_an_answer, symmetric_exchanges);
  const Rehearsal rehearsal{session.config};
  spin_and_answer(in, 1);
  spin_and_answer(in, rehearsal.repeats * rehearsal.exchanges);
  session.measure(wait_and_answer);
  endpoint.forget_memory(answer_bytes);
  endpoint.forget_memory(like_an_answer);
}

/// A step's time is taken from outside, so it needs no answer and no rehearsal.
void run_late_sender_step(Session& session) {
  const bool sends = session.rank == 0;
  if (!sends && session.rank != session.partner()) return;
  const Bytes buffer = session.allocate();
  session.measure([&](Iteration iteration) {
    const Payload payload = Payload::of(0, iteration);
    if (!sends) return session.check(session.endpoint.recv(buffer, {0}), buffer, payload);
    payload.fill(buffer);
    session.endpoint.sleep(session.config.delay);
    session.endpoint.send(buffer, {session.partner()});
  });
}

void run_late_sender(Session& session) {
  if (session.is_step()) return run_late_sender_step(session);
  if (session.rank == 0) LateSender{session}.run();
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
          .computes = false,
          .plan = plan_late_sender,
          .demand = [](const WorkloadConfig& /*config*/, const JobSpec& /*spec*/) {
            return Demand{.payloads = 2};
          }};
}

}  // namespace pollab::workloads
