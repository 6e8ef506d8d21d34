// What has been delivered to a rank and not read yet. Each item has the date from which a probe
// sees it, and that may still be in the rank's future.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <span>

#include "pollab/backends/sim/work_request.hpp"

namespace pollab::sim {

/// The rings, or the doorbells, that are not empty, in rank order.
class RingIndex {
 public:
  struct Ring {
    Rank peer = 0;
    Picoseconds visible_at{};  ///< Of its first write.
    ParcelQueue writes;
  };

  [[nodiscard]] std::span<const Ring> rings() const { return {rings_.data(), rings_.size()}; }
  [[nodiscard]] std::size_t count_below(Rank peer) const {
    const auto place = std::partition_point(rings_.begin(), rings_.end(),
                                            [peer](const Ring& ring) { return ring.peer < peer; });
    return static_cast<std::size_t>(place - rings_.begin());
  }
  /// `never` for an empty ring.
  [[nodiscard]] Picoseconds visible_at(Rank peer) const {
    const std::size_t index = count_below(peer);
    return index < rings_.size() && rings_[index].peer == peer ? rings_[index].visible_at : never;
  }

  /// Says whether the ring was empty.
  bool push(WorkRequest& write);
  [[nodiscard]] WorkRequest& front(Rank peer) const {
    return WorkRequest::of(rings_[count_below(peer)].writes.front());
  }
  WorkRequest& pop(Rank peer);

 private:
  boost::container::small_vector<Ring, 2> rings_;
};

class CompletionQueue {
 public:
  struct Entry {
    Picoseconds visible_at{};
    Completion::Kind kind = Completion::Kind::packet;
    bool raises_event = true;
    Rank peer = 0;
    std::uint32_t token = 0;
    std::uint32_t refusals = 0;
    WorkRequest* request = nullptr;  ///< A send, or a read whose data has not been copied yet.
  };

  [[nodiscard]] std::span<const Entry> entries() const {
    return {entries_.data() + first_, entries_.size() - first_};
  }
  /// When a poll first finds something. `never` if the queue is empty.
  [[nodiscard]] Picoseconds visible_at() const {
    return first_ < entries_.size() ? entries_[first_].visible_at : never;
  }
  /// The earliest date after `time` of an entry that raises an event, or `never`.
  [[nodiscard]] Picoseconds first_event_after(Picoseconds time) const;
  /// The later of `time` and the date of the last packet that the peer sent.
  [[nodiscard]] Picoseconds after_packets_of(Rank peer, Picoseconds time) const;

  /// Entries are ordered by date and then by peer, whenever they became known.
  void insert(const Entry& entry);
  /// Takes back a `room` completion that is not visible yet.
  [[gnu::noinline]] void withdraw_room(Picoseconds visible_at);
  void fetch(Picoseconds now, std::size_t most);
  /// Null when the fetched entries are used up.
  [[nodiscard]] const Entry* front() const { return fetched_ > 0 ? &entries_[first_] : nullptr; }
  void pop();

 private:
  std::uint32_t first_ = 0;
  std::uint32_t fetched_ = 0;
  boost::container::small_vector<Entry, 6> entries_;
};

struct Inbox {
  [[nodiscard]] const RingIndex& index_of(Source source) const {
    return source == Source::rings ? rings : doorbells;
  }
  [[nodiscard]] bool empty() const {
    return completions.entries().empty() && rings.rings().empty() && doorbells.rings().empty();
  }
  /// Whether the schedule would find something, sooner or later, if nothing more arrived.
  [[nodiscard]] bool holds_anything_for(const Schedule& schedule) const;
  /// Doorbells, and more than a few entries, are left out.
  static constexpr std::size_t usual_bytes = 256;

  RingIndex rings;
  CompletionQueue completions;
  RingIndex doorbells;
};

}  // namespace pollab::sim
