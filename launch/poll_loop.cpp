#include "pollab/launch/poll_loop.hpp"

#include <sched.h>

namespace pollab::launch {

PollLoop::PollLoop(Bootstrap& bootstrap, Host& host)
    : bootstrap_(bootstrap),
      host_(host),
      vitals_(bootstrap.vitals()),
      crowded_(bootstrap.crowded()) {}

void PollLoop::pause(const PollLimit& limit) {
  if (limit.pause == PollLimit::Pause::yield) {
    sched_yield();
    return;
  }
  vitals_.note(TimeUse::waiting);
  std::this_thread::sleep_for(std::chrono::ceil<std::chrono::nanoseconds>(limit.sleep_interval));
  vitals_.note(TimeUse::polling);
}

// Yielding would do among ranks alone, but it gives any other busy program a whole time slice for
// each message. A sleeper is let back on the core as soon as it is woken.
void PollLoop::give_way(const Schedule& schedule, const PollLimit& limit) {
  constexpr Picoseconds spin_time = std::chrono::microseconds{10};
  constexpr Picoseconds shortest_doze = std::chrono::microseconds{50};
  constexpr Picoseconds longest_doze = std::chrono::milliseconds{4};
  constexpr std::uint64_t tests_between_dozes = 32;

  if (idleness_.passes++ == 0) idleness_ = {.passes = 1, .since = host_.now()};
  // A caller that only tests may have other work to go back to.
  const bool testing = limit.passes != PollLimit::unlimited;
  if (idleness_.doze_at_pass == 0) {
    if (host_.now() - idleness_.since < spin_time) return;
    idleness_.ticket = host_.events().doze().arm();
    idleness_.doze_at_pass =
        idleness_.passes + schedule.passes_to_cover() + (testing ? tests_between_dozes : 0);
  }
  if (idleness_.passes < idleness_.doze_at_pass) return;

  // A device wakes nobody, so the doze is kept short beside the wait so far.
  const Picoseconds doze =
      testing ? shortest_doze
              : std::clamp((host_.now() - idleness_.since) / 4, shortest_doze, longest_doze);
  if (limit.until_lock_wanted && host_.lock_is_wanted()) return;
  vitals_.note(TimeUse::waiting);
  host_.events().doze().wait(idleness_.ticket, std::min(doze, host_.time_until(limit.deadline)));
  vitals_.note(TimeUse::polling);
  idleness_.doze_at_pass = 0;
}

}  // namespace pollab::launch
