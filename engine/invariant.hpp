// The engine's checks of itself, since a slip in its accounts would give a plausible wrong number.
#pragma once

#include <string>

#include "pollab/engine/errors.hpp"

namespace pollab {

/// Whether the engine checks its invariants on fabric F: wherever `assert` is live, and on a fabric
/// that specialises this. Otherwise the checks compile to nothing.
template <class F>
#ifdef NDEBUG
inline constexpr bool checks_invariants = false;
#else
inline constexpr bool checks_invariants = true;
#endif

[[noreturn, gnu::noinline]] inline void report_broken_invariant(int rank, const char* function,
                                                                const char* condition) {
  throw RunError{"the engine of rank " + std::to_string(rank) + " broke an invariant in " +
                 function + ": " + condition};
}

}  // namespace pollab

/// For the members of Engine<F>. It throws, so that `pollab check` can shrink the case.
#define POLLAB_INVARIANT(condition)                                           \
  do {                                                                        \
    if constexpr (checks_invariants<F>) {                                     \
      if (!(condition)) report_broken_invariant(rank_, __func__, #condition); \
    }                                                                         \
  } while (false)
