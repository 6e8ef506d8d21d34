// Which CPUs a rank's threads may use.
#pragma once

#include <thread>
#include <vector>

namespace pollab::launch {

inline constexpr int unpinned = -1;

/// The calling thread's.
[[nodiscard]] std::vector<int> allowed_cpus();

/// Does nothing for `unpinned`.
void pin_this_thread(int cpu);

/// Keeps the calling thread, and so all that it starts later, on `share`. It does nothing if that
/// has fewer CPUs than the program's OpenMP teams have threads.
void confine_program(const std::vector<int>& share);

/// Lets the thread use every CPU that this process had before any of it was pinned.
void unpin(std::thread& thread);

}  // namespace pollab::launch
