#include "pollab/simmodels/cluster/kernel.hpp"

#include <cxxabi.h>

#include <cerrno>
#include <utility>

#include "pollab/engine/errors.hpp"

namespace pollab::sim {

/// The C++ runtime's record of a thread's exceptions, as the Itanium ABI lays it out. Actors share
/// one thread, so each takes its record along, or a rank could not wait inside a `catch`.
struct Kernel::ExceptionsInFlight {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

namespace {

/// So many events ahead, the target is prefetched, and then what it points to.
constexpr std::size_t far_events = 24;
constexpr std::size_t near_events = 12;

}  // namespace

Kernel::Kernel(Scheduler& scheduler, const PlatformConfig& config, Rank& running_rank)
    : running_rank_(running_rank),
      exceptions_(*reinterpret_cast<ExceptionsInFlight*>(abi::__cxa_get_globals())),
      error_number_(errno),
      in_lockstep_(config.network == NetworkModel::flow),
      scheduler_(scheduler),
      config_(config) {}

void Kernel::run(std::function<void()> on_standstill) {
  on_standstill_ = std::move(on_standstill);
  set_timer();
  scheduler_.run([this](Picoseconds due) { run_events(due); });
  throw RunError("SimGrid stopped while messages were in flight");
}

void Kernel::resume(Actor& actor) {
  running_ = &actor;
  running_rank_ = actor.rank;
  actor.stack.enter();
  running_ = nullptr;
  running_rank_ = -1;
}

void Kernel::suspend() {
  const int error_number = error_number_;
  const ExceptionsInFlight own = std::exchange(exceptions_, {});
  running_->stack.leave();
  exceptions_ = own;
  error_number_ = error_number;
}

void Kernel::start_flow(Node from, Node to, std::uint64_t bytes, Event end) {
  ++flows_;
  scheduler_.start_flow(from, to, bytes, [this, end](Picoseconds now) mutable {
    --flows_;
    end.time = std::max(now_, now);
    schedule(end);
    set_timer();
  });
}

void Kernel::set_timer() {
  scheduler_.cancel_timer();
  if (queue_.empty() && flows_ > 0) return;
  scheduler_.set_timer(queue_.empty() ? now_ : queue_.next_time());
}

void Kernel::prefetch_in_time(const void* base, Lines lines) {
  prefetches_.add(base, lines, popped_events_ + near_events - 3);
}

void Kernel::prefetch_upcoming() {
  constexpr std::size_t target_bytes = 128;
  queue_.show_upcoming<0>(far_events, [](const Event& far) {
    prefetch_line(far.target);
    // Without a branch, which could not be predicted.
    prefetch_line(reinterpret_cast<const char*>(far.target) +
                  (far.wakes_thread() ? target_bytes - host_line_bytes : 0));
  });
  queue_.show_upcoming<1>(near_events, [](const Event& near) { near.target->prefetch(); });
  prefetches_.trickle();
  prefetches_.catch_up(++popped_events_);
}

[[gnu::flatten]] void Kernel::run_events(Picoseconds due) {
  for (;;) {
    if (queue_.empty() && flows_ == 0) return on_standstill_();
    if (in_lockstep_ && queue_.next_time() > due) return set_timer();
    const Event event = queue_.pop();
    prefetch_upcoming();
    now_ = event.time;
    event.target->on_event(now_);
  }
}

}  // namespace pollab::sim
