#include "pollab/tools/check/message_checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "pollab/backends/scripted/dice.hpp"

namespace pollab::check {
namespace {

constexpr std::size_t receive_guard_bytes = 8;
constexpr std::byte untouched{0xEE};

std::vector<std::byte> contents_of(MessageChecker::MessageId id, std::size_t bytes) {
  std::vector<std::byte> contents(bytes);
  scripted::Dice dice(id, 0);
  for (std::size_t offset = 0; offset < bytes; offset += sizeof(std::uint64_t)) {
    const std::uint64_t word = dice.next();
    std::memcpy(&contents[offset], &word, std::min(sizeof word, bytes - offset));
  }
  return contents;
}

bool holds_message(ConstBytes buffer, MessageChecker::MessageId id) {
  return buffer.empty() ||
         std::memcmp(buffer.data(), contents_of(id, buffer.size()).data(), buffer.size()) == 0;
}

}  // namespace

MessageChecker::MessageChecker(const Program& program, Verdict& verdict)
    : program_(program), verdict_(verdict), may_be_matched_(program.exchanges.size()) {}

MessageChecker::MessageId MessageChecker::begin_send(std::size_t exchange, Rank source) {
  const MessageId id = messages_.size();
  messages_.push_back({exchange, source, contents_of(id, program_.exchanges[exchange].bytes)});
  return id;
}

void MessageChecker::end_send(MessageId id, const Status& status, bool may_be_cancelled) {
  Sent& message = messages_[id];
  // The buffer is the program's again, so an engine that still reads it delivers wrong bytes.
  std::fill(message.buffer.begin(), message.buffer.end(), std::byte{0});

  if (status.outcome == Status::Outcome::cancelled) {
    if (!may_be_cancelled) verdict_.fail(Fault::lost_message, describe(id) + " cancelled itself");
    if (message.state == State::received) {
      verdict_.fail(Fault::doubled_message, describe(id) + " was both received and cancelled");
    }
    message.state = State::cancelled;
  } else if (program_.exchanges[message.exchange].synchronous &&
             !may_be_matched_[message.exchange]) {
    verdict_.fail(Fault::wrong_status,
                  describe(id) + " is synchronous, yet completed before its receive was posted");
  }
}

Bytes MessageChecker::begin_receive(std::size_t exchange) {
  may_be_matched_[exchange] = true;
  const std::size_t bytes = program_.exchanges[exchange].receive_bytes();
  return Bytes(receive_buffers_.emplace_back(bytes + receive_guard_bytes, untouched)).first(bytes);
}

void MessageChecker::check_probe(std::size_t exchange, const Status& status) {
  check_envelope(exchange, status, program_.exchanges[exchange].bytes);
}

void MessageChecker::end_receive(std::size_t exchange, ConstBytes buffer, const Status& status) {
  check_envelope(exchange, status, buffer.size());
  const auto due = std::find_if(messages_.begin(), messages_.end(), [&](const Sent& message) {
    return message.exchange == exchange && message.source == status.source &&
           message.state == State::sent;
  });
  if (due == messages_.end()) {
    verdict_.fail(Fault::doubled_message, fmt::format("r{} got more messages than rank {} sent",
                                                      exchange + 1, status.source));
  }
  const auto id = static_cast<MessageId>(due - messages_.begin());
  if (!holds_message(buffer, id)) explain_wrong_bytes(id, buffer);

  const ConstBytes guard(buffer.data() + buffer.size(), receive_guard_bytes);
  if (std::count(guard.begin(), guard.end(), untouched) != receive_guard_bytes) {
    verdict_.fail(Fault::corrupt_bytes, describe(id) + " ran past the end of its receive's buffer");
  }
  const bool truncates = program_.exchanges[exchange].truncates;
  if (status.outcome != (truncates ? Status::Outcome::truncated : Status::Outcome::ok)) {
    verdict_.fail(Fault::wrong_status, describe(id) + " was received with the wrong outcome");
  }
  due->state = State::received;
}

void MessageChecker::check_envelope(std::size_t exchange, const Status& status, std::size_t bytes) {
  const Exchange& wanted = program_.exchanges[exchange];
  const bool from_a_source =
      std::count(wanted.sources.begin(), wanted.sources.end(), status.source) > 0;
  if (from_a_source && status.tag == wanted.tag && status.bytes == bytes) return;

  // If the pattern allows what came, it is another exchange's message, out of its turn.
  const bool allowed = (from_a_source || wanted.from_any_source) &&
                       (status.tag == wanted.tag || wanted.with_any_tag);
  verdict_.fail(allowed ? Fault::overtaking : Fault::wrong_status,
                fmt::format("r{} found {} bytes with tag {} from rank {}, where s{} was due",
                            exchange + 1, status.bytes, status.tag, status.source, exchange + 1));
}

void MessageChecker::explain_wrong_bytes(MessageId due, ConstBytes buffer) {
  for (MessageId id = 0; id < messages_.size(); ++id) {
    if (!holds_message(buffer, id)) continue;
    const bool waiting = messages_[id].state == State::sent;
    verdict_.fail(
        waiting ? Fault::overtaking : Fault::doubled_message,
        fmt::format("{} came {}where {} was due", describe(id),
                    waiting ? "" : "after it was received or cancelled, ", describe(due)));
  }
  verdict_.fail(Fault::corrupt_bytes, describe(due) + " arrived with bytes that nobody sent");
}

std::string MessageChecker::describe(MessageId id) const {
  const Sent& message = messages_[id];
  const auto number =
      std::count_if(messages_.begin(), messages_.begin() + static_cast<std::ptrdiff_t>(id) + 1,
                    [&](const Sent& other) {
                      return other.exchange == message.exchange && other.source == message.source;
                    });
  return fmt::format("message {} of rank {}'s s{}", number, message.source, message.exchange + 1);
}

}  // namespace pollab::check
