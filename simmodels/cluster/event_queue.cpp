#include "pollab/simmodels/cluster/event_queue.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "pollab/simmodels/cluster/prefetch.hpp"

namespace pollab::sim {
namespace {

constexpr auto is_later = [](const Event& left, const Event& right) { return right < left; };

}  // namespace

[[gnu::flatten]] void EventQueue::push(Picoseconds time, std::uint64_t order, EventTarget* target) {
  next_time_ = std::min(next_time_, time);
  const std::int64_t number = number_of(time);
  if (number <= current_number_ || number >= current_number_ + std::int64_t{bucket_count})
    return push_heap(time, order, target);

  const std::size_t slot = static_cast<std::size_t>(number) % bucket_count;
  Bucket& bucket = buckets_[slot];
  while (bucket.events.size() == bucket.events.capacity()) [[unlikely]] make_room(slot);
  const Event& added = bucket.events.emplace_back(Event{time, order, target});
  // Too many buckets are being filled at once for the host to follow them by itself.
  prefetch_line(reinterpret_cast<const char*>(&added) + 2 * host_line_bytes);
  bucket.earliest = std::min(bucket.earliest, time);
  earliest_in_buckets_ = std::min(earliest_in_buckets_, time);
}

/// An empty bucket has no storage, so its first event comes here too.
void EventQueue::make_room(std::size_t slot) {
  std::vector<Event>& events = buckets_[slot].events;
  occupied_[slot / 64] |= std::uint64_t{1} << (slot % 64);
  if (!events.empty() || spare_.empty()) return events.reserve(2 * events.size() + 2);
  events = std::move(spare_.back());
  spare_.pop_back();
}

void EventQueue::push_heap(Picoseconds time, std::uint64_t order, EventTarget* target) {
  heap_.push_back({time, order, target});
  std::push_heap(heap_.begin(), heap_.end(), is_later);
}

Event EventQueue::pop_heap() {
  std::pop_heap(heap_.begin(), heap_.end(), is_later);
  const Event event = heap_.back();
  heap_.pop_back();
  return event;
}

void EventQueue::open_next_bucket() {
  const std::size_t slot = static_cast<std::size_t>(number_of(earliest_in_buckets_)) % bucket_count;
  std::vector<Event> events = std::exchange(buckets_[slot], {}).events;
  occupied_[slot / 64] &= ~(std::uint64_t{1} << (slot % 64));
  earliest_in_buckets_ = earliest_after(slot);
  sort_into_open(events);
  open_.push_back(beyond_all);
  next_ = open_.data();
  unshown_ = {next_, next_};

  // Storage that one burst made huge would otherwise stay so, in every bucket in turn.
  constexpr std::size_t modest_capacity = 1024;
  if (events.capacity() <= std::max(modest_capacity, 8 * events.size())) {
    events.clear();
    spare_.push_back(std::move(events));
  }
}

// A full bucket is first dealt out into slices of time, which leaves little to compare. That keeps
// the order of queueing, which for events at one instant is often right already.
void EventQueue::sort_into_open(const std::vector<Event>& events) {
  constexpr std::size_t few_events = 64;
  if (events.size() < few_events) {
    open_ = events;
    return std::sort(open_.begin(), open_.end());
  }

  const int slice_count_bits =
      std::min(static_cast<int>(std::bit_width(events.size())) - 3, bucket_width_bits);
  const auto slice_of = [shift = bucket_width_bits - slice_count_bits](const Event& event) {
    return static_cast<std::size_t>(event.time.count() & (bucket_width.count() - 1)) >> shift;
  };
  std::vector<std::uint32_t>& next_place = slice_places_;
  next_place.assign(std::size_t{1} << slice_count_bits, 0);
  for (const Event& event : events) ++next_place[slice_of(event)];
  std::exclusive_scan(next_place.begin(), next_place.end(), next_place.begin(), 0U);
  open_.resize(events.size());
  for (const Event& event : events) open_[next_place[slice_of(event)]++] = event;

  auto begin = open_.begin();
  for (const std::uint32_t slice_end : next_place) {
    const auto end = open_.begin() + slice_end;
    if (!std::is_sorted(begin, end)) std::sort(begin, end);
    begin = end;
  }
}

Picoseconds EventQueue::earliest_after(std::size_t slot) const {
  std::size_t word = slot / 64;
  std::uint64_t bits = occupied_[word] & (~std::uint64_t{0} << (slot % 64));
  for (std::size_t step = 0; bits == 0; ++step) {
    if (step == occupied_.size()) return end_of_time;
    word = (word + 1) % occupied_.size();
    bits = occupied_[word];
  }
  return buckets_[word * 64 + static_cast<std::size_t>(std::countr_zero(bits))].earliest;
}

}  // namespace pollab::sim
