// The critical path up to one thread's present.
//
// While the thread works, the path is its own. While it waits, what it does is only noted: if what
// it finds came during the wait, then the path is that of the message up to its arrival.
#pragma once

#include <array>

#include "pollab/backends/sim/path/journey.hpp"
#include "pollab/simmodels/cluster/thread.hpp"

namespace pollab::sim {

class ThreadPath {
 public:
  ThreadPath(const Thread& thread, PathHistory& history);

  /// Up to the beginning of the wait, if there is one.
  [[nodiscard]] const PathEnd& end() const { return path_; }
  [[nodiscard]] bool is_waiting() const { return is_waiting_; }
  /// Whether something that happened then is what the thread has been waiting for.
  [[nodiscard]] bool was_waiting_at(Picoseconds time) const {
    return is_waiting_ && path_.time < time && time <= thread_.now();
  }

  /// Accounts for the time since the last call, by what the thread's clock says it was spent on.
  void catch_up();
  /// The same, for time that is all of one part. Time off the core may have a part of its own.
  void catch_up_as(PathPart on_core, PathPart off_core);

  void begin_wait();
  /// The polls of the wait count as `polls`. Afterwards, `end` is the thread's present.
  void end_wait(PathPart polls);
  // The path becomes another, and the wait is taken to have begun where that ends.
  void follow(const Journey& journey, Picoseconds arrival);
  void follow(const PathEnd& other);

  PhaseId phase = 0;

 private:
  using Spent = std::array<Picoseconds, activity_count>;

  /// What was spent since the last call.
  [[nodiscard]] Spent take_spent();
  /// Like `catch_up`, but it leaves out all before that moment.
  void catch_up_from(Picoseconds from);
  void forget_wait_until(Picoseconds time);
  void add(PathPart part, Picoseconds duration);

  const Thread& thread_;
  PathHistory& history_;
  PathEnd path_;
  Picoseconds noted_until_{0};
  Spent noted_spent_{};
  bool is_waiting_ = false;
  /// From the end of the path to `noted_until_`.
  PathStretches wait_;
  std::size_t longest_wait_;
};

}  // namespace pollab::sim
