// Entering the runtime from the program, and going back.
#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/signals.hpp"

namespace pollab::device::rank {

Call::Call() : is_outermost_(!this_thread->is_in_runtime()) {
  if (!is_outermost_) return;
  Thread& self = *this_thread;
  self.gate = Gate::open;
  ++self.entries;
  finish_charging(self);
  catch_up();
}

// A cancelled thread unwinds from its signal's handler.
Call::~Call() noexcept(false) {
  // In the child of a fork there is nothing to go back to.
  if (!is_outermost_ || this_thread == nullptr) return;
  Thread& self = *this_thread;
  heed_new_landings();
  // What the program reads next is as of now.
  catch_up();
  start_charging(self);
  self.gate = Gate::shut;
  if (has_signal(self)) raise_signals(self);
}

}  // namespace pollab::device::rank
