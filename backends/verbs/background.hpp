// Threads that sleep on file descriptors, beside the rank's own.
#pragma once

#include <functional>
#include <thread>

#include "pollab/launch/system.hpp"

namespace pollab::verbs {

/// Calls `on_readable` whenever `descriptor` can be read, which it makes non-blocking.
class BackgroundThread {
 public:
  /// `on_stop` is the thread's last act.
  BackgroundThread(int descriptor, std::function<void()> on_readable,
                   std::function<void()> on_stop = {});
  ~BackgroundThread();

 private:
  launch::Descriptor stop_descriptor_;
  std::thread thread_;
};

void make_nonblocking(int descriptor);

}  // namespace pollab::verbs
