// Which CPUs a rank's threads may use.
#pragma once

#include <thread>

namespace pollab::launch {

inline constexpr int unpinned = -1;

/// Does nothing for `unpinned`.
void pin_this_thread(int cpu);

/// Lets the thread use every CPU that this process had before any of it was pinned.
void unpin(std::thread& thread);

}  // namespace pollab::launch
