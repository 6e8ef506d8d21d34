// Decides when a thread's loop of polls has been shown to repeat, and how much of it may be
// skipped.
//
// A library does some of its work only on every Nth pass, and some only when a clock says so. For
// the first, a wait's opening steps are all run, and then only whole rounds are skipped. For the
// second, no skip is more than a small part of the wait so far.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::device::rank {

class IdleLoop {
 public:
  static constexpr std::size_t literal_steps = 4096;
  static constexpr int wait_per_skip = 128;

  struct Round {
    Picoseconds duration{0};
    std::size_t steps = 0;
    bool reads_clock = false;
    bool polls = false;
  };

  /// A wait begins.
  void restart(Picoseconds now);
  /// Something may have changed that the loop looks at, so it has to repeat once more.
  void doubt() { repeats_ = -static_cast<std::ptrdiff_t>(round_.steps); }

  /// The thread has looked at `source` in vain. Returns how many rounds it may now skip.
  [[nodiscard]] std::int64_t step(std::uintptr_t source, bool reads_clock, Picoseconds now);
  [[nodiscard]] std::size_t step_count() const { return step_count_; }
  [[nodiscard]] const Round& round() const { return round_; }
  /// The thread's clock has moved on by whole rounds, or by none.
  void resume(Picoseconds now);

 private:
  struct Step {
    std::uintptr_t source;
    Picoseconds duration;
    bool reads_clock;

    friend bool operator==(const Step&, const Step&) = default;
  };

  [[nodiscard]] const Step& step_before(std::size_t distance) const {
    return steps_[(step_count_ - 1 - distance) % literal_steps];
  }
  [[nodiscard]] std::size_t shortest_period() const;
  void measure_round();

  std::vector<Step> steps_;  ///< A ring.
  std::size_t step_count_ = 0;
  std::size_t next_search_ = literal_steps;
  Round round_;
  /// The steps in a row that were like those of the round before.
  std::ptrdiff_t repeats_ = 0;
  Picoseconds began_{0};
  Picoseconds last_step_at_{0};
};

}  // namespace pollab::device::rank
