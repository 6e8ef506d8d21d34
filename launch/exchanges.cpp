#include "pollab/launch/exchanges.hpp"

namespace pollab::launch {

void Exchanges::hear(Rank rank, ControlMessage& message) {
  using Kind = ControlMessage::Kind;
  if (message.kind == Kind::gather || message.kind == Kind::finished) {
    take_offer(rank, message);
  } else if (message.kind == Kind::publish) {
    records_[{rank, message.parts.at(0)}].bytes = std::move(message.parts.at(1));
    answer_for(rank, message.parts.at(0));
  } else if (message.kind == Kind::look_up) {
    const auto owner = static_cast<Rank>(message.number);
    records_[{owner, message.parts.at(0)}].waiting.push_back(rank);
    answer_for(owner, message.parts.at(0));
  }
}

void Exchanges::take_offer(Rank rank, ControlMessage& message) {
  // A barrier has no parts, since even their lengths would come to N squared bytes.
  if (!message.parts.empty()) {
    gathered_.parts.resize(static_cast<std::size_t>(ranks_));
    gathered_.parts[static_cast<std::size_t>(rank)] = std::move(message.parts.front());
  }
  if (++offers_ < ranks_) return;
  offers_ = 0;
  if (message.kind == ControlMessage::Kind::finished) reports_ = std::exchange(gathered_.parts, {});
  for (Rank each = 0; each < ranks_; ++each) send_(each, gathered_);
  gathered_.parts.clear();
}

void Exchanges::answer_for(Rank owner, const std::string& name) {
  Record& record = records_[{owner, name}];
  if (!record.bytes) return;
  for (const Rank asker : std::exchange(record.waiting, {}))
    send_(asker, {ControlMessage::Kind::record, owner, {name, *record.bytes}});
}

}  // namespace pollab::launch
