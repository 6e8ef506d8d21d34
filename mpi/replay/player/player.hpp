// One rank of a replay: it makes the MPI calls that its events describe.
#pragma once

#include <functional>
#include <map>

#include "pollab/mpi/replay/format/polls.hpp"
#include "pollab/mpi/replay/player/collectives.hpp"
#include "pollab/mpi/replay/player/communicators.hpp"
#include "pollab/mpi/replay/player/requests.hpp"

namespace pollab::trace {

class Player {
 public:
  Player(const PreparedTrace& trace, Memory memory, double compute_scale)
      : trace_(trace), compute_scale_(compute_scale), memory_(std::move(memory)) {}

  void play(const Event& event);

 private:
  /// What a probe has found.
  struct Found {
    int source = 0;
    int bytes = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
  };

  void send(const Event& event);
  void receive(const Event& event);
  void receive_claimed(const Event& event);
  void probe(const Event& event);
  void complete(const Event& event);
  void collective(const Event& event);
  void detach_buffer();
  [[nodiscard]] int source_of(const Event& event) const;

  // Loops of tests and probes, in polling.cpp.
  void play_misses(const Event& misses);
  void make_misses(const Event& misses, std::int64_t calls);
  /// Makes the waiting loop's round once, if what comes next is not what it waited for.
  void leave_waiting_loop();
  /// Goes round the waiting loop, with `attempt` for the poll that it waits on, until that
  /// succeeds.
  void poll_until(const std::function<bool(const Poll&)>& is_awaited,
                  const std::function<bool()>& attempt);
  void miss(const Poll& poll);
  void pause_within(const Event& misses);
  void spend(double nanoseconds, bool asleep, bool is_part_of_wait) const;

  PreparedTrace trace_;
  double compute_scale_;
  Memory memory_;
  Requests requests_;
  Communicators comms_;
  Collectives collectives_{memory_};
  /// By the tag of its group.
  std::map<std::int32_t, Found> probed_;
  std::vector<Found> claimed_;
  /// The misses just before this event, if they were a wait. Their `unit` is 0 otherwise.
  Event waiting_loop_;
  bool has_send_buffer_ = false;
};

}  // namespace pollab::trace
