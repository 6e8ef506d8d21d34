#include "pollab/mpi/replay/prepare/mail.hpp"

#include <fmt/core.h>

namespace pollab::trace {
namespace {

template <class Queue>
auto first_on(Queue& queue, const Channel& channel) {
  const auto found = queue.lower_bound({channel, 0});
  return found != queue.end() && found->first.first == channel ? found : queue.end();
}

template <class Iterator>
void keep_earlier(Iterator& earliest, Iterator other, Iterator none) {
  if (other != none && (earliest == none || other->first.second < earliest->first.second))
    earliest = other;
}

bool is_open(const Channel& pattern) {
  return pattern.source == unknown || pattern.tag == unknown;
}

}  // namespace

std::optional<Receipt> Mail::send(const Channel& channel, Letter letter) {
  auto earliest = first_on(receipts_, channel);
  if (has_open_patterns_) {
    for (const auto& [source, tag] :
         {std::pair{unknown, channel.tag}, std::pair{channel.source, unknown},
          std::pair{unknown, unknown}}) {
      keep_earlier(earliest, first_on(receipts_, {channel.comm, channel.destination, source, tag}),
                   receipts_.end());
    }
  }
  if (earliest == receipts_.end()) {
    letters_.emplace(Key{channel, ++postings_}, std::move(letter));
    return std::nullopt;
  }
  Receipt receipt = earliest->second;
  receipts_.erase(earliest);
  deliver(letter, receipt);
  return receipt;
}

std::optional<std::int32_t> Mail::receive(const Channel& pattern, Receipt receipt) {
  const auto found = earliest_letter(pattern);
  if (found == letters_.end()) {
    has_open_patterns_ |= is_open(pattern);
    receipts_.emplace(Key{pattern, ++postings_}, receipt);
    return std::nullopt;
  }
  const std::int32_t sender = found->second.place.rank;
  deliver(found->second, receipt);
  letters_.erase(found);
  return sender;
}

Letter* Mail::look(const Channel& channel) {
  const auto found = first_on(letters_, channel);
  return found != letters_.end() ? &found->second : nullptr;
}

std::map<Mail::Key, Letter>::iterator Mail::earliest_letter(const Channel& pattern) {
  if (!is_open(pattern)) return first_on(letters_, pattern);
  auto earliest = letters_.end();
  auto head = letters_.lower_bound({{pattern.comm, pattern.destination, 0, 0}, 0});
  while (head != letters_.end()) {
    const Channel& channel = head->first.first;
    if (channel.comm != pattern.comm || channel.destination != pattern.destination) break;
    if ((pattern.source == unknown || pattern.source == channel.source) &&
        (pattern.tag == unknown || pattern.tag == channel.tag))
      keep_earlier(earliest, head, letters_.end());
    head = letters_.upper_bound({channel, postings_});
  }
  return earliest;
}

void Mail::deliver(Letter& letter, Receipt& receipt) {
  Head& receive = receipt.receive.head;
  if (receive.kind == Kind::receive && letter.send.head.bytes > receive.bytes) {
    receipt.place.refuse(fmt::format("it has room for {} bytes, and its message ({}) has {}",
                                     receive.bytes, letter.place.text(), letter.send.head.bytes));
  }
  const std::optional<std::int32_t> tag = letter.group_tag ? letter.group_tag : receipt.group_tag;
  if (!tag) return;
  receive.set(Flag::probed, letter.group_tag.has_value());
  letter.probes.insert(letter.probes.end(), {letter.send, receipt.receive});
  for (Written& event : letter.probes) {
    event.head.tag = *tag;
    file_.rewrite(event);
  }
}

}  // namespace pollab::trace
