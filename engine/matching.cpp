#include "pollab/engine/matching.hpp"

#include <algorithm>
#include <cassert>

namespace pollab {
namespace {

// A pattern's number says which fields are wildcards.
constexpr std::size_t wild_tag = 1;
constexpr std::size_t wild_source = 2;

std::size_t pattern_of(Envelope envelope) {
  return (envelope.tag == any_tag ? wild_tag : 0) | (envelope.peer == any_source ? wild_source : 0);
}

Envelope as_pattern(Envelope exact, std::size_t pattern) {
  return {(pattern & wild_source) != 0 ? any_source : exact.peer,
          (pattern & wild_tag) != 0 ? any_tag : exact.tag, exact.context};
}

/// Drops a queue that becomes empty, so that tags used once leave nothing behind, and says so.
template <class T, class LinksOf>
bool unlink(QueuesByEnvelope<T>& queues, Envelope key, T& item, LinksOf links_of) {
  const QueueLinks<T> links = links_of(item);
  if (links.previous == nullptr && links.next == nullptr) {
    queues.erase(key);
    return true;
  }
  QueueEnds<T>& queue = queues[key];
  assert((links.previous != nullptr ? links_of(*links.previous).next : queue.first) == &item);
  (links.previous != nullptr ? links_of(*links.previous).next : queue.first) = links.next;
  (links.next != nullptr ? links_of(*links.next).previous : queue.last) = links.previous;
  return false;
}

auto message_links(std::size_t pattern) {
  return [pattern](UnexpectedMessage & message) -> auto& {
    return message.links[pattern];
  };
}

}  // namespace

void PostedReceives::count_wildcard(Envelope pattern, std::ptrdiff_t change) {
  assert(change > 0 || posted_by_pattern_[pattern_of(pattern)] > 0);
  wildcard_receives_ += change;
  posted_by_pattern_[pattern_of(pattern)] += change;
}

void PostedReceives::remove(RequestState& receive) {
  --size_;
  if (has_wildcard(receive.envelope)) count_wildcard(receive.envelope, -1);
  unlink(queues_, receive.envelope, receive, links_of);
}

[[gnu::flatten]] RequestState* PostedReceives::search(Envelope message) {
  RequestState* earliest = queues_.head(message);
#pragma GCC unroll 3
  for (std::size_t pattern = 1; pattern < pattern_count; ++pattern) {
    if (posted_by_pattern_[pattern] == 0) continue;
    RequestState* head = queues_.head(as_pattern(message, pattern));
    if (head != nullptr && (earliest == nullptr || head->posting_order < earliest->posting_order))
      earliest = head;
  }
  if (earliest != nullptr) remove(*earliest);
  return earliest;
}

UnexpectedMessages::UnexpectedMessages(WildcardOrder order) : order_(order) {}

void UnexpectedMessages::add(Rank source, const Packet& packet) {
  UnexpectedMessage& message = pool_.take();
  message.source = source;
  message.header = packet.header;
  message.payload.assign(packet.payload);
  message.arrival_order = next_order_++;
  ++size_;
  for (std::size_t pattern = 0; pattern < pattern_count; ++pattern) {
    if (indexed_[pattern]) index(message, pattern);
  }
}

UnexpectedMessage* UnexpectedMessages::find_sent(Envelope exact, std::uint32_t sequence) {
  UnexpectedMessage* message = queues_.head(exact);
  while (message != nullptr && message->header.sequence != sequence)
    message = message->links[0].next;
  return message;
}

void UnexpectedMessages::claim(UnexpectedMessage& message) {
  --size_;
  for (std::size_t pattern = 0; pattern < pattern_count; ++pattern) {
    if (!indexed_[pattern]) continue;
    const Envelope key = as_pattern(message.envelope(), pattern);
    const bool emptied = unlink(queues_, key, message, message_links(pattern));
    if (emptied && order_ != WildcardOrder::arrival)
      sources_with_messages_.erase({key.context, key.tag, key.peer});
  }
}

UnexpectedMessage* UnexpectedMessages::search(Envelope pattern) {
  const bool by_rank = pattern.peer == any_source && order_ != WildcardOrder::arrival;
  const std::size_t needed = by_rank ? pattern_of(pattern) & ~wild_source : pattern_of(pattern);
  if (!indexed_[needed]) start_indexing(needed);
  return by_rank ? search_sources(pattern) : queues_.head(pattern);
}

UnexpectedMessage* UnexpectedMessages::search_sources(Envelope pattern) {
  const auto first_from = [&](Rank start) -> UnexpectedMessage* {
    const auto found = sources_with_messages_.lower_bound({pattern.context, pattern.tag, start});
    if (found == sources_with_messages_.end()) return nullptr;
    const auto [context, tag, source] = *found;
    return context == pattern.context && tag == pattern.tag ? queues_.head({source, tag, context})
                                                            : nullptr;
  };
  UnexpectedMessage* const lowest = first_from(0);
  if (lowest == nullptr || order_ == WildcardOrder::lowest_rank) return lowest;

  // Wrapping round includes the source served last, which may have the only message.
  Rank& turn = next_turn_[{pattern.context, pattern.tag}];
  UnexpectedMessage* const next = first_from(turn);
  UnexpectedMessage* const chosen = next != nullptr ? next : lowest;
  turn = chosen->source + 1;
  return chosen;
}

void UnexpectedMessages::start_indexing(std::size_t pattern) {
  std::vector<UnexpectedMessage*> waiting;
  queues_.for_each([&](Envelope key, UnexpectedMessage* message) {
    if (pattern_of(key) != 0) return;
    for (; message != nullptr; message = message->links[0].next) waiting.push_back(message);
  });
  std::sort(waiting.begin(), waiting.end(), [](const auto* one, const auto* other) {
    return one->arrival_order < other->arrival_order;
  });
  for (UnexpectedMessage* message : waiting) index(*message, pattern);
  indexed_[pattern] = true;
}

void UnexpectedMessages::index(UnexpectedMessage& message, std::size_t pattern) {
  const Envelope key = as_pattern(message.envelope(), pattern);
  queues_[key].append(message, message_links(pattern));
  if (order_ != WildcardOrder::arrival)
    sources_with_messages_.insert({key.context, key.tag, key.peer});
}

}  // namespace pollab
