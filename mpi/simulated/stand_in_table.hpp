// How a function of the C library is paired with what a simulated rank does instead.
#pragma once

#include <map>
#include <string_view>

#include "pollab/mpi/simulated/rank_host.hpp"

namespace pollab::mpi {

/// Calls `Simulated` for a rank, and `Real` on a thread that the program started itself.
template <auto Real, auto Simulated>
struct StandIn;

template <auto Real, class Result, class... Arguments, Result (*Simulated)(RankHost&, Arguments...)>
struct StandIn<Real, Simulated> {
  static Result call(Arguments... arguments) {
    RankHost* rank = RankHost::running();
    return rank != nullptr ? Simulated(*rank, arguments...) : Real(arguments...);
  }
  static Result call_unless_forked(Arguments... arguments) {
    return RankHost::is_forked_child() ? Real(arguments...) : call(arguments...);
  }
};

template <auto Real, auto Simulated>
void* stand_in() {
  return reinterpret_cast<void*>(StandIn<Real, Simulated>::call);
}

/// For clocks and sleeps. A forked child keeps its rank's state, but runs in host time.
template <auto Real, auto Simulated>
void* timed_stand_in() {
  return reinterpret_cast<void*>(StandIn<Real, Simulated>::call_unless_forked);
}

/// By symbol.
using StandInTable = std::map<std::string_view, void*>;

[[nodiscard]] StandInTable time_stand_ins();
[[nodiscard]] StandInTable random_stand_ins();
[[nodiscard]] StandInTable heap_stand_ins();

}  // namespace pollab::mpi
