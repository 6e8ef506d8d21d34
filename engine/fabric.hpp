// The seam between the engine and a network: verbs-shaped operations, the clock and the CPU.
//
// What every fabric promises:
//  - Order. Sends, ring writes and writes to one peer take effect there in the order posted. So
//    when a send's completion is read, all earlier ring writes and writes from that peer are
//    visible.
//  - Connections are made on demand, by the first post to a peer. A rank never posts to itself,
//    except for an atomic.
//  - A packet that was `posted` has been copied, and reaches its peer without another call here.
//  - Under fast_path = always, every ring is open and attached from the start. Idle rings are open
//    under always and adaptive. Otherwise the engine opens each one.
//  - A failure, such as a lost peer or a stale key, is thrown as RunError.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "pollab/engine/annotation.hpp"
#include "pollab/engine/counters.hpp"
#include "pollab/engine/packet.hpp"
#include "pollab/engine/schedule.hpp"
#include "pollab/engine/types.hpp"

namespace pollab {

/// On `queue_full` nothing was sent and the caller still owns the packet. The fabric then owes it a
/// `room` completion, once posting again is worth a try.
enum class PostResult : std::uint8_t { posted, queue_full };

/// Names registered memory, to this rank and to its peers. Zero is never a valid key.
using MemoryKey = std::uint64_t;

struct RemoteAddress {
  std::uint64_t address = 0;
  MemoryKey key = 0;
};

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// An RDMA write or read of at least one byte. The fabric splits it if the device needs that.
struct Transfer {
  std::byte* local = nullptr;
  std::size_t bytes = 0;
  MemoryKey local_key = 0;
  RemoteAddress remote;
  std::uint32_t token = 0;  ///< Comes back in the one `transfer_done` completion.
  /// This rank is both sending and receiving long messages, to or from anyone, so its peers are
  /// likely to be as busy.
  bool is_part_of_exchange = false;
};

/// A change to one 64-bit word, in the host's byte order.
struct AtomicUpdate {
  enum class Kind : std::uint8_t { fetch_add, compare_swap };

  Kind kind = Kind::fetch_add;
  std::uint64_t operand = 0;   ///< What is added, or swapped in.
  std::uint64_t expected = 0;  ///< What the word must be for a swap.

  [[nodiscard]] std::uint64_t applied_to(std::uint64_t word) const {
    if (kind == Kind::fetch_add) return word + operand;
    return word == expected ? operand : word;
  }
};

struct AtomicTransfer {
  AtomicUpdate change;
  RemoteAddress remote;  ///< A multiple of 8.
  /// Has the word's old value by the time that the `transfer_done` completion is lent. It is not
  /// registered, and may be unaligned.
  std::byte* before = nullptr;
  std::uint32_t token = 0;
};

struct Completion {
  enum class Kind : std::uint8_t {
    packet,         ///< `peer` sent `packet`, which holds an entry of the shared receive queue.
    ring_written,   ///< `peer` wrote to its ring. The packet may have been read already.
    transfer_done,  ///< The transfer with `token` no longer needs its local memory.
    room,           ///< See PostResult.
  };

  Kind kind = Kind::packet;
  Rank peer = 0;
  std::uint32_t token = 0;
  Packet packet;
};

/// How many events a rank had seen when it armed.
using EventTicket = std::uint32_t;

// clang-format off

/// These may be called from either of a rank's threads, without the lock.
template <class F>
concept FabricClock = requires(F fabric, Work work, std::size_t units, Picoseconds duration) {
  { fabric.rank() } -> std::same_as<Rank>;
  { fabric.size() } -> std::same_as<Rank>;
  { fabric.now() } -> std::same_as<Picoseconds>;
  // Called just before the work. It advances a simulated clock; on hardware the work takes the time.
  fabric.charge(work, units);
  // Keeps the core busy with the application's work, for this much CPU time.
  fabric.compute(duration);
  fabric.sleep(duration);
};

/// A `solicited` packet raises an event at an armed peer. For a ring write, that may also cost a
/// `ring_written` completion.
template <class F>
concept FabricSender = requires(F fabric, Rank peer, const Packet& packet, Announce announce,
                                bool solicited, const Transfer& transfer, RemoteAddress ring) {
  // The payload is at most EngineConfig::send_payload_bytes.
  { fabric.post_send(peer, packet, solicited) } -> std::same_as<PostResult>;
  // Fills the next slot. The engine has checked `fits_slot` and holds a credit.
  { fabric.post_ring_write(peer, packet, announce, solicited) } -> std::same_as<PostResult>;
  { fabric.post_write(peer, transfer) } -> std::same_as<PostResult>;
  { fabric.post_read(peer, transfer) } -> std::same_as<PostResult>;
  // Takes the address that the peer's `open_ring` returned.
  fabric.attach_ring(peer, ring);
  // No more writes follow, unless the peer opens a new ring and that is attached.
  fabric.detach_ring(peer);
};

/// The engine borrows one packet at a time, from a `front` until the matching `pop`. It may post
/// meanwhile, but does not poll.
template <class F>
concept FabricReceiver = requires(F fabric, Rank peer, Schedule& schedule, const PollLimit& limit) {
  // Makes the ring that `peer` will write to, or nothing if there is no memory for it.
  { fabric.open_ring(peer) } -> std::same_as<std::optional<RemoteAddress>>;
  // The ring is empty and its writer has detached it. A later `open_ring` may reuse its memory.
  fabric.close_ring(peer);
  // Repeats `run_pass` until a hit or the limit, paying for every probe.
  { fabric.poll(schedule, limit) } -> std::same_as<PollResult>;
  // One probe of an open ring, outside any schedule.
  { fabric.probe_ring(peer) } -> std::same_as<bool>;
  // The packet that a poll or probe of this ring has just found.
  { fabric.ring_front(peer) } -> std::same_as<Packet>;
  fabric.ring_pop(peer);
  // After this, any packet that a probe of the ring would miss rings the doorbell again.
  fabric.clear_doorbell(peer);
  // One poll of the completion queue, outside any schedule. Like a pass's, it fetches up to
  // `completion_batch` entries, all of which the engine takes before it polls again.
  { fabric.poll_completions() } -> std::same_as<bool>;
  // The next fetched entry, or null when the batch is used up.
  { fabric.completion_front() } -> std::same_as<const Completion*>;
  fabric.completion_pop();
};

template <class F>
concept FabricMemory = requires(F fabric, ConstBytes memory, MemoryKey key) {
  // Zero on failure, which the engine survives by copying. Peers use the memory's own address.
  { fabric.register_memory(memory) } -> std::same_as<MemoryKey>;
  fabric.deregister_memory(key);
  // Whether a registration of this memory may outlive its transfer: only if `take_unmapped` would
  // report its end, or if that cannot make the key stale.
  { fabric.may_cache(memory) } -> std::same_as<bool>;
  // The next range that has lost its pages since the last call.
  { fabric.take_unmapped() } -> std::same_as<std::optional<AddressRange>>;
};

/// Events are solicited packets, `transfer_done` and `room` completions, and `raise_event`. One that
/// came before `arm` wakes nobody: arm, poll again, then wait.
template <class F>
concept FabricEvents = requires(F fabric, EventTicket ticket, Picoseconds deadline) {
  { fabric.arm() } -> std::same_as<EventTicket>;
  // Sleeps until there has been an event since that `arm`, or until the deadline; it may return
  // early. Both threads may be here at once, one without the lock, and an event wakes both.
  fabric.wait_event(ticket, deadline);
  fabric.raise_event();
};

/// Used only with a progress thread. The lock then guards every call not marked otherwise.
template <class F>
concept FabricThreads = requires(F fabric, std::function<void()> body) {
  fabric.start_thread(body);
  fabric.join_thread();
  // Fair: `unlock` hands over to a waiting thread. A waiter does not keep its core for long.
  fabric.lock();
  fabric.unlock();
};

/// None of these costs simulated time.
template <class F>
concept FabricReports = requires(F fabric, Counters& counters) {
  // Fills in the fabric's members, as of now.
  fabric.read_counters(counters);
  { fabric.footprint() } -> std::same_as<Footprint>;
  // The peers whose rings hold packets, for the report of a hang.
  { fabric.occupied_rings() } -> std::same_as<std::vector<Rank>>;
};

/// Optional. Without it, each rank has a node to itself.
template <class F>
concept FabricWithNodes = requires(F fabric, Rank rank) {
  // Numbered from zero, without gaps. Either thread may ask, without the lock.
  { fabric.node_of(rank) } -> std::same_as<Rank>;
};

/// Optional. It costs no time, and the application's thread calls it without the lock.
template <class F>
concept FabricWithAnnotations = requires(F fabric, const Annotation& annotation) {
  fabric.annotate(annotation);
};

/// Optional, for a fabric whose transfers only seem to move their bytes when they do.
template <class F>
concept FabricWithLateCopies = requires(F fabric, bool allowed) {
  // While it is allowed, nobody looks at the buffers of this rank's sends and receives. On return
  // from forbidding it, they are as their transfers have left them.
  fabric.allow_late_copies(allowed);
};

/// Optional. Without it, every one-sided put and get is served by its target's progress.
template <class F>
concept FabricWithWindows = requires(F fabric, Bytes memory) {
  // As `register_memory`, for peers to write, read and update. With such a key, a write or read
  // needs no call at its peer, even as the first post to it, and a write's `transfer_done` means
  // that it has taken effect there.
  { fabric.register_window(memory) } -> std::same_as<MemoryKey>;
};

/// Optional. Without it, every one-sided update is served by its target's progress.
template <class F>
concept FabricWithAtomics = requires(F fabric, Rank peer, const AtomicTransfer& transfer) {
  // The same on all ranks.
  { fabric.has_atomics() } -> std::same_as<bool>;
  // Atomic with all others of its kind, though not with a CPU's, and in order with this rank's
  // others to that peer. It needs no call there. The peer may be any rank, even this one.
  { fabric.post_atomic(peer, transfer) } -> std::same_as<PostResult>;
};

// clang-format on

template <class F>
concept Fabric = FabricClock<F> && FabricSender<F> && FabricReceiver<F> && FabricMemory<F> &&
    FabricEvents<F> && FabricThreads<F> && FabricReports<F>;

}  // namespace pollab
