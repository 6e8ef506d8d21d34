// What the simulated device's library offers a rank that says itself what its work costs.
#pragma once

#include <array>
#include <cstdint>

namespace pollab::launch {

/// Times are in picoseconds. A use is one of the first six of TimeUse.
struct SimulatedCpu {
  struct Totals {
    std::array<std::int64_t, 6> spent;  ///< By the application's thread.
    std::int64_t cpu_time;              ///< Of all threads.
    /// Looks at a completion queue or the clock that found nothing, and those that were skipped.
    std::uint64_t empty_looks;
    std::uint64_t skipped_looks;
  };

  /// Returns for how long after that the process's memory will not change.
  std::int64_t (*spend)(int use, std::int64_t time);
  /// Takes no time.
  std::int64_t (*now)();
  void (*read)(Totals* into);
  /// Returns when the process's other threads have reached the caller's time.
  void (*meet_threads)();
  /// Waiting on a futex, and waking from it, but as quickly as a spin would.
  void (*await_change)(const void* word, std::uint32_t value);
  void (*announce_change)(const void* word);
};

/// Of a C function that returns a pointer to it. Calling that ends the fixed charges which stand in
/// for a library's code.
inline constexpr const char* simulated_cpu_function = "pollab_device_cpu";

}  // namespace pollab::launch
