// The scheduler of a core that several threads share: turns, in the order of asking.
#pragma once

#include <vector>

#include "pollab/simmodels/platform.hpp"

namespace pollab::sim {

class Thread;

/// Threads call this in order of time. The holder itself gives the core up, at `turn_end`.
class Core {
 public:
  explicit Core(const Hardware& hardware) : hardware_(hardware) {}

  [[nodiscard]] const Thread* holder() const { return holder_.thread; }
  [[nodiscard]] Picoseconds turn_start() const { return turn_start_; }
  /// `never` while nobody waits.
  [[nodiscard]] Picoseconds turn_end() const { return turn_end_; }

  /// A thread that `was_asleep` takes the core from a holder that was not.
  void request(Thread& thread, bool was_asleep, Picoseconds now);
  void release(Picoseconds now);

 private:
  struct Claim {
    Thread* thread = nullptr;
    bool was_asleep = false;
  };

  void begin_turn(Claim claim, Picoseconds now);

  const Hardware& hardware_;
  Claim holder_;
  const Thread* last_holder_ = nullptr;
  Picoseconds turn_start_{0};
  Picoseconds turn_end_ = never;
  std::vector<Claim> waiting_;
};

}  // namespace pollab::sim
