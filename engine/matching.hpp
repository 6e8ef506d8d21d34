// MPI's matching rules, at a cost that does not depend on what else is queued.
//
// Both sides hash an envelope to a first-in, first-out queue. A message can match four patterns:
// its own envelope, and that with a wildcard for the source, the tag or both. So an arrival looks
// at the heads of at most four queues of receives, and waits in at most four queues of messages.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "pollab/engine/hollow.hpp"
#include "pollab/engine/packet.hpp"
#include "pollab/engine/pool.hpp"
#include "pollab/engine/request.hpp"

namespace pollab {

inline constexpr std::size_t pattern_count = 4;

/// A message that arrived before its receive, copied out of the fabric's buffer.
struct UnexpectedMessage {
  std::uint32_t token = 0;
  Rank source = 0;
  PacketHeader header;
  PayloadCopy payload;
  std::uint64_t arrival_order = 0;
  std::array<QueueLinks<UnexpectedMessage>, pattern_count> links;

  [[nodiscard]] Envelope envelope() const { return {source, header.tag, header.context}; }
  [[nodiscard]] Packet packet() const { return {header, payload.bytes()}; }
};

struct EnvelopeHash {
  std::size_t operator()(const Envelope& envelope) const {
    const auto word = [](auto part) { return std::uint64_t{static_cast<std::uint32_t>(part)}; };
    const std::uint64_t mixed = ((word(envelope.peer) | word(envelope.tag) << 32) ^
                                 word(envelope.context) * 0xbf58476d1ce4e5b9U) *
                                0x9e3779b97f4a7c15U;
    // The table uses the low bits, which a product alone would leave without the tag.
    return (mixed ^ mixed >> 32) * 0x94d049bb133111ebU >> 24;
  }
};

template <class T>
struct QueueEnds {
  T* first = nullptr;
  T* last = nullptr;

  template <class LinksOf>
  void append(T& item, LinksOf links_of) {
    links_of(item) = {.previous = last};
    (last != nullptr ? links_of(*last).next : first) = &item;
    last = &item;
  }
};

/// Queues that are not empty. Often there is only one, and seldom more than a few, so the first
/// ones lie outside the hash table and cost no allocation.
template <class T>
class QueuesByEnvelope {
 public:
  [[nodiscard]] bool empty() const { return first_.first == nullptr && other_count_ == 0; }

  [[nodiscard]] T* head(Envelope key) const {
    if (is_first(key)) return first_.first;
    return other_count_ == 0 ? nullptr : other_head(key);
  }
  /// The key's queue, if that is the first one.
  QueueEnds<T>* at_hand(Envelope key) { return is_first(key) ? &first_ : nullptr; }
  /// Makes an empty queue if there is none, which the caller must fill.
  QueueEnds<T>& operator[](const Envelope& key) {
    if (is_first(key)) [[likely]]
      return first_;
    if (!empty()) return other(key);
    first_key_ = key;
    return first_;
  }
  void erase(Envelope key) {
    if (!is_first(key)) return erase_other(key);
    first_ = {};
  }

  /// Calls `visit(key, head)` for each queue.
  template <class Visit>
  void for_each(Visit visit) const {
    if (first_.first != nullptr) visit(first_key_, first_.first);
    for (const auto& [key, queue] : std::span{few_}.first(few_count_)) visit(key, queue.first);
    for (const auto& [key, queue] : hashed_) visit(key, queue.first);
  }
  template <class Visit>
  void visit_working_set(Visit visit) const {
    visit(this, sizeof *this - sizeof hashed_ - (few_.size() - few_count_) * sizeof few_[0]);
  }

 private:
  [[nodiscard]] bool is_first(const Envelope& key) const {
    // One branch in the place of three.
    const auto difference =
        static_cast<Context>((key.peer ^ first_key_.peer) | (key.tag ^ first_key_.tag)) |
        (key.context ^ first_key_.context);
    return difference == 0 && first_.first != nullptr;
  }
  /// `few_count_` if it is not there.
  [[nodiscard]] std::uint32_t place_among_few(const Envelope& key) const {
    std::uint32_t place = 0;
    while (place < few_count_ && few_[place].first != key) ++place;
    return place;
  }
  [[nodiscard]] bool has_hashed() const { return other_count_ > few_count_; }

  [[gnu::noinline]] T* other_head(Envelope key) const {
    if (const std::uint32_t place = place_among_few(key); place < few_count_)
      return few_[place].second.first;
    if (!has_hashed()) return nullptr;
    const auto queue = hashed_.find(key);
    return queue == hashed_.end() ? nullptr : queue->second.first;
  }
  [[gnu::noinline]] QueueEnds<T>& other(const Envelope& key) {
    if (const std::uint32_t place = place_among_few(key); place < few_count_)
      return few_[place].second;
    if (has_hashed() || few_count_ == few_.size()) {
      const auto [queue, is_new] = hashed_.try_emplace(key);
      other_count_ += is_new ? 1 : 0;
      return queue.value();
    }
    ++other_count_;
    few_[few_count_] = {key, {}};
    return few_[few_count_++].second;
  }
  [[gnu::noinline]] void erase_other(const Envelope& key) {
    if (const std::uint32_t place = place_among_few(key); place < few_count_) {
      few_[place] = few_[--few_count_];
      --other_count_;
    } else {
      other_count_ -= static_cast<std::uint32_t>(hashed_.erase(key));
    }
  }

  Envelope first_key_;
  QueueEnds<T> first_;
  std::uint32_t other_count_ = 0;  ///< The few, and those that are hashed.
  std::uint32_t few_count_ = 0;
  std::array<std::pair<Envelope, QueueEnds<T>>, 6> few_;
  tsl::robin_map<Envelope, QueueEnds<T>, EnvelopeHash> hashed_;
};

/// Of a queue's `others`, those that must be older than an entry that had `later` added after it.
inline std::size_t surely_older(std::size_t others, std::uint64_t later) {
  return others > later ? others - later : 0;
}

class PostedReceives {
 public:
  void add(RequestState& receive) {
    ++size_;
    receive.posting_order = next_order_++;
    if (has_wildcard(receive.envelope)) [[unlikely]]
      count_wildcard(receive.envelope, 1);
    queues_[receive.envelope].append(receive, links_of);
  }
  void remove(RequestState& receive);
  /// Removes the earliest posted receive that the message matches, if there is one.
  RequestState* take_match(Envelope message) {
    QueueEnds<RequestState>* queue = wildcard_receives_ == 0 ? queues_.at_hand(message) : nullptr;
    if (queue == nullptr) [[unlikely]]
      return search(message);
    --size_;
    RequestState* const receive = queue->first;
    queue->first = links_of(*receive).next;
    (queue->first != nullptr ? links_of(*queue->first).previous : queue->last) = nullptr;
    return receive;
  }
  /// What a search of one list would have passed over, to reach what `take_match` has just given.
  [[nodiscard]] std::size_t entries_before(const RequestState* taken) const {
    return taken == nullptr ? size_ : surely_older(size_, next_order_ - taken->posting_order - 1);
  }
  template <class Visit>
  void visit_working_set(Visit visit) const {
    queues_.visit_working_set(visit);
    visit(&wildcard_receives_, sizeof *this - sizeof queues_);
  }

 private:
  static QueueLinks<RequestState>& links_of(RequestState& receive) { return receive.posted_links; }
  static bool has_wildcard(Envelope pattern) {
    static_assert(any_source < 0 && any_tag < 0);
    return (pattern.peer | pattern.tag) < 0;
  }
  void count_wildcard(Envelope pattern, std::ptrdiff_t change);
  RequestState* search(Envelope message);

  QueuesByEnvelope<RequestState> queues_;
  std::ptrdiff_t wildcard_receives_ = 0;
  /// The first, for receives without a wildcard, is not kept.
  std::array<std::ptrdiff_t, pattern_count> posted_by_pattern_{};
  std::uint64_t next_order_ = 0;
  std::size_t size_ = 0;
};

class UnexpectedMessages {
 public:
  explicit UnexpectedMessages(WildcardOrder order);

  void add(Rank source, const Packet& packet);
  /// The message that a receive would match. Under round-robin, this uses up its source's turn.
  UnexpectedMessage* find(Envelope pattern) {
    if (size_ == 0) [[likely]]
      return nullptr;
    return search(pattern);
  }
  UnexpectedMessage* find_sent(Envelope exact, std::uint32_t sequence);
  /// Takes the message out of matching. It stays valid until `free`.
  void claim(UnexpectedMessage& message);
  void free(UnexpectedMessage& message) { pool_.give_back(message); }

  /// What a search of one list would have passed over, to reach what `find` has just given.
  [[nodiscard]] std::size_t entries_before(const UnexpectedMessage* found) const {
    return found == nullptr ? size_
                            : surely_older(size_ - 1, next_order_ - found->arrival_order - 1);
  }
  /// Changes whenever a message is added.
  [[nodiscard]] std::uint64_t arrivals() const { return next_order_; }
  template <class Visit>
  void visit_working_set(Visit visit) const {
    visit(&indexed_, sizeof indexed_ + sizeof next_order_ + sizeof size_);
    if (pool_.all().empty()) return;
    queues_.visit_working_set(visit);
    pool_.visit_working_set(visit);
  }

 private:
  UnexpectedMessage* search(Envelope pattern);
  UnexpectedMessage* search_sources(Envelope pattern);
  void start_indexing(std::size_t pattern);
  void index(UnexpectedMessage& message, std::size_t pattern);

  WildcardOrder order_;
  Pool<UnexpectedMessage> pool_;
  QueuesByEnvelope<UnexpectedMessage> queues_;
  /// A program that never uses a kind of wildcard does not pay for its queues.
  std::array<bool, pattern_count> indexed_{true};
  std::uint64_t next_order_ = 0;
  std::size_t size_ = 0;

  // Only for the orders that go by rank.
  std::set<std::tuple<Context, Tag, Rank>> sources_with_messages_;
  std::map<std::pair<Context, Tag>, Rank> next_turn_;
};

}  // namespace pollab
