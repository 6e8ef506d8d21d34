// The far ends that a coordinator talks to: its own children, and other launched processes.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "pollab/launch/message.hpp"

namespace pollab::launch {

class ControlLine {
 public:
  virtual ~ControlLine() = default;
  /// Negative once there is nothing more to read.
  [[nodiscard]] virtual int descriptor() const = 0;
  virtual void send(const ControlMessage& message) = 0;
  /// Called whenever the coordinator wakes.
  virtual std::optional<ControlMessage> next(bool readable) = 0;
  /// Whether news is due that will not show on the descriptor.
  [[nodiscard]] virtual bool impatient() const { return false; }
};

/// Runs in a rank's new process, with its socket to the coordinator, and never returns.
using RankProcess = std::function<void(int socket)>;

/// A rank's process. Its last message is `exited`, and it does not outlive this object or process.
class Child final : public ControlLine {
 public:
  /// Throws InputError if the system refuses another process.
  explicit Child(const RankProcess& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() override;

  [[nodiscard]] int descriptor() const override { return socket_.descriptor().number(); }
  /// A process that does not obey `stop` is killed soon after.
  void send(const ControlMessage& message) override;
  std::optional<ControlMessage> next(bool readable) override;
  [[nodiscard]] bool impatient() const override { return !reaped_ && descriptor() < 0; }

 private:
  using Instant = std::chrono::steady_clock::time_point;

  std::optional<ControlMessage> reap();

  Socket socket_;
  pid_t pid_ = 0;
  bool reaped_ = false;
  bool killed_ = false;
  Instant next_check_;
  Instant kill_at_ = Instant::max();
};

/// Another launched process. When its connection closes, that is passed on as `lost`.
class Remote final : public ControlLine {
 public:
  Remote() = default;
  explicit Remote(Socket socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int descriptor() const override { return socket_.descriptor().number(); }
  void send(const ControlMessage& message) override { socket_.send(message); }
  std::optional<ControlMessage> next(bool readable) override;
  /// Waits for the next message.
  ControlMessage receive();
  /// Tells the far end that nothing more will come, and waits a while for it to close too.
  void take_leave(std::chrono::milliseconds patience);

 private:
  Socket socket_;
};

struct Arrival {
  std::size_t line = 0;
  ControlMessage message;
};

/// Waits a tenth of a second at most, and takes at most one message from each line but null ones.
[[nodiscard]] std::vector<Arrival> await_messages(const std::vector<ControlLine*>& lines);

}  // namespace pollab::launch
