// The simulation's pending events, in order of time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::sim {

/// No event is later than this, about 53 days, so a latency can be added to any event's time.
inline constexpr Picoseconds end_of_time = never / 2;

class EventTarget {
 public:
  virtual void on_event(Picoseconds now) = 0;
  /// Called for an event that is near, to prefetch what this points to.
  virtual void prefetch() const = 0;

 protected:
  ~EventTarget() = default;
};

struct Event {
  /// Threads have the orders below this, so at equal times they go before packets, and nothing is
  /// posted into the past.
  static constexpr std::uint64_t first_packet_order = std::uint64_t{1} << 40;

  Picoseconds time{};
  /// Breaks ties. It comes from who caused the event, and never from when it was queued, because
  /// that depends on how far ahead of each other the ranks happen to run.
  std::uint64_t order = 0;
  EventTarget* target = nullptr;

  [[nodiscard]] bool wakes_thread() const { return order < first_packet_order; }

  friend bool operator<(const Event& left, const Event& right) {
    return left.time != right.time ? left.time < right.time : left.order < right.order;
  }
};

/// A calendar: near events are dropped unsorted into short buckets, and a bucket is sorted when its
/// turn comes. A heap holds those that are too near or too far for that.
class EventQueue {
 public:
  static constexpr int bucket_width_bits = 14;  // 16 ns
  static constexpr Picoseconds bucket_width{1 << bucket_width_bits};

  EventQueue() = default;
  EventQueue(const EventQueue&) = delete;
  EventQueue& operator=(const EventQueue&) = delete;

  [[nodiscard]] bool empty() const { return next_time_ == end_of_time; }
  /// `end_of_time` if there is no event.
  [[nodiscard]] Picoseconds next_time() const { return next_time_; }

  /// The event is before `end_of_time`, and no earlier than the last one popped.
  void push(const Event& event) { push(event.time, event.order, event.target); }
  Event pop() {
    if (next_->time == end_of_time && number_of(earliest_in_buckets_) <= number_of(heap_[0].time))
        [[unlikely]]
      open_next_bucket();
    const Event event = *next_ < heap_[0] ? *next_++ : pop_heap();
    current_number_ = number_of(event.time);
    next_time_ = std::min({next_->time, heap_[0].time, earliest_in_buckets_});
    return event;
  }
  /// Shows each event of the current bucket once to each `reader`, which is 0 or 1, when it has
  /// come within `distance` pops. Others may yet be put before it.
  template <std::size_t reader, class Show>
  void show_upcoming(std::ptrdiff_t distance, Show show) {
    const Event*& event = unshown_[reader];
    for (; event - next_ < distance && event->time != end_of_time; ++event) show(*event);
  }

 private:
  static constexpr std::size_t bucket_count = 4096;
  static constexpr Event beyond_all{.time = end_of_time};

  struct Bucket {
    std::vector<Event> events;
    Picoseconds earliest = end_of_time;
  };

  static std::int64_t number_of(Picoseconds time) { return time.count() >> bucket_width_bits; }
  // In registers: an Event would go through memory, in a load that has to wait for three stores.
  [[gnu::noinline]] void push(Picoseconds time, std::uint64_t order, EventTarget* target);
  [[gnu::noinline]] void push_heap(Picoseconds time, std::uint64_t order, EventTarget* target);
  [[gnu::noinline]] Event pop_heap();
  [[gnu::noinline]] void make_room(std::size_t slot);
  [[nodiscard]] Picoseconds earliest_after(std::size_t slot) const;
  [[gnu::noinline]] void open_next_bucket();
  void sort_into_open(const std::vector<Event>& events);

  Picoseconds next_time_ = end_of_time;
  /// The current bucket, sorted. It ends with `beyond_all`, and the heap holds that too.
  std::vector<Event> open_{beyond_all};
  const Event* next_ = open_.data();
  std::array<const Event*, 2> unshown_{next_, next_};
  std::int64_t current_number_ = 0;
  std::vector<Event> heap_{beyond_all};

  Picoseconds earliest_in_buckets_ = end_of_time;
  std::array<std::uint64_t, bucket_count / 64> occupied_{};
  std::vector<Bucket> buckets_{bucket_count};
  /// Storage of emptied buckets, reused while it is still in the cache.
  std::vector<std::vector<Event>> spare_;
  std::vector<std::uint32_t> slice_places_;  ///< For sorting.
};

}  // namespace pollab::sim
