#include "pollab/simmodels/cluster/kernel.hpp"

#include <cxxabi.h>
#include <malloc.h>

#include <cerrno>
#include <cmath>
#include <limits>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <utility>

#include "pollab/engine/errors.hpp"

namespace pollab::sim {
namespace {

/// The C++ runtime's record of a thread's exceptions, as the Itanium ABI lays it out. Actors share
/// one thread, so each takes its record along, or a rank could not wait inside a `catch`.
struct ExceptionsInFlight {
  void* caught = nullptr;
  unsigned uncaught = 0;

  static ExceptionsInFlight& of_this_thread() {
    return *reinterpret_cast<ExceptionsInFlight*>(abi::__cxa_get_globals());
  }
};

}  // namespace

Kernel::Kernel(SimgridPlatform& platform, const PlatformConfig& config, Rank& running_rank)
    : running_rank_(running_rank),
      in_lockstep_(config.network == NetworkModel::flow),
      platform_(platform),
      stack_bytes_(config.stack_bytes) {
  // SimGrid callocs each stack. Only as a mapping of its own does that leave the pages untouched.
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(std::min<std::size_t>(stack_bytes_, 32 << 20)));
  mallopt(M_MMAP_MAX, std::numeric_limits<int>::max());
}

void Kernel::spawn(Actor& actor, std::function<void()> body) {
  ++actor_count_;
  const simgrid::s4u::ActorPtr handle = simgrid::s4u::Actor::init("rank", platform_.actor_host());
  handle->set_stacksize(static_cast<unsigned>(Stack::allocation_for(stack_bytes_) / 1024));
  actor.handle = handle.get();
  handle->start([this, &actor, body = std::move(body)] {
    actor.stack = Stack(stack_bytes_, actor_count_);
    simgrid::s4u::this_actor::suspend();
    actor.stack.enter();
    body();
    // Freeing stacks one by one would be slower than leaving them to the end of the process.
    suspend();
  });
}

void Kernel::run(std::function<void()> on_standstill) {
  on_standstill_ = std::move(on_standstill);
  set_timer();
  simgrid::s4u::Engine::get_instance()->run();
  throw RunError("SimGrid stopped while messages were in flight");
}

void Kernel::resume(Actor& actor) {
  running_ = &actor;
  running_rank_ = actor.rank;
  actor.handle->resume();
}

void Kernel::suspend() {
  const Actor* self = std::exchange(running_, nullptr);
  running_rank_ = -1;
  const int error_number = errno;
  ExceptionsInFlight& shared = ExceptionsInFlight::of_this_thread();
  const ExceptionsInFlight own = std::exchange(shared, {});

  set_timer();
  simgrid::s4u::this_actor::suspend();

  self->stack.enter();
  shared = own;
  errno = error_number;
}

void Kernel::start_flow(Node from, Node to, std::uint64_t bytes, Event end) {
  ++flows_;
  platform_.start_flow(from, to, bytes, [this, end]() mutable {
    --flows_;
    end.time = std::max(now_, Picoseconds{std::llround(simgrid::s4u::Engine::get_clock() * 1e12)});
    schedule(end);
    if (running_ == nullptr) set_timer();
  });
}

void Kernel::set_timer() {
  if (timer_ != nullptr) std::exchange(timer_, nullptr)->remove();
  if (queue_.empty() && flows_ > 0) return;
  const Picoseconds due = queue_.empty() ? now_ : queue_.next_time();
  // SimGrid aborts on a date that rounding has put in its past.
  const double date =
      std::max(std::chrono::duration<double>{due}.count(), simgrid::s4u::Engine::get_clock());
  timer_ = simgrid::kernel::timer::Timer::set(date, [this, due] {
    timer_ = nullptr;
    run_events(due);
  });
}

void Kernel::run_events(Picoseconds due) {
  while (running_ == nullptr) {
    if (queue_.empty() && flows_ == 0) return on_standstill_();
    if (in_lockstep_ && queue_.next_time() > due) return set_timer();
    const Event event = queue_.pop();
    now_ = event.time;
    event.target->on_event(now_);
  }
}

}  // namespace pollab::sim
