// Something on its way from one rank to another, as the network sees it.
#pragma once

#include <cstdint>

#include "pollab/simmodels/cluster/event_queue.hpp"
#include "pollab/simmodels/cluster/topology.hpp"

namespace pollab::sim {

class Network;

struct Parcel : EventTarget {
  /// What its next event does.
  enum class Stage : std::uint8_t { join_lane, depart, start_flow, end_flow, land, arrive };

  /// The `order` of a rank's n-th post.
  static std::uint64_t order_of(Rank origin, std::uint64_t posts) {
    return (static_cast<std::uint64_t>(origin) + 1) * Event::first_packet_order +
           posts % Event::first_packet_order;
  }

  void on_event(Picoseconds now) final;
  void prefetch() const final;

  // Set by the sender.
  std::uint64_t order = 0;
  std::uint64_t bytes = 0;  ///< The network counts this down as it cuts chunks off.
  Rank from = 0;
  Rank to = 0;
  /// The data of an RDMA read, which is not ordered with what its source posts.
  bool is_response = false;
  bool is_user_memory = false;  ///< The data of an RDMA write or read.
  bool opens_queue_pair = false;
  bool through_adapter = false;  ///< Even within a node.

  // The network's.
  bool holds_lane = false;
  Stage stage = Stage::join_lane;
  Picoseconds tail{};  ///< When it was sent, and from then on when its last byte is next due.
  Network* network = nullptr;

  /// For whichever ParcelQueue it is in.
  Parcel* next = nullptr;

 protected:
  ~Parcel() = default;
};

class ParcelQueue {
 public:
  [[nodiscard]] bool empty() const { return first_ == nullptr; }
  [[nodiscard]] Parcel& front() const { return *first_; }

  void push(Parcel& parcel) {
    parcel.next = nullptr;
    (empty() ? first_ : last_->next) = &parcel;
    last_ = &parcel;
  }
  Parcel& pop() {
    Parcel& parcel = *first_;
    first_ = parcel.next;
    return parcel;
  }

 private:
  Parcel* first_ = nullptr;
  Parcel* last_ = nullptr;
};

}  // namespace pollab::sim
