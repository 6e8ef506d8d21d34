// Follows every message from send to receive, knowing only what the program did and saw.
#pragma once

#include <deque>
#include <vector>

#include "pollab/engine/endpoint.hpp"
#include "pollab/tools/check/failure.hpp"
#include "pollab/tools/check/program.hpp"

namespace pollab::check {

class MessageChecker {
 public:
  using MessageId = std::size_t;

  MessageChecker(const Program& program, Verdict& verdict);

  /// Records the next message of an exchange, whose bytes are unlike any other's.
  MessageId begin_send(std::size_t exchange, Rank source);
  [[nodiscard]] ConstBytes payload(MessageId id) const { return messages_[id].buffer; }
  void end_send(MessageId id, const Status& status, bool may_be_cancelled);

  /// A buffer for one of the exchange's receives, with a guard behind it.
  Bytes begin_receive(std::size_t exchange);
  /// The program is about to make a probe that may match one of the exchange's messages.
  void begin_claim(std::size_t exchange) { may_be_matched_[exchange] = true; }
  void check_probe(std::size_t exchange, const Status& status);
  /// Call this for an exchange's receives in the order in which they were posted.
  void end_receive(std::size_t exchange, ConstBytes buffer, const Status& status);

 private:
  enum class State : std::uint8_t { sent, received, cancelled };
  struct Sent {
    std::size_t exchange;
    Rank source;
    std::vector<std::byte> buffer;
    State state = State::sent;
  };

  [[nodiscard]] std::string describe(MessageId id) const;
  void check_envelope(std::size_t exchange, const Status& status, std::size_t bytes);
  [[noreturn]] void explain_wrong_bytes(MessageId due, ConstBytes buffer);

  const Program& program_;
  Verdict& verdict_;
  std::deque<Sent> messages_;
  std::deque<std::vector<std::byte>> receive_buffers_;
  std::vector<bool> may_be_matched_;
};

}  // namespace pollab::check
