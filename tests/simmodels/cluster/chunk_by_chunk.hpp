// The packet model at its plainest, with an event for each chunk on each link. Network must agree.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <tuple>

#include "pollab/simmodels/cluster/network.hpp"

namespace pollab::sim {

struct TestParcel final : Parcel {
  std::uint64_t response_bytes = 0;
};

class ChunkByChunk {
 public:
  ChunkByChunk(Topology& topology, const Hardware& hardware, const NodeLayout& layout,
               Recipient& recipient)
      : topology_(topology), hardware_(hardware), layout_(layout), recipient_(recipient) {}

  void send(Parcel& parcel, Picoseconds time) {
    at(time, parcel.order, [this, &parcel, time] {
      std::deque<Parcel*>& lane = lane_of(parcel);
      lane.push_back(&parcel);
      if (lane.size() == 1) depart(parcel, time);
    });
  }

  void run() {
    while (!events_.empty()) events_.extract(events_.begin()).mapped()();
  }

 private:
  struct Piece {
    Parcel* parcel;
    bool is_last;
    std::uint64_t bytes;
    std::uint64_t order;
    Rank from;
    Rank to;
    Picoseconds tail{};
  };
  struct Card {
    Picoseconds egress_free_at{0};
    Picoseconds ingress_free_at{0};
    std::uint32_t opened_pairs = 0;
    std::deque<std::pair<Rank, Rank>> recent_pairs;
  };

  void at(Picoseconds time, std::uint64_t order, std::function<void()> action) {
    events_.emplace(std::pair{time, order}, std::move(action));
  }
  std::deque<Parcel*>& lane_of(const Parcel& parcel) {
    return lanes_[{parcel.from, parcel.to, parcel.is_response}];
  }
  [[nodiscard]] Picoseconds on_pcie(std::uint64_t bytes) const {
    return Rate::gigabytes_per_second(hardware_.pcie_bandwidth).time_for(bytes);
  }

  void depart(Parcel& parcel, Picoseconds now) {
    const bool is_last = parcel.bytes <= hardware_.chunk_bytes + 64;
    Piece piece{&parcel,      is_last,     is_last ? parcel.bytes : hardware_.chunk_bytes,
                parcel.order, parcel.from, parcel.to};
    if (!is_last) parcel.bytes -= piece.bytes;
    const Node source = layout_.adapter_of(parcel.from);
    Card& card = cards_[source];
    piece.tail = pass(card, card.egress_free_at, piece, {parcel.from, parcel.to}, now);
    if (is_last && parcel.is_user_memory) card.egress_free_at += hardware_.transfer_gap;

    Picoseconds next = card.egress_free_at;
    if (source == layout_.adapter_of(parcel.to)) {
      at(piece.tail, piece.order, [this, piece] { land(piece, piece.tail); });
    } else {
      hop(piece, 0, piece.tail);
      next = std::max(
          next, link_free_at_[Topology::egress_link(source)] - on_pcie(hardware_.chunk_bytes));
    }
    std::deque<Parcel*>& lane = lane_of(parcel);
    if (is_last) lane.pop_front();
    if (lane.empty()) return;
    at(next, lane.front()->order, [this, first = lane.front(), next] { depart(*first, next); });
  }

  void hop(Piece piece, std::uint32_t number, Picoseconds now) {
    const Node source = layout_.adapter_of(piece.from);
    const Node target = layout_.adapter_of(piece.to);
    const std::uint32_t hops = topology_.route_length(source, target);
    const LinkId id = topology_.link_at(source, target, number, hops);
    const Link& link = topology_.link(id);
    const Picoseconds head = std::max(now, link_free_at_[id]);
    link_free_at_[id] = head + std::max(Picoseconds{1}, link.time_for(piece.bytes, head));
    piece.tail = std::max(piece.tail, link_free_at_[id]) + link.latency;
    if (number + 1 == hops) return land(piece, now);
    const Picoseconds next = head + link.latency;
    at(next, piece.order, [this, piece, number, next] { hop(piece, number + 1, next); });
  }

  void land(const Piece& piece, Picoseconds now) {
    Card& card = cards_[layout_.adapter_of(piece.to)];
    const Picoseconds tail =
        pass(card, card.ingress_free_at, piece, {piece.to, piece.from}, piece.tail);
    if (!piece.is_last) return;
    piece.parcel->tail = tail;
    const Picoseconds due = std::max(now, tail - 2 * hardware_.pcie_latency);
    at(due, piece.order, [this, piece, due] { recipient_.on_arrival(*piece.parcel, due); });
  }

  Picoseconds pass(Card& card, Picoseconds& free_at, const Piece& piece, std::pair<Rank, Rank> pair,
                   Picoseconds ready) const {
    Picoseconds start = std::max(ready, free_at);
    if (piece.is_last && piece.parcel->opens_queue_pair) ++card.opened_pairs;
    if (hardware_.queue_pair_cache > 0 && card.opened_pairs > hardware_.queue_pair_cache) {
      std::erase(card.recent_pairs, pair);
      card.recent_pairs.push_back(pair);
      if (card.recent_pairs.size() > hardware_.queue_pair_cache) {
        card.recent_pairs.pop_front();
        start += hardware_.queue_pair_miss_latency;
      }
    }
    const Picoseconds duration = std::max(Picoseconds{1}, on_pcie(piece.bytes));
    free_at = start + std::max(duration, hardware_.message_gap);
    return start + duration;
  }

  Topology& topology_;
  const Hardware& hardware_;
  const NodeLayout& layout_;
  Recipient& recipient_;
  std::multimap<std::pair<Picoseconds, std::uint64_t>, std::function<void()>> events_;
  std::map<std::tuple<Rank, Rank, bool>, std::deque<Parcel*>> lanes_;
  std::map<Node, Card> cards_;
  std::map<LinkId, Picoseconds> link_free_at_;
};

}  // namespace pollab::sim
