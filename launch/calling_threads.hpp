// In a program whose threads may all call the library, one thread's long wait is no hang: another
// may yet send the message. The rank is stuck only if it has no other thread.
#pragma once

#include <atomic>

namespace pollab::launch {

/// All that this process has.
[[nodiscard]] int count_threads();

/// `waiting` counts the program's threads that wait in the library, and must outlive the monitor.
void allow_calling_threads(const std::atomic<int>& waiting, int threads_of_library);

[[nodiscard]] bool another_thread_may_call();

}  // namespace pollab::launch
