// Lets pollab's own engine say what its work costs.
#include <algorithm>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/polling.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/launch/simulated_cpu.hpp"

namespace pollab::device::rank {
namespace {

using launch::SimulatedCpu;

constinit std::uint64_t clock_looks = 0;

/// A built-in workload has no MPI calls to end its waits. Its loop over the iterations repeats as
/// exactly as a wait does, and reads the clock too, but none of it may be skipped.
void begin_another_wait() {
  this_thread->idle_loop.restart(this_thread->clock);
}

std::int64_t spend_for_engine(int use, std::int64_t time) {
  const Call call;
  const auto activity = static_cast<sim::Activity>(use);
  if (activity == sim::Activity::computing) note_busy(*this_thread, Picoseconds{time});
  spend(activity, Picoseconds{time});
  if (activity != sim::Activity::polling) begin_another_wait();
  catch_up();
  return std::max<std::int64_t>((next_pause() - this_thread->clock).count() - 1, 0);
}

std::int64_t time_for_engine() {
  const Call call;
  ++clock_looks;
  note_clock_read();
  return now().count();
}

// The engine reads these at both ends of each poll.
void read_for_engine(SimulatedCpu::Totals* into) {
  const Call call;
  begin_another_wait();
  const RankTotals& totals = channel().totals;
  std::ranges::transform(totals.spent, into->spent.begin(), &Picoseconds::count);
  into->cpu_time = totals.cpu_time.count();
  into->empty_looks = totals.empty_polls + clock_looks;
  into->skipped_looks = totals.skipped_polls;
}

void meet_threads() {
  const Call call;
  block({}, this_thread->clock);
}

void await_change(const void* futex, std::uint32_t value) {
  const Call call;
  const auto* word = static_cast<const std::uint32_t*>(futex);
  if (*word != value) return;
  // The thread that is to change it may be skipping its loop.
  for (Thread* thread : threads()) {
    if (thread->wait.round > Picoseconds{0}) wake(*thread);
  }
  block({.futex = word, .futex_value = value, .futex_bits = ~0U}, never);
}

void announce_change(const void* futex) {
  const Call call;
  for (Thread* thread : threads()) {
    if (thread->wait.futex == futex) wake(*thread);
  }
}

}  // namespace

POLLAB_STAND_IN const SimulatedCpu* pollab_device_cpu() {
  static constexpr SimulatedCpu cpu{spend_for_engine, time_for_engine, read_for_engine,
                                    meet_threads,     await_change,    announce_change};
  RankCosts& costs = channel().setup.costs;
  costs.mpi_call = costs.pass = Picoseconds{0};
  costs.copied_byte_ps = 0;
  return &cpu;
}

}  // namespace pollab::device::rank
