// How a function of the C library is paired with what a simulated rank does instead.
#pragma once

#include <sys/types.h>

#include "pollab/mpi/simulated/rank_host.hpp"

namespace pollab::mpi {

/// Whom a stand-in serves, beside a rank's main thread. Others get the real function.
struct Serves {
  bool helpers = false;
  /// A child that the rank has forked keeps the rank's state, but is a process, in host time.
  bool children = false;
};

template <auto Real, auto Simulated, Serves serves>
struct StandIn;

template <auto Real, class Result, class... Arguments, Result (*Simulated)(RankHost&, Arguments...),
          Serves serves>
struct StandIn<Real, Simulated, serves> {
  static Result call(Arguments... arguments) {
    RankHost* const rank = calling_rank;
    if (rank == nullptr || (!serves.helpers && calling_helper != nullptr) ||
        (!serves.children && RankHost::is_forked_child()))
      return Real(arguments...);
    const CallingAs simulator{nullptr};
    return Simulated(*rank, arguments...);
  }
};

template <auto Real, auto Simulated, Serves serves = Serves{.children = true}>
void* stand_in() {
  return reinterpret_cast<void*>(StandIn<Real, Simulated, serves>::call);
}

template <auto Real, auto Simulated>
void* stand_in_unless_forked() {
  return stand_in<Real, Simulated, Serves{}>();
}

template <auto Real, auto Simulated>
void* stand_in_on_any_thread() {
  return stand_in<Real, Simulated, Serves{.helpers = true}>();
}

/// Calls `Before(rank)`, and then the real function.
template <auto Real, auto Before, class Signature = decltype(Real)>
struct Preceded;

template <auto Real, auto Before, class Result, class... Arguments, bool never_throws>
struct Preceded<Real, Before, Result (*)(Arguments...) noexcept(never_throws)> {
  static Result call(RankHost& rank, Arguments... arguments) {
    Before(rank);
    return Real(arguments...);
  }
};

template <auto Real, auto Before>
void* preceded() {
  return stand_in_unless_forked<Real, Preceded<Real, Before>::call>();
}

template <class Setting>
void claim(RankHost& rank) {
  rank.state.claim<Setting>();
}

template <class Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

[[nodiscard]] StandInTable calendar_stand_ins();
[[nodiscard]] StandInTable ending_stand_ins();
[[nodiscard]] StandInTable heap_stand_ins(const ElfFile& program);
[[nodiscard]] StandInTable identity_stand_ins();
[[nodiscard]] StandInTable loader_stand_ins();
[[nodiscard]] StandInTable parsing_stand_ins();
[[nodiscard]] StandInTable random_stand_ins();
[[nodiscard]] StandInTable setting_stand_ins();
[[nodiscard]] StandInTable signal_stand_ins();
[[nodiscard]] StandInTable stream_stand_ins();
[[nodiscard]] StandInTable thread_stand_ins();
[[nodiscard]] StandInTable time_stand_ins();
[[nodiscard]] StandInTable timed_wait_stand_ins();
[[nodiscard]] StandInTable inseparable_stand_ins();
/// Empty, unless the program defines malloc or operator new.
[[nodiscard]] StandInTable replaced_allocator_stand_ins(const ElfFile& program);

void claim_time_zone(RankHost& rank);
void warn_of_host_timer(RankHost& rank);
/// What the rank's process ID is to the program.
[[nodiscard]] pid_t process_id_of(RankHost& rank);
/// The simulator's ID for that of any rank, and any other as it is.
[[nodiscard]] pid_t real_process_id(RankHost& rank, pid_t process);

}  // namespace pollab::mpi
