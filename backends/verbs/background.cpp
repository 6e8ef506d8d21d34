#include "pollab/backends/verbs/background.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "pollab/backends/verbs/handles.hpp"

namespace pollab::verbs {
namespace {

void serve_descriptor(int descriptor, int stop_descriptor, const std::function<void()>& on_readable,
                      const std::function<void()>& on_stop) {
  std::array polled{pollfd{.fd = stop_descriptor, .events = POLLIN},
                    pollfd{.fd = descriptor, .events = POLLIN}};
  while (polled[0].revents == 0) {
    if (poll(polled.data(), polled.size(), -1) > 0 && polled[1].revents != 0) on_readable();
  }
  if (on_stop) on_stop();
}

}  // namespace

BackgroundThread::BackgroundThread(int descriptor, std::function<void()> on_readable,
                                   std::function<void()> on_stop)
    : stop_descriptor_(eventfd(0, EFD_CLOEXEC)) {
  if (stop_descriptor_ < 0) throw_failure(errno, "eventfd");
  make_nonblocking(descriptor);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread{serve_descriptor, descriptor, stop_descriptor_, std::move(on_readable),
                        std::move(on_stop)};
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

BackgroundThread::~BackgroundThread() {
  eventfd_write(stop_descriptor_, 1);
  thread_.join();
  close(stop_descriptor_);
}

void make_nonblocking(int descriptor) {
  check(fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK), "fcntl");
}

}  // namespace pollab::verbs
