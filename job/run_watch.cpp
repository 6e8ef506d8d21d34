#include "pollab/job/run_watch.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace pollab {

std::optional<double> RunGauge::share_done() const {
  const std::int64_t ranks = ranks_;
  if (ranks == 0) return std::nullopt;
  return std::clamp(sum_of_shares_ / static_cast<double>(ranks), 0.0, 1.0);
}

void RankProgress::reach(std::int64_t done, std::int64_t all) {
  constexpr auto relaxed = std::memory_order_relaxed;
  RunGauge* const gauge = run_watch().gauge;
  if (gauge == nullptr || all <= 0) return;
  const double share = std::clamp(static_cast<double>(done) / static_cast<double>(all), 0.0, 1.0);
  if (!share_) ++gauge->ranks_;
  gauge->sum_of_shares_.store(gauge->sum_of_shares_.load(relaxed) + share - share_.value_or(0),
                              relaxed);
  share_ = share;
}

RunWatch& run_watch() {
  static RunWatch watch;
  return watch;
}

void tick_until_ended([[maybe_unused]] pid_t child) {
#ifdef SYS_pidfd_open
  const RunWatch& watch = run_watch();
  if (!watch.tick) return;
  // Linux has had it since 5.3.
  pollfd process{.fd = static_cast<int>(syscall(SYS_pidfd_open, child, 0)), .events = POLLIN};
  if (process.fd < 0) return;
  for (;;) {
    const int ended = poll(&process, 1, static_cast<int>(watch.interval.count()));
    if (ended > 0 || (ended < 0 && errno != EINTR)) break;
    watch.tick();
  }
  close(process.fd);
#endif
}

}  // namespace pollab
