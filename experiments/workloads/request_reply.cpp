// Every rank is both a client and a server, as in a distributed hash table. It keeps a window of
// requests open, and probes for the requests of others and for the replies to its own.
#include <algorithm>
#include <deque>

#include "pollab/experiments/workloads/prober.hpp"

namespace pollab::workloads {
namespace {

/// Sends that nobody waits for, each with a buffer of its own until it is complete.
class Outbox {
 public:
  explicit Outbox(Session& session) : session_(session) {}

  /// The payload is numbered by the tag.
  void send(Envelope to) {
    const Bytes buffer = free_buffer();
    Payload::of(session_.rank, static_cast<std::uint64_t>(to.tag)).fill(buffer);
    sends_.push_back({session_.endpoint.isend(buffer, to), buffer});
  }

  /// The buffers stay, so that those of the warm-up serve the timed iterations too.
  void flush() {
    for (const Send& send : sends_) session_.endpoint.wait_all({&send.request, 1});
  }

  /// After the last `flush`.
  void close() {
    for (const Send& send : sends_) session_.endpoint.release(send.request);
  }

 private:
  struct Send {
    Request request;
    Bytes buffer;
  };

  // It does not poll, which would hide the effect of engine.probe_progress.
  Bytes free_buffer() {
    if (sends_.empty() || !session_.endpoint.status(sends_.front().request))
      return session_.allocate();
    const Send oldest = sends_.front();
    sends_.pop_front();
    session_.endpoint.release(oldest.request);
    return oldest.buffer;
  }

  Session& session_;
  std::deque<Send> sends_;
};

/// An even tag is a request, and the odd one after it is the reply.
Tag request_tag(Iteration iteration) {
  constexpr Iteration most_tags = 1 << 30;
  return static_cast<Tag>(2 * iteration % most_tags);
}

/// All ranks ask at the same distance, so each has one request to answer for each that it makes.
Rank server_for(const Session& session, Iteration iteration) {
  const auto others = static_cast<std::uint64_t>(session.size - 1);
  const auto distance = static_cast<Rank>(1 + mix(session.seed, iteration) % others);
  return (session.rank + distance) % session.size;
}

void request_and_reply(Session& session, Prober& prober, Outbox& outbox, Context context, Bytes in,
                       Iteration next, Iteration end) {
  const auto request = [&] {
    outbox.send({server_for(session, next), request_tag(next), context});
    ++next;
  };
  LapTimer laps{session, 2};
  const std::uint64_t arrivals = 2 * (end - next);
  for (std::uint32_t open = 0; open < session.config.window && next < end; ++open) request();

  for (std::uint64_t left = arrivals; left > 0; --left) {
    const Status status = prober.receive_next(in, context);
    session.check(status, in, Payload::of(status.source, static_cast<std::uint64_t>(status.tag)));
    if (status.tag % 2 == 0) {
      prober.work();
      outbox.send({status.source, status.tag + 1, context});
    } else if (next < end) {
      request();
    }
    laps.count_message();
    session.note_iterations_done(next);
  }
  outbox.flush();
}

}  // namespace

void run_request_reply(Session& session) {
  const Iteration warmup = session.config.warmup;
  Outbox outbox{session};
  const Bytes in = session.allocate();
  Prober warming{session};
  request_and_reply(session, warming, outbox, warmup_context, in, 0, warmup);
  session.earn_steady_rings(warmup);

  Prober prober{session};
  session.begin_region();
  request_and_reply(session, prober, outbox, session.wildcard_context(), in, session.first_timed(),
                    session.first_timed() + session.config.iterations);
  session.end_region();
  outbox.close();
  prober.give_empty_probes();
}

}  // namespace pollab::workloads
