#include "pollab/simmodels/cluster/network.hpp"

#include <cassert>

namespace pollab::sim {
namespace {

/// Lets a header ride along with a payload of exactly one chunk.
constexpr std::uint64_t chunk_slack_bytes = 64;
constexpr Picoseconds instant{1};

std::uint64_t pair_of(Rank one, Rank other) {
  return static_cast<std::uint64_t>(one) << 32 | static_cast<std::uint64_t>(other) << 1;
}

std::uint64_t lane_of(const Parcel& parcel) {
  return pair_of(parcel.from, parcel.to) | (parcel.is_response ? 1 : 0);
}

}  // namespace

void Parcel::on_event(Picoseconds now) {
  network->step(*this, now);
}

void Parcel::prefetch() const {
  network->prefetch_for(*this);
}

Network::Network(Kernel& kernel, Topology& topology, const PlatformConfig& config,
                 const NodeLayout& layout, Recipient& recipient, WithinNode within_node)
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
      link_free_at_(topology.link_count()) {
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
    case Stage::hop: {
      const Picoseconds head = cross_link(parcel, now);
      if (parcel.hop < parcel.hops) return schedule(parcel, Stage::hop, head);
      return land(parcel, now);
    }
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
    prefetch_bytes(&adapters_[from], sizeof(Adapter));
    return prefetch_line(&link_free_at_[Topology::egress_link(from)]);
  }
  if (parcel.stage == Stage::hop) {
    prefetch_line(&link_free_at_[parcel.link]);
    if (parcel.hop + 1 < parcel.hops) return;
    prefetch_line(&adapters_[adapter_of(parcel.to)].ingress_free_at);
  }
  if (!parcel.is_leading_chunk) recipient_.prefetch_for(parcel);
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
  if (parcel.holds_lane) return;
  parcel.holds_lane = true;
  held_lanes_.try_emplace(lane_of(parcel));
  ++adapters_[adapter_of(parcel.from)].held_lanes;
}

void Network::pass_lane_on(Parcel& parcel, Picoseconds time) {
  if (!parcel.holds_lane) return;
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
    hold_lane(parcel);
    schedule(parcel, Stage::start_flow, leave_adapter(parcel, now));
  } else if (parcel.bytes > hardware_.chunk_bytes + chunk_slack_bytes) {
    hold_lane(parcel);
    schedule(parcel, Stage::depart, transmit(cut_chunk(parcel), now));
  } else {
    pass_lane_on(parcel, transmit(parcel, now));
  }
}

Parcel& Network::cut_chunk(Parcel& parcel) {
  if (spare_chunks_.empty()) spare_chunks_.push_back(&chunks_.emplace_back());
  Parcel& chunk = *spare_chunks_.back();
  spare_chunks_.pop_back();
  chunk = parcel;
  chunk.is_leading_chunk = true;
  chunk.bytes = hardware_.chunk_bytes;
  assert(parcel.bytes > chunk.bytes);
  parcel.bytes -= chunk.bytes;
  return chunk;
}

/// Between two ranks of one adapter, a parcel touches no link. Returns as `transmit` does.
Picoseconds Network::loop_back(Parcel& parcel, Picoseconds now) {
  Picoseconds& free_at = adapters_[adapter_of(parcel.from)].egress_free_at;
  leave_adapter(parcel, now);
  if (uses_flows_) {
    // There is no flow to take the time of its bytes.
    const auto duration =
        Rate::gigabytes_per_second(hardware_.pcie_bandwidth).time_for(parcel.bytes);
    parcel.tail += duration;
    free_at += duration;
  }
  schedule(parcel, Stage::land, parcel.tail);
  return free_at;
}

/// Returns when to start on another chunk, to keep the first link busy. Only this adapter feeds
/// that link, so it needs no event of its own.
Picoseconds Network::transmit(Parcel& parcel, Picoseconds now) {
  const Node from = adapter_of(parcel.from);
  const Node to = adapter_of(parcel.to);
  if (from == to) return loop_back(parcel, now);
  parcel.hop = 0;
  parcel.link = Topology::egress_link(from);
  parcel.hops = static_cast<std::uint16_t>(topology_.route_length(from, to));
  schedule(parcel, Stage::hop, cross_link(parcel, leave_adapter(parcel, now)));
  return std::max(adapters_[from].egress_free_at, link_free_at_[Topology::egress_link(from)] -
                                                      pcie_rate_.time_for(hardware_.chunk_bytes));
}

Picoseconds Network::leave_adapter(Parcel& parcel, Picoseconds now) {
  Picoseconds& free_at = adapters_[adapter_of(parcel.from)].egress_free_at;
  report(parcel, Holdup::lane, now - parcel.tail);
  parcel.tail = pass_adapter(parcel, free_at, parcel.from, now);
  if (parcel.is_user_memory && !parcel.is_leading_chunk) free_at += hardware_.transfer_gap;
  return parcel.tail;
}

/// Switches cut through: the head goes on without waiting for the tail. Returns when it is across.
Picoseconds Network::cross_link(Parcel& parcel, Picoseconds head) {
  const Link& link = topology_.link(parcel.link);
  const Picoseconds ready = head;
  if (link.shared) head = std::max(head, link_free_at_[parcel.link]);
  const Picoseconds duration = std::max(instant, link.time_for(parcel.bytes, head));
  if (link.shared) link_free_at_[parcel.link] = head + duration;
  if (head > ready)
    report(parcel, Holdup::link, head + duration - std::max(parcel.tail, ready + duration));
  parcel.tail = std::max(parcel.tail, head + duration) + link.latency;
  if (++parcel.hop < parcel.hops) {
    parcel.link =
        topology_.link_at(adapter_of(parcel.from), adapter_of(parcel.to), parcel.hop, parcel.hops);
  }
  return head + link.latency;
}

void Network::end_flow(Parcel& parcel, Picoseconds now) {
  pass_lane_on(parcel, now);
  report(parcel, Holdup::link, now - parcel.tail);
  parcel.tail = now + wire_latency(parcel.from, parcel.to);
  schedule(parcel, Stage::land, parcel.tail);
}

void Network::land(Parcel& parcel, Picoseconds now) {
  assert(bytes_on_wires_ >= parcel.bytes);
  bytes_on_wires_ -= parcel.bytes;
  Adapter& adapter = adapters_[adapter_of(parcel.to)];
  parcel.tail = pass_adapter(parcel, adapter.ingress_free_at, parcel.to, parcel.tail);
  if (parcel.is_leading_chunk) return spare_chunks_.push_back(&parcel);

  // Handing it over now saves an event, but one that is still far back in a queue would take its
  // receive buffer much too early.
  const Picoseconds not_before = parcel.tail - 2 * hardware_.pcie_latency;
  if (not_before > now) return schedule(parcel, Stage::arrive, not_before);
  recipient_.on_arrival(parcel, now);
}

bool Network::misses_cache(const Parcel& parcel, Rank owner) {
  const std::uint32_t capacity = hardware_.queue_pair_cache;
  const Node adapter = adapter_of(owner);
  std::uint32_t& opened_pairs = adapters_[adapter].opened_pairs;
  if (parcel.opens_queue_pair && !parcel.is_leading_chunk) ++opened_pairs;
  if (capacity == 0 || opened_pairs <= capacity) return false;
  const Rank peer = owner == parcel.from ? parcel.to : parcel.from;
  return caches_.try_emplace(adapter, capacity).first->second.evicts_for(pair_of(owner, peer));
}

/// An adapter has a whole chunk before it passes it on. This takes a turn on one direction of
/// `owner`'s PCIe link, and returns when that is over.
Picoseconds Network::pass_adapter(const Parcel& parcel, Picoseconds& free_at, Rank owner,
                                  Picoseconds ready) {
  Picoseconds start = std::max(ready, free_at);
  if (misses_cache(parcel, owner)) start += hardware_.queue_pair_miss_latency;
  report(parcel, Holdup::adapter, start - ready);
  const Picoseconds duration = std::max(instant, pcie_rate_.time_for(parcel.bytes));
  free_at = start + std::max(duration, hardware_.message_gap);
  return start + duration;
}

}  // namespace pollab::sim
