// One posted request, from its post until it is accepted or its answer is back.
#pragma once

#include <vector>

#include "pollab/backends/device/channel/records.hpp"
#include "pollab/simmodels/cluster/parcel.hpp"

namespace pollab::device {

struct Message final : sim::Parcel {
  static Message& of(sim::Parcel& parcel) { return static_cast<Message&>(parcel); }

  Posting posting;
  std::vector<std::byte> data;
  PairAddress source;
  bool is_datagram = false;
  std::uint16_t partition = 0;
  /// A responder takes only the next one, so nothing gets past a message that was lost.
  std::uint32_t sequence_number = 0;
  Picoseconds posted_at{};

  /// How often its receiver was not ready, and how often nothing answered.
  std::uint32_t refusals = 0;
  std::uint32_t silences = 0;
  /// Its sender has given up, while a retry was pending.
  bool is_abandoned = false;

  // Of a read or an atomic operation.
  Picoseconds asked_at{};
  Picoseconds earliest_answer{};
  ibv_wc_status answer_status = IBV_WC_SUCCESS;
};

}  // namespace pollab::device
