#include "pollab/simmodels/cluster/network.hpp"

#include <cassert>

namespace pollab::sim {
namespace {

/// Lets a header ride along with a payload of exactly one chunk.
constexpr std::uint64_t chunk_slack_bytes = 64;

std::uint64_t pair_of(Rank one, Rank other) {
  return static_cast<std::uint64_t>(one) << 32 | static_cast<std::uint64_t>(other);
}

std::uint64_t lane_of(const Parcel& parcel) {
  return pair_of(parcel.from, parcel.to) << 1 | (parcel.is_response ? 1 : 0);
}

}  // namespace

void Parcel::on_event(Picoseconds now) {
  network->step(*this, now);
}

void Parcel::prefetch() const {
  network->prefetch_for(*this);
}

Network::Network(Kernel& kernel, Topology& topology, const PlatformConfig& config,
                 const NodeLayout& layout, Recipient& recipient, WithinNode within_node,
                 Stepping stepping)
    : kernel_(kernel),
      topology_(topology),
      recipient_(recipient),
      hardware_(config.hardware),
      layout_(layout),
      uses_flows_(config.network == NetworkModel::flow),
      uses_shared_memory_(layout.has_shared_nodes() && within_node == WithinNode::shared_memory),
      pcie_rate_(uses_flows_ ? Rate{} : Rate::gigabytes_per_second(hardware_.pcie_bandwidth)),
      lookahead_(2 * hardware_.pcie_latency),
      adapters_(layout.adapters()),
      links_(kernel, topology, layout.adapters(), *this, stepping) {
  if (uses_shared_memory_) lookahead_ = std::min(lookahead_, hardware_.shm_latency);
}

void Network::send(Parcel& parcel, Picoseconds time) {
  parcel.network = this;
  parcel.tail = time;
  if (stays_in_memory(parcel)) return schedule(parcel, Stage::arrive, time);
  bytes_on_wires_ += parcel.bytes;
  schedule(parcel, Stage::join_lane, time);
}

void Network::schedule(Parcel& parcel, Stage stage, Picoseconds time) {
  parcel.stage = stage;
  kernel_.schedule({time, parcel.order, &parcel});
}

void Network::step(Parcel& parcel, Picoseconds now) {
  switch (parcel.stage) {
    case Stage::join_lane:
      return join_lane(parcel, now);
    case Stage::depart:
      return depart(parcel, now);
    case Stage::start_flow:
      parcel.stage = Stage::end_flow;
      return kernel_.start_flow(adapter_of(parcel.from), adapter_of(parcel.to), parcel.bytes,
                                {.order = parcel.order, .target = &parcel});
    case Stage::end_flow:
      return end_flow(parcel, now);
    case Stage::land:
      return land(parcel, now);
    case Stage::arrive:
      return recipient_.on_arrival(parcel, now);
  }
}

void Network::prefetch_for(const Parcel& parcel) const {
  if (parcel.stage == Stage::join_lane || parcel.stage == Stage::depart) {
    const Node from = adapter_of(parcel.from);
    prefetch_line(&adapters_[from]);
    return links_.prefetch(Topology::egress_link(from));
  }
  if (parcel.stage == Stage::land) prefetch_line(&adapters_[adapter_of(parcel.to)]);
  recipient_.prefetch_for(parcel);
}

void Network::join_lane(Parcel& parcel, Picoseconds now) {
  if (adapters_[adapter_of(parcel.from)].held_lanes > 0) {
    if (const auto lane = held_lanes_.find(lane_of(parcel)); lane != held_lanes_.end()) {
      return lane.value().push(parcel);
    }
  }
  depart(parcel, now);
}

void Network::hold_lane(Parcel& parcel) {
  assert(!parcel.holds_lane);
  parcel.holds_lane = true;
  held_lanes_.try_emplace(lane_of(parcel));
  ++adapters_[adapter_of(parcel.from)].held_lanes;
}

void Network::pass_lane_on(Parcel& parcel, Picoseconds time) {
  assert(parcel.holds_lane);
  parcel.holds_lane = false;
  const auto lane = held_lanes_.find(lane_of(parcel));
  if (lane->second.empty()) {
    held_lanes_.erase(lane);
    --adapters_[adapter_of(parcel.from)].held_lanes;
    return;
  }
  Parcel& next = lane.value().pop();
  next.holds_lane = true;
  schedule(next, Stage::depart, time);
}

// A long parcel comes back for each chunk when the last has left, so lanes take turns on the wire.
void Network::depart(Parcel& parcel, Picoseconds now) {
  if (uses_flows_ && adapter_of(parcel.from) != adapter_of(parcel.to)) {
    if (!parcel.holds_lane) hold_lane(parcel);
    report(&parcel, Holdup::lane, now - parcel.tail);
    parcel.tail =
        leave_adapter({parcel.bytes, &parcel, parcel.from, parcel.to}, {now, parcel.order});
    return schedule(parcel, Stage::start_flow, parcel.tail);
  }
  for (;;) {
    const bool is_last = parcel.bytes <= hardware_.chunk_bytes + chunk_slack_bytes;
    if (is_last) report(&parcel, Holdup::lane, now - parcel.tail);
    now = transmit(parcel, is_last, now);
    if (is_last) break;
    if (!parcel.holds_lane) hold_lane(parcel);
    if (!links_.is_quiet_until(now)) return schedule(parcel, Stage::depart, now);
  }
  if (parcel.holds_lane) pass_lane_on(parcel, now);
}

/// Sends the parcel's next chunk. Returns when to start on another, to keep the first link busy.
Picoseconds Network::transmit(Parcel& parcel, bool is_last, Picoseconds now) {
  Chunk chunk{.due = {now, parcel.order},
              .parcel = is_last ? &parcel : nullptr,
              .bytes = is_last ? static_cast<std::uint32_t>(parcel.bytes) : hardware_.chunk_bytes,
              .from = parcel.from,
              .to = parcel.to,
              .source = adapter_of(parcel.from),
              .target = adapter_of(parcel.to)};
  if (!is_last) parcel.bytes -= chunk.bytes;
  chunk.due.time = chunk.tail =
      leave_adapter({chunk.bytes, chunk.parcel, chunk.from, chunk.to}, chunk.due);
  Picoseconds& free_at = adapters_[chunk.source].egress_free_at;
  if (chunk.source != chunk.target) {
    links_.enter(chunk);
    return std::max(free_at, links_.free_at(Topology::egress_link(chunk.source)) -
                                 pcie_rate_.time_for(hardware_.chunk_bytes));
  }

  // Between two ranks of one adapter it touches no link, and no flow takes the time of its bytes.
  if (uses_flows_) {
    const auto duration =
        Rate::gigabytes_per_second(hardware_.pcie_bandwidth).time_for(chunk.bytes);
    chunk.due.time = chunk.tail += duration;
    free_at += duration;
  }
  links_.offer_when_due(chunk);
  return free_at;
}

Picoseconds Network::leave_adapter(const Load& load, Moment now) {
  Adapter& adapter = adapters_[adapter_of(load.owner)];
  take_in_what_waits(adapter, now);
  const Picoseconds tail = pass_adapter(adapter, adapter.egress_free_at, load, now.time);
  if (load.parcel != nullptr && load.parcel->is_user_memory)
    adapter.egress_free_at += hardware_.transfer_gap;
  return tail;
}

void Network::end_flow(Parcel& parcel, Picoseconds now) {
  pass_lane_on(parcel, now);
  report(&parcel, Holdup::link, now - parcel.tail);
  parcel.tail = now + wire_latency(parcel.from, parcel.to);
  schedule(parcel, Stage::land, parcel.tail);
}

// Links run ahead of the adapters. Both directions of one share its cache of queue pairs, so a
// chunk cannot be taken in until all that leaves before it is known.
void Network::on_across(const Chunk& chunk, Moment now) {
  if (chunk.parcel != nullptr) {
    chunk.parcel->tail = chunk.tail;
    return schedule(*chunk.parcel, Stage::land, chunk.due.time);
  }
  Adapter& adapter = adapters_[chunk.target];
  take_in_what_waits(adapter, now);
  if (!(now < chunk.due)) {
    enter_adapter(adapter, {chunk.bytes, nullptr, chunk.to, chunk.from}, chunk.tail);
  } else if (adapter.waiting.due.time == never) {
    adapter.waiting = {chunk.due, chunk.tail, chunk.from, chunk.to};
  } else {
    links_.offer_when_due(chunk);
  }
}

inline void Network::take_in_what_waits(Adapter& adapter, Moment now) {
  Waiting& chunk = adapter.waiting;
  if (!(chunk.due < now)) return;
  chunk.due.time = never;
  enter_adapter(adapter, {hardware_.chunk_bytes, nullptr, chunk.to, chunk.from}, chunk.tail);
}

inline Picoseconds Network::enter_adapter(Adapter& adapter, const Load& load, Picoseconds tail) {
  assert(bytes_on_wires_ >= load.bytes);
  bytes_on_wires_ -= load.bytes;
  return pass_adapter(adapter, adapter.ingress_free_at, load, tail);
}

void Network::land(Parcel& parcel, Picoseconds now) {
  Adapter& adapter = adapters_[adapter_of(parcel.to)];
  take_in_what_waits(adapter, {now, parcel.order});
  parcel.tail =
      enter_adapter(adapter, {parcel.bytes, &parcel, parcel.to, parcel.from}, parcel.tail);

  // Handing it over now saves an event, but one that is still far back in a queue would take its
  // receive buffer much too early.
  const Picoseconds not_before = parcel.tail - 2 * hardware_.pcie_latency;
  if (not_before > now) return schedule(parcel, Stage::arrive, not_before);
  recipient_.on_arrival(parcel, now);
}

bool Network::misses_cache(Adapter& adapter, const Load& load) const {
  if (!adapter.cache) adapter.cache = std::make_unique<QueuePairCache>(hardware_.queue_pair_cache);
  return adapter.cache->evicts_for(pair_of(load.owner, load.peer));
}

/// An adapter has a whole chunk before it passes it on. This takes a turn on one direction of its
/// PCIe link, and returns when that is over.
inline Picoseconds Network::pass_adapter(Adapter& adapter, Picoseconds& free_at, const Load& load,
                                         Picoseconds ready) {
  Picoseconds start = std::max(ready, free_at);
  if (load.parcel != nullptr && load.parcel->opens_queue_pair) ++adapter.opened_pairs;
  const std::uint32_t capacity = hardware_.queue_pair_cache;
  if (capacity > 0 && adapter.opened_pairs > capacity && misses_cache(adapter, load))
    start += hardware_.queue_pair_miss_latency;
  report(load.parcel, Holdup::adapter, start - ready);
  const Picoseconds duration = std::max(shortest_turn, pcie_rate_.time_for(load.bytes));
  free_at = start + std::max(duration, hardware_.message_gap);
  return start + duration;
}

}  // namespace pollab::sim
