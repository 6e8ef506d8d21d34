#include "pollab/simmodels/cluster/kernel.hpp"

#include <cxxabi.h>
#include <malloc.h>

#include <cerrno>
#include <limits>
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

/// The most that M_MMAP_THRESHOLD may be.
constexpr std::size_t largest_heap_block_bytes = 32 << 20;

/// SimGrid callocs each stack. Only as a mapping of its own does that leave the pages untouched.
void map_stacks_apart(std::size_t stack_bytes) {
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(std::min(stack_bytes, largest_heap_block_bytes)));
  mallopt(M_MMAP_MAX, std::numeric_limits<int>::max());
}

/// Otherwise each large temporary of each rank would be unmapped, and faulted in again.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(largest_heap_block_bytes));
  mallopt(M_TRIM_THRESHOLD, -1);
}

}  // namespace

void Actor::prefetch_context() const {
  constexpr std::size_t simgrid_state_bytes = 896;
  constexpr std::size_t simgrid_frames_bytes = 800;
  constexpr std::size_t own_frames_bytes = 896;
  prefetch_bytes(context.state, simgrid_state_bytes);
  working_set->prefetch_own();
  if (stack_pointer == nullptr) return;
  prefetch_bytes(stack_pointer - simgrid_frames_bytes, simgrid_frames_bytes + own_frames_bytes);
}

Kernel::Kernel(Scheduler& scheduler, const PlatformConfig& config, Rank& running_rank)
    : running_rank_(running_rank),
      in_lockstep_(config.network == NetworkModel::flow),
      scheduler_(scheduler),
      stack_bytes_(config.stack_bytes) {
  map_stacks_apart(stack_bytes_);
}

void Kernel::spawn(Actor& actor, std::function<void()> body) {
  ++actor_count_;
  const std::size_t allocation = Stack::allocation_for(stack_bytes_);
  actor.context = scheduler_.spawn(allocation, [this, &actor, body = std::move(body)] {
    actor.stack = Stack(stack_bytes_, actor_count_);
    scheduler_.suspend();
    enter(actor);
    body();
    // Freeing stacks one by one would be slower than leaving them to the end of the process.
    suspend();
  });
}

void Kernel::run(std::function<void()> on_standstill) {
  on_standstill_ = std::move(on_standstill);
  keep_freed_memory();
  set_timer();
  scheduler_.run([this](Picoseconds due) {
    Stack::enter_original();
    run_events(due);
  });
  throw RunError("SimGrid stopped while messages were in flight");
}

void Kernel::resume(Actor& actor) {
  if (batch_.empty()) actor.working_set->prefetch_linked();
  batch_.push_back({now_, actor.working_set});
  scheduler_.resume(actor.context);
}

void Kernel::enter(Actor& actor) {
  actor.stack.enter();
  running_ = &actor;
  running_rank_ = actor.rank;
  next_in_batch_ = end_of_time;
  if (++entered_ == batch_.size()) return;
  next_in_batch_ = batch_[entered_].due;
  batch_[entered_].working_set->prefetch_linked();
}

void Kernel::suspend() {
  Actor* self = std::exchange(running_, nullptr);
  self->stack_pointer = static_cast<const char*>(__builtin_frame_address(0));
  running_rank_ = -1;
  const int error_number = errno;
  ExceptionsInFlight& shared = ExceptionsInFlight::of_this_thread();
  const ExceptionsInFlight own = std::exchange(shared, {});

  if (entered_ == batch_.size()) {
    batch_.clear();
    entered_ = 0;
    set_timer();
  }
  scheduler_.suspend();

  enter(*self);
  shared = own;
  errno = error_number;
}

void Kernel::start_flow(Node from, Node to, std::uint64_t bytes, Event end) {
  ++flows_;
  scheduler_.start_flow(from, to, bytes, [this, end](Picoseconds now) mutable {
    Stack::enter_original();
    --flows_;
    end.time = std::max(now_, now);
    schedule(end);
    if (batch_.empty()) set_timer();
  });
}

void Kernel::set_timer() {
  scheduler_.cancel_timer();
  if (queue_.empty() && flows_ > 0) return;
  scheduler_.set_timer(queue_.empty() ? now_ : queue_.next_time());
}

void Kernel::prefetch_upcoming() const {
  constexpr std::size_t thread_bytes = 128;
  for (const Event& far : queue_.upcoming(16)) {
    prefetch_bytes(far.target, far.wakes_thread() ? thread_bytes : host_line_bytes);
  }
  for (const Event& near : queue_.upcoming(8)) near.target->prefetch();
}

bool Kernel::may_join_batch(const Event* event) const {
  // A longer batch would push what was prefetched for it out of the cache.
  constexpr std::size_t most_actors = 16;
  return event != nullptr && event->wakes_thread() && !in_lockstep_ &&
         event->time < batch_.front().due + batch_window_ && batch_.size() < most_actors;
}

void Kernel::run_events(Picoseconds due) {
  while (batch_.empty() || may_join_batch(queue_.next_in_bucket())) {
    if (queue_.empty() && flows_ == 0) return on_standstill_();
    if (in_lockstep_ && queue_.next_time() > due) return set_timer();
    const Event event = queue_.pop();
    prefetch_upcoming();
    now_ = event.time;
    event.target->on_event(now_);
  }
}

}  // namespace pollab::sim
