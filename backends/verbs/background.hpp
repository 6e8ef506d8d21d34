// Threads that sleep on file descriptors, beside the rank's own.
#pragma once

#include <functional>
#include <thread>

namespace pollab::verbs {

/// Calls `on_readable` whenever `descriptor` can be read, which it makes non-blocking. The thread
/// has all signals blocked, so that a program's handlers never run there.
class BackgroundThread {
 public:
  /// `on_stop` is the thread's last act.
  BackgroundThread(int descriptor, std::function<void()> on_readable,
                   std::function<void()> on_stop = {});
  ~BackgroundThread();

 private:
  int stop_descriptor_;
  std::thread thread_;
};

void make_nonblocking(int descriptor);

}  // namespace pollab::verbs
