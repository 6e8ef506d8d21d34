#include "pollab/backends/device/rank/spin_watch.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <functional>
#include <string_view>
#include <utility>

#include "pollab/backends/device/rank/charging.hpp"
#include "pollab/backends/device/rank/polling.hpp"
#include "pollab/backends/device/rank/scheduler.hpp"
#include "pollab/backends/device/rank/signals.hpp"

namespace pollab::device::rank {
namespace {

constexpr long slow_period_ns = 2'000'000;
constexpr long quick_period_ns = 25'000;
/// The CPU time between two samples that count, lest the thread had no chance to move.
constexpr long least_run_ns = 8'000;
constexpr int equal_samples_in_spin = 3;
/// After one spin the next is likely to follow.
constexpr int quick_samples_after_spin = 16;
/// A spin has fewer states than this, so that many different samples in a row show computation.
constexpr int new_samples_in_work = 16;
constexpr greg_t frame_part_bytes = 256;

struct Sample {
  std::uint64_t entries = 0;
  std::int64_t blocks = 0;
  std::array<greg_t, REG_RIP> integers{};
  std::array<std::byte, sizeof(_libc_fpstate::_xmm) + sizeof(_libc_fpstate::_st)> floats{};
  /// Unoptimised code counts in memory, by the frame pointer or the stack pointer.
  std::array<std::byte, 2 * frame_part_bytes> locals{};
};

struct Watch {
  int slow_timer = 0;  ///< Runs on the thread's CPU time, so it rests while the thread does.
  int quick_timer = 0;
  std::uint64_t samples = 0;
  /// Digests, the latest first.
  std::array<std::size_t, new_samples_in_work> recent{};
  std::uint64_t entries = 0;
  int new_samples = 0;  ///< In a row, and since the last entry.
  long worked_until_ns = 0;
  long cpu_time_ns = 0;
  int equal_samples = 0;
  int quick_samples_left = 0;
  bool is_judging = false;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Watch watch;

int make_timer(clockid_t clock) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sampling_signal;
  event._sigev_un._tid = this_thread->kernel_id;
  int timer = 0;
  if (to_kernel(SYS_timer_create, clock, &event, &timer) < 0) {
    fail("cannot make a timer; raise `ulimit -i`");
  }
  return timer;
}

void set_timer(int timer, long first_ns, long period_ns) {
  const itimerspec times{.it_interval = {0, period_ns}, .it_value = {0, first_ns}};
  to_kernel(SYS_timer_settime, timer, 0, &times, nullptr);
}

/// The kernel reads it, since the address may be none.
void peek(greg_t address, std::byte* into) {
  const iovec from{reinterpret_cast<void*>(address), frame_part_bytes};
  const iovec to{into, frame_part_bytes};
  to_kernel(SYS_process_vm_readv, this_thread->kernel_id, &to, 1, &from, 1, 0);
}

std::size_t digest_of(const ucontext_t& context) {
  Sample sample{this_thread->entries, blocks_left};
  std::copy_n(context.uc_mcontext.gregs, sample.integers.size(), sample.integers.begin());
  std::memcpy(sample.floats.data(), context.uc_mcontext.fpregs->_st, sample.floats.size());
  constexpr greg_t red_zone_bytes = 128;
  constexpr greg_t largest_frame_bytes = greg_t{1} << 30;
  const greg_t bottom = context.uc_mcontext.gregs[REG_RSP] - red_zone_bytes;
  const greg_t frame = context.uc_mcontext.gregs[REG_RBP];
  peek(bottom, sample.locals.data());
  // Signals write further down.
  if (frame > bottom + frame_part_bytes && frame < bottom + largest_frame_bytes) {
    peek(frame - frame_part_bytes, sample.locals.data() + frame_part_bytes);
  }
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&sample), sizeof sample});
}

/// Returns whether it is the same as the one before.
bool remember(std::size_t digest) {
  watch.new_samples = std::ranges::count(watch.recent, digest) == 0 ? watch.new_samples + 1 : 0;
  if (watch.new_samples >= new_samples_in_work) watch.worked_until_ns = watch.cpu_time_ns;
  std::shift_right(watch.recent.begin(), watch.recent.end(), 1);
  watch.recent[0] = digest;
  return digest == watch.recent[1];
}

/// Returns whether another sample should follow soon.
bool judge(std::size_t digest) {
  if (std::exchange(watch.entries, this_thread->entries) != this_thread->entries) {
    watch.new_samples = 0;
  }
  if (!remember(digest)) {
    watch.equal_samples = 0;
    watch.quick_samples_left = std::max(watch.quick_samples_left - 1, 0);
    return watch.quick_samples_left > 0;
  }
  if (host_time(CLOCK_THREAD_CPUTIME_ID).count() - watch.cpu_time_ns < least_run_ns) return true;
  if (++watch.equal_samples < equal_samples_in_spin - 1) return true;

  rewind_stopwatch(*this_thread, std::chrono::nanoseconds{watch.worked_until_ns});
  const std::uint64_t changes_before = change_count();
  const std::uint64_t switches_before = switch_count();
  const Call call;
  // Catching up may already have brought what it waits for.
  if (change_count() == changes_before && switch_count() == switches_before) spin();
  watch.equal_samples = 0;
  watch.quick_samples_left = quick_samples_after_spin;
  return true;
}

void take_sample(int /*signal_number*/, siginfo_t* /*cause*/, void* context) {
  ++watch.samples;
  if (!is_simulated() || std::exchange(watch.is_judging, true)) return;
  if (judge(digest_of(*static_cast<ucontext_t*>(context)))) {
    set_timer(watch.quick_timer, quick_period_ns, 0);
  }
  watch.cpu_time_ns = host_time(CLOCK_THREAD_CPUTIME_ID).count();
  watch.is_judging = false;
}

}  // namespace

void handle_samples() {
  reserve_signal(sampling_signal, take_sample);
}

void start_spin_watch() {
  watch.slow_timer = make_timer(CLOCK_THREAD_CPUTIME_ID);
  watch.quick_timer = make_timer(CLOCK_MONOTONIC);
  set_timer(watch.slow_timer, slow_period_ns, slow_period_ns);
}

void stop_spin_watch() {
  to_kernel(SYS_timer_delete, watch.slow_timer);
  to_kernel(SYS_timer_delete, watch.quick_timer);
}

std::uint64_t sample_count() {
  return watch.samples;
}

}  // namespace pollab::device::rank
