// A lock on a rank that has other things to do. Rank 0 is the origin, and the last rank the target.
// The target hears of the end from rank 1, so that it never expects anything from the origin.
#include <algorithm>

#include "pollab/engine/one_sided.hpp"
#include "pollab/experiments/workloads/pacer.hpp"
#include "pollab/experiments/workloads/pattern.hpp"

namespace pollab::workloads {
namespace {

constexpr Rank lock_origin = 0;
constexpr Rank lock_herald = 1;

/// What the target tells the origin at the start.
struct LockTerms {
  RemoteAddress memory;
  Picoseconds period{0};  ///< How often it looks for a request.
};

WindowAt locked_window(const Session& session) {
  return {session.size - 1, session.wildcard_context()};
}

/// How much of the target's computation a request may have to wait for.
Picoseconds deaf_time(const Session& session) {
  const EngineConfig& engine = session.endpoint.config();
  const bool thread_serves = engine.progress_thread == ProgressThread::polling ||
                             (engine.progress_thread == ProgressThread::interrupt &&
                              (engine.signal != Signal::none || engine.may_block()));
  return thread_serves ? Picoseconds{0} : session.config.compute;
}

// The window has two halves. Each iteration fills one, and reads back what the last left in the
// other.
void take_locks(Session& session) {
  Endpoint& endpoint = session.endpoint;
  OneSided& remote = endpoint.one_sided();
  const WindowAt at = locked_window(session);
  remote.open_window(at.window);
  LockTerms terms;
  const Bytes terms_bytes = std::as_writable_bytes(std::span{&terms, 1});
  endpoint.recv(terms_bytes, {.peer = at.rank, .context = setup_context});
  endpoint.forget_memory(terms_bytes);

  const auto half = [&](Iteration iteration) {
    return RemoteAddress{terms.memory.address + iteration % 2 * session.config.bytes,
                         terms.memory.key};
  };
  const Bytes out = session.allocate();
  const Bytes in = session.allocate();
  Pacer pacer{session, terms.period, session.config.pause_passes};
  const auto play = [&](Iteration iteration) {
    Payload::of(lock_origin, iteration + 1).fill(out);
    // Epochs stay as far apart with a thread, which would otherwise never get back to sleep.
    if (session.config.pause_passes > 0)
      session.pause(session.config.compute - deaf_time(session), terms.period);
    pacer.pause();
    const Picoseconds time = session.duration_of([&] {
      endpoint.wait(remote.lock(at, LockMode::exclusive));
      endpoint.detach(remote.get(in, at, half(iteration)));
      endpoint.detach(remote.put(out, at, half(iteration + 1)));
      endpoint.wait(remote.unlock(at));
    });
    session.record(time, 2);
    session.check(in, Payload::of(lock_origin, iteration), at.rank);
  };

  session.warm_up(play);
  session.tell(lock_herald);
  session.hear(at.rank);
  session.measure(play);
  session.count_only_messages();
  session.tell(lock_herald);
  remote.close_window(at.window);
}

void compute_until_told(Session& session) {
  Endpoint& endpoint = session.endpoint;
  const Request told = endpoint.irecv({}, {.peer = lock_herald, .context = setup_context});
  if (session.config.compute == Picoseconds{0}) {
    endpoint.wait(told);
    return;
  }
  do {
    endpoint.compute(session.config.compute);
  } while (!endpoint.test(told));
}

void be_locked(Session& session) {
  Endpoint& endpoint = session.endpoint;
  const WindowId window = locked_window(session).window;
  const Bytes memory = session.allocate(2);
  const Iteration first = session.first_timed() - session.config.warmup;
  Payload::of(lock_origin, first).fill(session.slot(memory, first % 2));
  endpoint.one_sided().open_window(window);
  const LockTerms terms{
      endpoint.one_sided().expose(window, memory),
      deaf_time(session) + waiting_period(endpoint.config(), measure_pass(session, lock_herald))};
  const ConstBytes terms_bytes = std::as_bytes(std::span{&terms, 1});
  endpoint.send(terms_bytes, {.peer = lock_origin, .context = setup_context});
  endpoint.forget_memory(terms_bytes);

  compute_until_told(session);
  session.earn_steady_rings(std::max(session.config.warmup, 1U));
  session.begin_region();
  session.tell(lock_origin);
  compute_until_told(session);
  session.end_region();

  endpoint.one_sided().close_window(window);
  const Iteration end = session.first_timed() + session.config.iterations;
  session.check(session.slot(memory, end % 2), Payload::of(lock_origin, end), lock_origin);
}

void run_passive_lock(Session& session) {
  const Rank target = locked_window(session).rank;
  if (session.rank == lock_origin) return take_locks(session);
  if (session.rank == target) return be_locked(session);
  if (session.rank != lock_herald) return;
  // The ends of the warm-up and of the timed iterations.
  for (int part = 0; part < 2; ++part) {
    session.hear(lock_origin);
    session.endpoint.send({}, {.peer = target, .context = setup_context});
  }
}

}  // namespace

Pattern passive_lock_pattern() {
  return {.name = "passive-lock",
          .help = "Rank 0 locks, reads and writes a window of the last rank, which is computing.",
          .least_ranks = 3,
          .paced = true,
          .plan = without_plan<run_passive_lock>,
          .demand = [](const WorkloadConfig& /*config*/, const JobSpec& /*spec*/) {
            return Demand{.payloads = 4};
          }};
}

}  // namespace pollab::workloads
