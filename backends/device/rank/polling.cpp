#include "pollab/backends/device/rank/polling.hpp"

#include <utility>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"

namespace pollab::device::rank {
namespace {

/// Takes in what has happened in the rank since the thread last looked.
void heed_surroundings(Thread& self) {
  const bool has_changed = std::exchange(self.changes_seen, change_count()) != change_count();
  const bool has_switched = std::exchange(self.switches_seen, switch_count()) != switch_count();
  if (has_changed || has_switched) self.unexplained_skip = Picoseconds{0};
  if (has_changed) {
    self.idle_loop.restart(self.clock);
  } else if (has_switched) {
    self.idle_loop.doubt();
  }
}

void skip(Thread& self, std::int64_t rounds) {
  const IdleLoop::Round& round = self.idle_loop.round();
  const Picoseconds begin = self.clock;
  block({.round = round.duration}, begin + rounds * round.duration + Picoseconds{1});
  account(self, sim::Activity::polling, begin);
  self.idle_loop.resume(self.clock);
  channel().totals.skipped_polls +=
      static_cast<std::uint64_t>((self.clock - begin) / round.duration) * round.steps;
  if (!round.reads_clock) self.unexplained_skip += self.clock - begin;
}

void take_idle_step(std::uintptr_t source, bool reads_clock) {
  Thread& self = *this_thread;
  if (self.library_depth == 0 || channel().setup.literal_polling) return;
  heed_surroundings(self);
  const std::int64_t rounds = self.idle_loop.step(source, reads_clock, self.clock);
  if (rounds > 0) skip(self, rounds);
}

}  // namespace

void note_empty_poll(std::uintptr_t source) {
  this_thread->has_polled_in_vain = true;
  ++channel().totals.empty_polls;
  if (!code_is_counted()) spend(sim::Activity::polling, channel().setup.costs.pass);
  take_idle_step(source, false);
}

void note_clock_read(const void* place) {
  take_idle_step(reinterpret_cast<std::uintptr_t>(place), true);
}

void end_idle_loop() {
  Thread& self = *this_thread;
  heed_surroundings(self);
  if (self.unexplained_skip > Picoseconds{0}) {
    RankTotals& totals = channel().totals;
    ++totals.doubtful_skips;
    totals.doubtful_time += std::exchange(self.unexplained_skip, Picoseconds{0});
  }
  self.idle_loop.restart(self.clock);
}

void note_progress() {
  end_idle_loop();
  this_thread->has_polled_in_vain = false;
  note_change();
}

void spin() {
  Thread& self = *this_thread;
  const Picoseconds begin = self.clock;
  block({.spins = true}, never);
  account(self, sim::Activity::polling, begin);
  spend(sim::Activity::polling, channel().setup.costs.pass);
}

}  // namespace pollab::device::rank
