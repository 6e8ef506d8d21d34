// What an adapter does with a request that has reached it.
#pragma once

#include "pollab/backends/device/adapter/message.hpp"
#include "pollab/backends/device/adapter/port.hpp"

namespace pollab::device {

struct Verdict {
  enum class Kind : std::uint8_t {
    accepted,
    not_ready,  ///< There is no receive for it.
    ignored,    ///< No queue pair is listening for it.
    refused,
  };

  Kind kind;
  /// Of a refusal: what its sender is told.
  ibv_wc_status status = IBV_WC_SUCCESS;
  /// Of one that found no receive: how long its sender is told to wait.
  Picoseconds pause{};
};

/// Judges one message, and lands what it brings.
class Responder {
 public:
  /// `visible_at` is when the message's data could first be read.
  Responder(Port& port, const Hardware& hardware, Message& message, Picoseconds visible_at);

  Verdict respond();

 private:
  [[nodiscard]] bool is_listening() const;
  Verdict take_send();
  Verdict take_access();
  void land_write();
  void land_arrival(ibv_wc_status status);
  Verdict refuse(ibv_wc_status status, ibv_event_type event);
  [[nodiscard]] Verdict not_ready() const;

  Port& port_;
  const Hardware& hardware_;
  Message& message_;
  const Posting& posting_;
  Pair* pair_;
  Picoseconds visible_at_;
};

}  // namespace pollab::device
