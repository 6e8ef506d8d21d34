// What a rank and its adapter tell each other, through the channel's two logs.
//
// The rank has the memory and the queues. The adapter has a copy of as much of them as decides a
// packet's fate, so it can answer a sender without waiting for the receiver's turn.
#pragma once

#include <infiniband/verbs.h>

#include <cstring>
#include <type_traits>
#include <variant>

#include "pollab/backends/device/channel/channel.hpp"

namespace pollab::device {

/// A queue pair, as the network names it.
struct PairAddress {
  std::uint16_t lid = 0;
  std::uint32_t number = 0;

  friend bool operator==(const PairAddress&, const PairAddress&) = default;
};

/// A queue pair, as its rank names it. A reset starts a new life, which nothing earlier reaches.
struct PairId {
  std::uint32_t index = 0;
  std::uint32_t life = 0;

  friend bool operator==(const PairId&, const PairId&) = default;
};

/// Bytes of registered memory.
struct KeyedRange {
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;
  std::uint32_t key = 0;
};

/// An RDMA read or write, or an atomic operation, as its target sees it.
struct RemoteAccess {
  ibv_wr_opcode opcode = IBV_WR_SEND;
  KeyedRange range;
  std::uint64_t compare_or_add = 0;
  std::uint64_t swap = 0;

  [[nodiscard]] bool is_write() const {
    return opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
  }
  [[nodiscard]] bool is_atomic() const {
    return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
  }
  [[nodiscard]] bool returns_data() const { return opcode == IBV_WR_RDMA_READ || is_atomic(); }
  [[nodiscard]] unsigned rights_needed() const {
    if (is_write()) return IBV_ACCESS_REMOTE_WRITE;
    return is_atomic() ? IBV_ACCESS_REMOTE_ATOMIC : IBV_ACCESS_REMOTE_READ;
  }
};

// From the rank.

/// A queue pair has been made, changed or destroyed.
struct PairSettings {
  PairId id;
  bool exists = true;
  bool is_datagram = false;
  ibv_qp_state state = IBV_QPS_RESET;
  std::uint32_t domain = 0;
  std::uint32_t receive_queue = 0;
  unsigned rights = 0;
  std::uint32_t datagram_key = 0;
  PairAddress peer;
  std::uint32_t first_sent = 0;  ///< Packet sequence numbers.
  std::uint32_t first_expected = 0;
  // In InfiniBand's codes.
  std::uint8_t timeout = 0;
  std::uint8_t retries = 0;
  std::uint8_t not_ready_timer = 0;
  std::uint8_t not_ready_retries = 0;
  /// Zero, which is in no partition, on a port without a cable.
  std::uint16_t partition = default_partition;
};

/// Memory has been registered, or deregistered.
struct Region {
  /// A key's lowest byte tells it from earlier keys of the same index.
  static constexpr std::uint32_t index_of(std::uint32_t key) { return key >> 8; }

  [[nodiscard]] bool permits(const KeyedRange& range, std::uint32_t in_domain,
                             unsigned needed) const {
    return exists && range.key == key && in_domain == domain && (rights & needed) == needed &&
           range.address >= address && range.bytes <= bytes &&
           range.address - address <= bytes - range.bytes;
  }

  bool exists = false;
  std::uint32_t key = 0;
  std::uint32_t domain = 0;
  unsigned rights = 0;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

/// Receives that are alike have been posted.
struct Receives {
  std::uint32_t queue = 0;
  std::uint32_t count = 0;
  std::uint32_t capacity_bytes = 0;
  bool has_valid_keys = true;
};

/// A request has been posted to a send queue. The data of a send or a write follows.
struct Posting {
  /// Which of the profile's delays it pays before it leaves.
  enum class Timing : std::uint8_t { immediate, fetched, transfer };

  [[nodiscard]] bool is_send() const {
    return access.opcode == IBV_WR_SEND || access.opcode == IBV_WR_SEND_WITH_IMM;
  }
  [[nodiscard]] bool has_immediate() const {
    return access.opcode == IBV_WR_SEND_WITH_IMM || access.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
  }
  [[nodiscard]] bool needs_receive() const { return is_send() || has_immediate(); }

  PairId pair;
  std::uint64_t serial = 0;  ///< Counts the pair's requests, from 1.
  RemoteAccess access;       ///< Of a send, only the opcode and the length.
  std::uint32_t immediate = 0;
  PairAddress destination;
  std::uint32_t datagram_key = 0;
  /// What is wrong with it at the sender, if anything. It fails in its turn.
  ibv_wc_status fault = IBV_WC_SUCCESS;
  Timing timing = Timing::immediate;
  bool is_signalled = false;
  bool is_solicited = false;
  bool has_global_header = false;
  std::uint8_t copies = 1;  ///< Of a datagram: how often it arrives.
};

/// To a Question. The data follows.
struct Answer {
  std::uint64_t ticket = 0;
  ibv_wc_status status = IBV_WC_SUCCESS;
};

/// A fault takes the port down, for all of its ranks.
struct Outage {
  Picoseconds duration = never;
};

// From the adapter.

/// A packet has taken the queue's oldest receive. The data of a send follows.
struct Arrival {
  PairId pair;
  std::uint32_t queue = 0;
  ibv_wc_status status = IBV_WC_SUCCESS;
  Rank from = 0;
  PairAddress source;
  std::uint32_t bytes = 0;
  std::uint32_t immediate = 0;
  bool is_write = false;
  bool has_immediate = false;
  bool is_solicited = false;
  bool has_global_header = false;
};

/// The data follows.
struct Write {
  PairId pair;
  Rank from = 0;
  KeyedRange range;
};

/// A read or an atomic operation, which needs the rank's memory.
struct Question {
  std::uint64_t ticket = 0;
  std::uint32_t domain = 0;
  RemoteAccess access;
};

/// A request has ended, and all before it have been accepted. One that is not signalled, and
/// neither fails nor returns data, has no record of its own.
struct Outcome {
  PairId pair;
  std::uint64_t serial = 0;
  ibv_wc_status status = IBV_WC_SUCCESS;
  bool brings_data = false;  ///< It follows.
};

/// A peer's request has put the queue pair into the error state.
struct Breakage {
  PairId pair;
  ibv_event_type event = IBV_EVENT_QP_FATAL;
};

struct PortChange {
  bool is_up = false;
};

using RequestBody = std::variant<PairSettings, Region, Receives, Posting, Answer, Outage>;
using LandingBody = std::variant<Arrival, Write, Question, Outcome, Breakage, PortChange>;

template <class Body>
struct Record {
  Picoseconds date{};
  std::size_t data_bytes = 0;
  Body body;
};

/// Returns the space for the record's data, which the caller fills. The log must have room.
template <class Body>
Bytes append(Log& log, const Record<Body>& record) {
  static_assert(std::is_trivially_copyable_v<Record<Body>>);
  const Bytes space = log.extend(sizeof record + record.data_bytes);
  std::memcpy(space.data(), &record, sizeof record);
  return space.subspan(sizeof record);
}

/// Calls `take` with each record and its data, and empties the log.
template <class Body, class Take>
void drain(Log& log, Take take) {
  for (ConstBytes rest = log.contents(); !rest.empty();) {
    Record<Body> record;
    std::memcpy(&record, rest.data(), sizeof record);
    take(record, rest.subspan(sizeof record, record.data_bytes));
    rest = rest.subspan(sizeof record + record.data_bytes);
  }
  log.clear();
}

/// A datagram's receive begins with room for this, whether or not one comes.
inline constexpr std::uint32_t global_header_bytes = sizeof(ibv_grh);

}  // namespace pollab::device
