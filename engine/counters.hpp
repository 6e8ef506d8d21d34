// What a rank has done so far. Subtract two readings to measure a region.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace pollab {

struct Counters {
  // Kept by the engine. `counter_fields` explains each.
  std::uint64_t messages = 0;
  std::uint64_t ring_messages = 0;
  std::uint64_t send_recv_messages = 0;
  std::uint64_t self_messages = 0;
  std::uint64_t message_bytes = 0;
  std::uint64_t control_messages = 0;
  std::uint64_t flow_control_messages = 0;
  std::uint64_t fallback_no_ring = 0;
  std::uint64_t fallback_ring_full = 0;
  std::uint64_t fallback_too_big = 0;
  std::uint64_t ring_full_waits = 0;
  std::uint64_t unexpected_messages = 0;
  std::uint64_t rendezvous_messages = 0;
  std::uint64_t registrations = 0;
  std::uint64_t registration_failures = 0;
  std::uint64_t missed_probes = 0;
  std::uint64_t rings_opened = 0;

  // Kept by the fabric.
  std::uint64_t ring_probes = 0;
  std::uint64_t empty_ring_probes = 0;
  std::uint64_t doorbell_probes = 0;
  std::uint64_t completion_polls = 0;
  std::uint64_t receiver_not_ready = 0;
  std::uint64_t interrupts = 0;
  std::uint64_t skipped_tests = 0;
  /// CPU time of all the rank's threads.
  std::uint64_t cpu_busy_ps = 0;

  // Also the fabric's: the application thread's time. The six add up to the time that has passed.
  std::uint64_t polling_ps = 0;    ///< Passes, probes, Work::packet and Work::bookkeeping.
  std::uint64_t matching_ps = 0;   ///< Work::request and Work::match.
  std::uint64_t copying_ps = 0;    ///< Work::copy, and copies into send buffers.
  std::uint64_t posting_ps = 0;    ///< Posts, connections and registrations.
  std::uint64_t computing_ps = 0;  ///< The application, and Work::reduce.
  std::uint64_t sleeping_ps = 0;   ///< Asleep, waking, or waiting for a core or the lock.

  Counters& operator+=(const Counters& other);
  Counters& operator-=(const Counters& other);
  friend Counters operator-(Counters later, const Counters& earlier) { return later -= earlier; }
  friend bool operator==(const Counters&, const Counters&) = default;
};

struct CounterField {
  std::string_view name;
  std::uint64_t Counters::*member;
  std::string_view help;
};

/// Every member of Counters, in order.
[[nodiscard]] std::span<const CounterField> counter_fields();

/// The most that a rank has held at once. The simulator reports what a real rank would hold.
struct Footprint {
  std::uint64_t pinned_bytes = 0;  ///< All of it, whether or not the parts below account for it.
  std::uint64_t queue_pairs = 0;

  // The parts of `pinned_bytes`. A fabric may leave any of them out.
  std::uint64_t ring_bytes = 0;
  std::uint64_t buffer_bytes = 0;        ///< Send buffers, and those of the receive queue.
  std::uint64_t queue_pair_bytes = 0;    ///< The queue pairs' own queues and state.
  std::uint64_t registration_bytes = 0;  ///< Users' buffers.

  /// The same, with `pinned_bytes` the sum of the parts.
  [[nodiscard]] Footprint totalled() const;
  /// What no part accounts for.
  [[nodiscard]] std::uint64_t unexplained_bytes() const;
  /// Takes the parts along with the larger `pinned_bytes`, so that they still add up to it.
  void raise_to(const Footprint& other);

  Footprint& operator+=(const Footprint& other);
  friend bool operator==(const Footprint&, const Footprint&) = default;
};

struct PinnedPart {
  std::string_view name;   ///< As in a column's name: "queue_pairs".
  std::string_view label;  ///< As in a sentence: "queue pairs".
  std::uint64_t Footprint::*member;
};

/// Every part of Footprint::pinned_bytes, in order.
[[nodiscard]] std::span<const PinnedPart> pinned_parts();

}  // namespace pollab
