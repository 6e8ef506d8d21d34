#include "pollab/backends/verbs/background.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>

#include "pollab/backends/verbs/handles.hpp"
#include "pollab/launch/side_thread.hpp"

namespace pollab::verbs {
namespace {

void serve_descriptor(int descriptor, int stop_descriptor, const OnReadable& on_readable,
                      const std::function<void()>& on_stop) {
  std::array polled{pollfd{.fd = stop_descriptor, .events = POLLIN},
                    pollfd{.fd = descriptor, .events = POLLIN}};
  std::optional<std::chrono::milliseconds> delay;
  while (polled[0].revents == 0) {
    const int ready =
        poll(polled.data(), polled.size(), delay ? static_cast<int>(delay->count()) : -1);
    if (ready == 0 || (ready > 0 && polled[1].revents != 0)) delay = on_readable();
  }
  if (on_stop) on_stop();
}

}  // namespace

BackgroundThread::BackgroundThread(int descriptor, OnReadable on_readable,
                                   std::function<void()> on_stop)
    : stop_descriptor_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_descriptor_.is_open()) throw_failure(errno, "eventfd");
  make_nonblocking(descriptor);
  thread_ = launch::start_side_thread(serve_descriptor, descriptor, stop_descriptor_.number(),
                                      std::move(on_readable), std::move(on_stop));
}

BackgroundThread::~BackgroundThread() {
  eventfd_write(stop_descriptor_.number(), 1);
  thread_.join();
}

void make_nonblocking(int descriptor) {
  check(fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK), "fcntl");
}

}  // namespace pollab::verbs
