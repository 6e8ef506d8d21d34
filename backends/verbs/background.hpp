// Threads that sleep on file descriptors, beside the rank's own.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <thread>

#include "pollab/launch/system.hpp"

namespace pollab::verbs {

/// It may return a delay, after which it is called even if there is nothing to read.
using OnReadable = std::function<std::optional<std::chrono::milliseconds>()>;

/// Calls `on_readable` whenever `descriptor` can be read, which it makes non-blocking.
class BackgroundThread {
 public:
  /// `on_stop` is the thread's last act.
  BackgroundThread(int descriptor, OnReadable on_readable, std::function<void()> on_stop = {});
  ~BackgroundThread();

 private:
  launch::Descriptor stop_descriptor_;
  std::thread thread_;
};

void make_nonblocking(int descriptor);

}  // namespace pollab::verbs
