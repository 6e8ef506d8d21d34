// What sets one make of adapter apart from another, and one site from another.
#pragma once

#include <array>
#include <cerrno>
#include <cstdint>

namespace pollab::device {

/// As `ibv_query_device` and `ibv_query_port` report them. All are enforced.
struct AdapterLimits {
  std::uint32_t queue_pairs = 1 << 17;  ///< Of all the ranks that share the adapter.
  std::uint32_t queue_entries = 1 << 15;
  std::uint32_t completion_entries = (1 << 22) - 1;
  std::uint32_t shared_queue_entries = (1 << 15) - 1;  ///< Zero if it has no such queue.
  std::uint32_t regions = (1 << 24) - 1;
  std::uint32_t pieces = 30;  ///< In one scatter or gather list.
  std::uint32_t inline_bytes = 512;
  std::uint32_t outstanding_reads = 16;
  std::uint32_t mtu_bytes = 4096;
  std::uint32_t message_bytes = 1 << 30;
  std::uint32_t interrupt_vectors = 16;
};

enum class Link : std::uint8_t { infiniband, roce_v1_and_v2, roce_v2 };

/// What a queue pair is given of the sizes that it asks for.
enum class Sizing : std::uint8_t {
  rounded_up,
  /// A request takes whole blocks, which `queue_entries` counts, and inline data may fill them.
  in_blocks,
  /// Just those, but no inline data, however much it asked for.
  without_inline,
};

/// Whether arming a queue that already holds a completion raises an event.
enum class EventOnArming : std::uint8_t { absent, raised, raised_under_mpi };

/// Whether `ibv_query_qp_data_in_order` promises that a write's bytes land in order.
enum class OrderPromise : std::uint8_t { absent, given, given_in_rts };

struct Habits {
  std::array<char, 16> name{};
  std::uint32_t vendor = 0;
  std::uint32_t pci_vendor = 0;
  std::uint32_t part = 0;  ///< Zero stands for the ConnectX of the link's rate.
  Link link = Link::infiniband;
  AdapterLimits limits;
  Sizing sizing = Sizing::rounded_up;
  bool has_atomics = true;
  EventOnArming event_on_arming = EventOnArming::absent;
  OrderPromise order_promise = OrderPromise::absent;
  /// Otherwise a queue pair that is too large is refused with errno left as it was.
  bool explains_refused_pair = true;
  /// For a request with more pieces, or more inline data, than its pair was given.
  int long_request_error = EINVAL;
};

struct Quirks {
  bool dead_port = false;
  bool partitions = false;
  bool management_device = false;
  bool unordered = false;
  bool slow_neighbours = false;
  bool few_queue_pairs = false;
};

}  // namespace pollab::device
