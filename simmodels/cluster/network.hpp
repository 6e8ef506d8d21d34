// Adapters and wires: what happens to a parcel between its post and its arrival.
//
// The PCIe latency of both ends is added last, so a parcel's events run early by its first half.
// Every arrival is therefore known `lookahead` before it is visible, and a rank can poll that far
// ahead of all the others.
#pragma once

#include <tsl/robin_map.h>

#include <memory>
#include <vector>

#include "pollab/engine/integer_hash.hpp"
#include "pollab/simmodels/cluster/kernel.hpp"
#include "pollab/simmodels/cluster/links.hpp"
#include "pollab/simmodels/cluster/node_layout.hpp"
#include "pollab/simmodels/cluster/parcel.hpp"
#include "pollab/simmodels/cluster/queue_pair_cache.hpp"

namespace pollab::sim {

/// What carries a parcel between two ranks of one node.
enum class WithinNode : std::uint8_t { shared_memory, adapter };

class Recipient {
 public:
  /// The parcel is the recipient's again. Parcels between two ranks come in the order sent.
  virtual void on_arrival(Parcel& parcel, Picoseconds now) = 0;
  /// A hint that the parcel is about to arrive.
  virtual void prefetch_for(const Parcel& parcel) const = 0;

 protected:
  ~Recipient() = default;
};

/// Where a parcel waits: to leave by its queue pair, for its turn in an adapter, or for a link.
enum class Holdup : std::uint8_t { lane, adapter, link };

class HoldupObserver {
 public:
  /// Of a long parcel, only the last chunk is heard of.
  virtual void on_holdup(const Parcel& parcel, Holdup holdup, Picoseconds delay) = 0;

 protected:
  ~HoldupObserver() = default;
};

class Network {
 public:
  Network(Kernel& kernel, Topology& topology, const PlatformConfig& config,
          const NodeLayout& layout, Recipient& recipient,
          WithinNode within_node = WithinNode::shared_memory,
          Stepping stepping = Stepping::fewest_events);

  [[nodiscard]] Picoseconds lookahead() const { return lookahead_; }
  /// When the memory of a parcel that is accepted now can be read.
  [[nodiscard]] Picoseconds visible_at(const Parcel& parcel, Picoseconds now) const {
    return std::max(now, parcel.tail) +
           (stays_in_memory(parcel)
                ? hardware_.shm_latency_at(layout_.distance(parcel.from, parcel.to))
                : 2 * hardware_.pcie_latency + detour_of(parcel.to));
  }
  /// The extra time between a rank and its adapter, in each direction.
  [[nodiscard]] Picoseconds detour_of(Rank rank) const {
    const bool is_far = layout_.has_shared_nodes() && layout_.is_far_from_adapter(rank);
    return is_far ? hardware_.far_adapter_latency : Picoseconds{0};
  }
  [[nodiscard]] Picoseconds wire_latency(Rank from, Rank to) {
    const Node source = adapter_of(from);
    const Node target = adapter_of(to);
    return source == target ? Picoseconds{0} : topology_.route_latency(source, target);
  }

  /// From a parcel's acceptance until its sender knows of it. Never less than `lookahead`.
  [[nodiscard]] Picoseconds acknowledgement_delay(Rank receiver, Rank sender) {
    if (share_memory(receiver, sender)) return 2 * hardware_.shm_latency;
    return 2 * hardware_.pcie_latency + wire_latency(receiver, sender);
  }

  /// What has been sent to another node and has not landed, however it was cut into chunks.
  [[nodiscard]] std::uint64_t bytes_on_wires() const { return bytes_on_wires_; }

  void send(Parcel& parcel, Picoseconds time);
  /// Calls `on_arrival` for the parcel once more.
  void offer_again(Parcel& parcel, Picoseconds time) { schedule(parcel, Stage::arrive, time); }

  /// The holdups that a parcel's own bytes cause.
  struct Pace {
    Picoseconds at_source{0};
    Picoseconds on_route{0};  ///< With those at the source.
    bool link_limits_source = false;
  };
  /// For one that has arrived from another node, and had so many bytes when it was sent.
  [[nodiscard]] Pace pace_of(const Parcel& parcel, std::uint64_t bytes);
  void report_holdups_to(HoldupObserver& observer) { observer_ = &observer; }

 private:
  friend struct Parcel;
  friend class Links;
  using Stage = Parcel::Stage;

  /// A leading chunk that is across, and that the adapter takes in when something comes after it.
  struct Waiting {
    Moment due{.time = never};
    Picoseconds tail{};
    Rank from = 0;
    Rank to = 0;
  };
  struct alignas(host_line_bytes) Adapter {
    Picoseconds egress_free_at{0};
    Picoseconds ingress_free_at{0};
    std::uint32_t held_lanes = 0;
    std::uint32_t opened_pairs = 0;  ///< Each direction counts, so there may be half as many.
    Waiting waiting;
    /// Made once it has more queue pairs than it can keep at hand.
    std::unique_ptr<QueuePairCache> cache;
  };
  /// What takes a turn in the adapter of `owner`.
  struct Load {
    std::uint64_t bytes;
    const Parcel* parcel;  ///< Null for a leading chunk.
    Rank owner;
    Rank peer;
  };

  [[nodiscard]] Node adapter_of(Rank rank) const { return layout_.adapter_of(rank); }
  [[nodiscard]] bool share_memory(Rank one, Rank other) const {
    return uses_shared_memory_ && layout_.share_node(one, other);
  }
  [[nodiscard]] bool stays_in_memory(const Parcel& parcel) const {
    return share_memory(parcel.from, parcel.to) && !parcel.through_adapter;
  }
  void schedule(Parcel& parcel, Stage stage, Picoseconds time);
  void step(Parcel& parcel, Picoseconds now);
  [[gnu::flatten]] void prefetch_for(const Parcel& parcel) const;
  void prefetch_for(const Chunk& chunk) const {
    if (chunk.hop + 1 < chunk.hops) return;
    prefetch_line(chunk.parcel != nullptr ? static_cast<const void*>(chunk.parcel)
                                          : &adapters_[chunk.target]);
  }

  [[gnu::flatten, gnu::noinline]] void join_lane(Parcel& parcel, Picoseconds now);
  [[gnu::noinline]] void hold_lane(Parcel& parcel);
  [[gnu::noinline]] void pass_lane_on(Parcel& parcel, Picoseconds time);

  [[gnu::flatten, gnu::noinline]] void depart(Parcel& parcel, Picoseconds now);
  Picoseconds transmit(Parcel& parcel, bool is_last, Picoseconds now);
  Picoseconds leave_adapter(const Load& load, Moment now);
  void end_flow(Parcel& parcel, Picoseconds now);

  /// The chunk has crossed its last link. All that comes before `now` has happened.
  void on_across(const Chunk& chunk, Moment now);
  void take_in_what_waits(Adapter& adapter, Moment now);
  Picoseconds enter_adapter(Adapter& adapter, const Load& load, Picoseconds tail);
  [[gnu::flatten, gnu::noinline]] void land(Parcel& parcel, Picoseconds now);

  Picoseconds pass_adapter(Adapter& adapter, Picoseconds& free_at, const Load& load,
                           Picoseconds ready);
  [[gnu::noinline]] bool misses_cache(Adapter& adapter, const Load& load) const;
  void report(const Parcel* parcel, Holdup holdup, Picoseconds delay) const {
    if (observer_ != nullptr && delay > Picoseconds{0} && parcel != nullptr) [[unlikely]]
      observer_->on_holdup(*parcel, holdup, delay);
  }

  Kernel& kernel_;
  Topology& topology_;
  Recipient& recipient_;
  HoldupObserver* observer_ = nullptr;
  const Hardware& hardware_;
  const NodeLayout layout_;
  bool uses_flows_;
  bool uses_shared_memory_;
  Rate pcie_rate_;
  Picoseconds lookahead_;
  std::uint64_t bytes_on_wires_ = 0;

  std::vector<Adapter> adapters_;
  Links links_;
  /// A lane is one direction of a queue pair. It is here only while a parcel takes several events
  /// to leave by it, and lists those that wait behind.
  tsl::robin_map<std::uint64_t, ParcelQueue, IntegerHash> held_lanes_;
};

}  // namespace pollab::sim
