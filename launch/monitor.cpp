#include "pollab/launch/monitor.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "pollab/launch/calling_threads.hpp"
#include "pollab/launch/side_thread.hpp"

namespace pollab::launch {
namespace {

/// Fewer could take one slow pass, or one turn of the scheduler, for a hang.
constexpr std::int64_t fewest_stuck_pulses = 4;

}  // namespace

std::chrono::nanoseconds pulse_period(Picoseconds stall_timeout) {
  return std::clamp<std::chrono::nanoseconds>(
      std::chrono::ceil<std::chrono::nanoseconds>(stall_timeout / fewest_stuck_pulses),
      std::chrono::milliseconds{25}, std::chrono::seconds{1});
}

ControlMessage hear_coordinator(const Socket& socket) {
  std::optional<ControlMessage> message = socket.receive();
  if (message && message->kind != ControlMessage::Kind::stop) return std::move(*message);
  // What the program has printed may explain the failure.
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  _exit(1);
}

Monitor::Monitor(Socket socket, const Seat& seat, bool only_listens)
    : socket_(std::move(socket)), ending_(eventfd(0, EFD_CLOEXEC)), seat_(seat) {
  thread_ = start_side_thread([this, only_listens] {
    if (!only_listens) return run();
    while (listen_for(-1)) {
    }
  });
}

Monitor::~Monitor() {
  eventfd_write(ending_.number(), 1);
  thread_.join();
}

void Monitor::send(const ControlMessage& message) {
  const std::lock_guard lock{send_mutex_};
  socket_.send(message);
}

std::vector<std::string> Monitor::exchange(const ControlMessage& message) {
  send(message);
  vitals_.time_use = TimeUse::waiting;
  std::unique_lock lock{mutex_};
  answered_.wait(lock, [this] { return answer_.has_value(); });
  vitals_.time_use = TimeUse::computing;
  return *std::exchange(answer_, std::nullopt);
}

std::string Monitor::look_up(Rank peer, const std::string& name) {
  send({ControlMessage::Kind::look_up, peer, {name}});
  const std::pair key{peer, name};
  std::unique_lock lock{mutex_};
  answered_.wait(lock, [&] { return records_.contains(key); });
  return std::move(records_.extract(key).mapped());
}

void Monitor::watch(Endpoint* endpoint) {
  const std::lock_guard lock{mutex_};
  endpoint_ = endpoint;
}

void Monitor::describe_wait() {
  const std::lock_guard lock{mutex_};
  if (!vitals_.description_wanted) return;
  send({.kind = ControlMessage::Kind::description,
        .parts = {endpoint_ != nullptr ? endpoint_->describe_wait() : ""}});
  vitals_.description_wanted = false;
}

void Monitor::run() {
  // A sample may take a core from a rank for some microseconds, so they are rare where that hurts.
  constexpr int busy_sample_ms = 2;
  constexpr int quiet_sample_ms = 20;
  const std::chrono::nanoseconds period = pulse_period(seat_.stall_timeout);

  auto next_pulse = std::chrono::steady_clock::now() + period;
  for (;;) {
    const TimeUse use = vitals_.time_use;
    vitals_.time_split.sample(use);
    if (const auto now = std::chrono::steady_clock::now(); now >= next_pulse) {
      take_pulse(use);
      next_pulse = now + period;
    }
    // A rank that sleeps runs no pass in which to describe itself, nor does it change its state.
    if (description_overdue_ && use == TimeUse::waiting && !another_thread_may_call())
      describe_wait();
    description_overdue_ = vitals_.description_wanted;

    const bool quiet = seat_.crowded || use >= TimeUse::sleeping;
    if (!listen_for(quiet ? quiet_sample_ms : busy_sample_ms)) return;
  }
}

bool Monitor::listen_for(int milliseconds) {
  std::array watched{pollfd{.fd = socket_.descriptor().number(), .events = POLLIN},
                     pollfd{.fd = ending_.number(), .events = POLLIN}};
  ::poll(watched.data(), watched.size(), milliseconds);
  if (watched[1].revents != 0) return false;
  if (watched[0].revents != 0) listen();
  return true;
}

void Monitor::listen() {
  ControlMessage message = hear_coordinator(socket_);
  if (message.kind == ControlMessage::Kind::describe) {
    vitals_.description_wanted = true;
    return;
  }
  const std::lock_guard lock{mutex_};
  if (message.kind == ControlMessage::Kind::record) {
    records_.emplace(std::pair{static_cast<Rank>(message.number), message.parts.at(0)},
                     std::move(message.parts.at(1)));
  } else {
    answer_ = std::move(message.parts);
  }
  answered_.notify_all();
}

void Monitor::take_pulse(TimeUse use) {
  const bool found_something = vitals_.found_something.exchange(false);
  const bool looked_in_vain = vitals_.found_nothing.exchange(false) || use == TimeUse::waiting;
  // A pulse off the core decides nothing: it may be the sleep in a loop of sleep and test.
  Counters times;
  vitals_.time_split.read(times);
  const Picoseconds worked{times.cpu_busy_ps - std::exchange(cpu_busy_ps_, times.cpu_busy_ps)};
  const Picoseconds period = pulse_period(seat_.stall_timeout);

  bool watched = false;
  {
    const std::lock_guard lock{mutex_};
    watched = endpoint_ != nullptr && !another_thread_may_call();
  }
  if (!watched || found_something || (!looked_in_vain && worked > period / 100)) {
    stuck_pulses_ = 0;
  } else if (looked_in_vain) {
    ++stuck_pulses_;
  }
  const bool stuck = looked_in_vain && stuck_pulses_ >= fewest_stuck_pulses &&
                     stuck_pulses_ * period >= seat_.stall_timeout;
  send({ControlMessage::Kind::pulse, stuck ? 1 : 0});
}

}  // namespace pollab::launch
