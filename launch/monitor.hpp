// The thread beside each rank. It listens to the coordinator, samples what the rank is doing, and
// says when the rank is stuck.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "pollab/engine/endpoint.hpp"
#include "pollab/launch/message.hpp"
#include "pollab/launch/vitals.hpp"
#include "pollab/launch/welcome.hpp"

namespace pollab::launch {

/// How often a rank reports on itself.
[[nodiscard]] std::chrono::nanoseconds pulse_period(Picoseconds stall_timeout);

/// Waits for the coordinator's next message. If that ends the job, this process exits.
[[nodiscard]] ControlMessage hear_coordinator(const Socket& socket);

class Monitor {
 public:
  /// Call it on the application's thread. A simulator knows by itself where the time goes and when
  /// a job hangs, so under one this only listens.
  Monitor(Socket socket, const Seat& seat, bool only_listens);
  ~Monitor();

  [[nodiscard]] Vitals& vitals() { return vitals_; }
  void send(const ControlMessage& message);
  /// Sends this rank's part of an exchange, and waits for the answer.
  std::vector<std::string> exchange(const ControlMessage& message);
  std::string look_up(Rank peer, const std::string& name);
  /// Only a rank with an endpoint can be stuck.
  void watch(Endpoint* endpoint);
  void describe_wait();

 private:
  void run();
  /// False once the thread should end.
  bool listen_for(int milliseconds);
  void listen();
  void take_pulse(TimeUse use);

  Socket socket_;
  Descriptor ending_;  ///< Written to end the thread.
  const Seat seat_;
  Vitals vitals_;

  std::mutex send_mutex_;
  std::mutex mutex_;  ///< Guards the next three.
  std::optional<std::vector<std::string>> answer_;
  /// An answer for each thread that has asked, until it takes it.
  std::multimap<std::pair<Rank, std::string>, std::string> records_;
  Endpoint* endpoint_ = nullptr;
  std::condition_variable answered_;

  std::int64_t stuck_pulses_ = 0;
  std::uint64_t cpu_busy_ps_ = 0;  ///< At the last pulse.
  bool description_overdue_ = false;
  std::thread thread_;
};

}  // namespace pollab::launch
