#include "pollab/simmodels/cluster/links.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

#include "pollab/simmodels/cluster/network.hpp"

namespace pollab::sim {
namespace {

/// Of all the links that another may follow.
Picoseconds least_latency(const Topology& topology, Node nodes) {
  Picoseconds least = end_of_time;
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const bool ends_routes = id / 2 < nodes && id == Topology::ingress_link(id / 2);
    if (!ends_routes) least = std::min(least, topology.link(id).latency);
  }
  return least;
}

}  // namespace

Links::Links(Kernel& kernel, Topology& topology, Node nodes, Network& network, Stepping stepping)
    : kernel_(kernel),
      topology_(topology),
      network_(network),
      stepping_(stepping),
      states_(topology.link_count()) {
  tsl::robin_map<const Link*, std::uint32_t> kind_of;
  for (LinkId id = 0; id < states_.size(); ++id) {
    const auto [kind, is_new] = kind_of.try_emplace(&topology.link(id), kinds_.size());
    if (is_new) kinds_.push_back(topology.link(id));
    states_[id].kind = kind->second;
  }
  if (stepping == Stepping::each_hop) return;
  const auto least_ps = static_cast<std::uint64_t>(least_latency(topology, nodes).count());
  window_bits_ = static_cast<int>(std::bit_width(least_ps)) - 1;
}

/// Switches cut through: the head goes on without waiting for the tail.
inline void Links::cross(Chunk& chunk) {
  const Link& link = kinds_[states_[chunk.link].kind];
  Picoseconds& free_at = states_[chunk.link].free_at;
  const Picoseconds ready = chunk.due.time;
  const Picoseconds head = link.shared ? std::max(ready, free_at) : ready;
  const Picoseconds duration = std::max(shortest_turn, link.time_for(chunk.bytes, head));
  if (link.shared) free_at = head + duration;
  network_.report(chunk.parcel, Holdup::link,
                  head + duration - std::max(chunk.tail, ready + duration));
  chunk.tail = std::max(chunk.tail, head + duration) + link.latency;
  if (++chunk.hop == chunk.hops) return;
  chunk.link = topology_.link_at(chunk.source, chunk.target, chunk.hop, chunk.hops);
  chunk.due.time = head + link.latency;
}

void Links::enter(Chunk chunk) {
  chunk.link = Topology::egress_link(chunk.source);
  chunk.hops = static_cast<std::uint16_t>(topology_.route_length(chunk.source, chunk.target));
  go_on(chunk);
}

// What its sender does next cannot get in its way: that follows on the same route.
void Links::go_on(Chunk chunk) {
  while (!chunk.is_across()) {
    cross(chunk);
    if (!chunk.is_across() && !is_quiet_until(chunk.due.time)) return wait_for_link(chunk);
  }
  network_.on_across(chunk, chunk.due);
}

inline void Links::wait_for_link(const Chunk& chunk) {
  if (window_bits_ < 0) return offer_when_due(chunk);
  std::vector<Chunk>& chunks = window_of(chunk.due.time).chunks;
  chunks.push_back(chunk);
  // Too many windows fill at once for the processor to follow them all.
  prefetch_line(reinterpret_cast<const char*>(&chunks.back()) + 4 * sizeof(Chunk));
}

void Links::offer_when_due(Chunk chunk) {
  Loner& loner = loners_.take(*this);
  loner.chunk = chunk;
  kernel_.schedule({chunk.due.time, chunk.due.order, &loner});
}

inline Links::Window& Links::window_of(Picoseconds time) {
  const std::int64_t number = time.count() >> window_bits_;
  const auto found = windows_by_number_.find(number);
  return found != windows_by_number_.end() ? *found->second : add_window(number);
}

Links::Window& Links::add_window(std::int64_t number) {
  Window& window = windows_.take(*this);
  windows_by_number_.emplace(number, &window);
  kernel_.schedule({Picoseconds{number << window_bits_}, Event::first_packet_order, &window});
  return window;
}

void Links::open(Window& window, Picoseconds now) {
  windows_by_number_.erase(now.count() >> window_bits_);
  std::vector<Chunk>& chunks = window.chunks;
  if (chunks.size() == 1 && is_quiet_until(chunks[0].due.time)) {
    go_on(chunks[0]);
  } else {
    cross_together(chunks, now);
  }

  // Storage that one burst made huge would otherwise stay so, in every window in turn.
  constexpr std::size_t modest_capacity = 256;
  if (chunks.capacity() > std::max(modest_capacity, 16 * chunks.size()))
    chunks = std::vector<Chunk>{};
  chunks.clear();
  windows_.give_back(window);
}

void Links::cross_together(std::span<Chunk> chunks, Picoseconds now) {
  constexpr std::uint32_t prefetch_distance = 12;
  const auto count = static_cast<std::uint32_t>(chunks.size());
  if (earlier_.size() < count) earlier_.resize(count);
  for (std::uint32_t at = 0; at < count; ++at) {
    if (at + prefetch_distance < count) prefetch(chunks[at + prefetch_distance].link);
    earlier_[at] = std::exchange(states_[chunks[at].link].latest, at);
  }

  for (std::uint32_t at = 0; at < count; ++at) {
    if (at + prefetch_distance < count) network_.prefetch_for(chunks[at + prefetch_distance]);
    // The last of a link's chunks takes the others along.
    std::uint32_t& latest = states_[chunks[at].link].latest;
    if (latest != at) continue;
    latest = none;
    if (earlier_[at] == none) {
      take_across(chunks[at], now);
      continue;
    }
    sort_rivals(chunks, at);
    std::for_each(rivals_.rbegin(), rivals_.rend(), [&](Chunk* one) { take_across(*one, now); });
  }
}

void Links::take_across(Chunk chunk, Picoseconds now) {
  cross(chunk);
  if (chunk.is_across()) return network_.on_across(chunk, {.time = now});
  assert(chunk.due.time.count() >> window_bits_ > now.count() >> window_bits_);
  wait_for_link(chunk);
}

/// Lists those that share the link of one, the last to be due first.
void Links::sort_rivals(std::span<Chunk> chunks, std::uint32_t latest) {
  rivals_.clear();
  for (std::uint32_t one = latest; one != none; one = earlier_[one])
    rivals_.push_back(&chunks[one]);
  std::sort(rivals_.begin(), rivals_.end(),
            [](const Chunk* left, const Chunk* right) { return right->due < left->due; });
}

}  // namespace pollab::sim
