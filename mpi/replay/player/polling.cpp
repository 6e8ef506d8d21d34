// Loops of tests and probes. One that waited goes round until what it waited for is there, however
// often that is in this run. One that counted its calls makes as many again.
#include <algorithm>
#include <cmath>

#include "pollab/mpi/host/replay_support.hpp"
#include "pollab/mpi/replay/player/player.hpp"

namespace pollab::trace {

void Player::spend(double nanoseconds, bool asleep, bool is_part_of_wait) const {
  // The simulator refuses this with a message, and the conversion cannot overflow.
  constexpr double too_long_ps = 4e18;
  const double picoseconds = std::min(nanoseconds * 1000 * compute_scale_, too_long_ps);
  pollab_mpi_spend(std::llround(picoseconds), asleep, is_part_of_wait);
}

void Player::pause_within(const Event& misses) {
  spend(static_cast<double>(misses.bytes) / static_cast<double>(misses.unit),
        misses.has(Flag::naps), misses.has(Flag::waiting));
}

void Player::miss(const Poll& poll) {
  if (poll.type != Poll::Type::probe)
    return requests_.test(static_cast<Completion>(poll.type), poll.arguments);
  const int source =
      poll.arguments[1] == unknown ? MPI_ANY_SOURCE : static_cast<int>(poll.arguments[1]);
  int is_there = 0;
  MPI_Iprobe(source, trace_.spare_tags, comms_.at(poll.arguments[0]), &is_there, MPI_STATUS_IGNORE);
}

void Player::play_misses(const Event& misses) {
  if (misses.has(Flag::waiting)) {
    waiting_loop_ = misses;
  } else {
    make_misses(misses, misses.unit);
  }
}

void Player::make_misses(const Event& misses, std::int64_t calls) {
  const std::vector<Poll> round = polls_in(misses.list);
  for (std::int64_t call = 0; call < calls; ++call) {
    miss(round[static_cast<std::size_t>(call) % round.size()]);
    pause_within(misses);
  }
}

void Player::leave_waiting_loop() {
  if (waiting_loop_.unit == 0) return;
  make_misses(waiting_loop_, std::ssize(polls_in(waiting_loop_.list)));
  waiting_loop_.unit = 0;
}

void Player::poll_until(const std::function<bool(const Poll&)>& is_awaited,
                        const std::function<bool()>& attempt) {
  if (waiting_loop_.unit == 0) {
    while (!attempt()) continue;
    return;
  }
  const std::vector<Poll> round = polls_in(waiting_loop_.list);
  // If it never missed, it comes after all that did.
  const auto awaited =
      static_cast<std::size_t>(std::ranges::find_if(round, is_awaited) - round.begin());
  const std::size_t calls = std::max(round.size(), awaited + 1);
  for (std::size_t call = 0; call != awaited || !attempt(); call = (call + 1) % calls) {
    if (call != awaited) miss(round[call]);
    pause_within(waiting_loop_);
  }
  waiting_loop_.unit = 0;
}

}  // namespace pollab::trace
