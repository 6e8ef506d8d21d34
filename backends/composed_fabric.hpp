// Every backend's fabric is made of the same parts, each a small class that owns its state:
//  - a host: the clock, the CPU, the threads and their events;
//  - one or two transports, which carry posts: shared memory within a node, an adapter beyond it;
//  - a poller, which finds and lends what any of them has brought.
//
// A call means what engine/fabric.hpp says of it.
#pragma once

#include <type_traits>
#include <utility>

#include "pollab/engine/fabric.hpp"

namespace pollab {

// clang-format off

/// It may also have `node_of`, `annotate`, `allow_late_copies`, `resume_application` and
/// `charge_queue_search`, which the fabric then has too.
template <class H>
concept FabricHost = FabricClock<H> && FabricEvents<H> && FabricThreads<H> &&
    requires(H host, Counters& counters) {
  host.read_counters(counters);
};

/// It is asked only about the peers that it carries. The last may also have `register_window`,
/// which then speaks for both, and `has_atomics` with `post_atomic`.
template <class T>
concept FabricTransport = FabricSender<T> && requires(T transport, Rank peer) {
  { transport.open_ring(peer) } -> std::same_as<std::optional<RemoteAddress>>;
  transport.close_ring(peer);
  // The host has just armed. From now on, whatever should raise an event must do so.
  transport.arm();
  { transport.footprint() } -> std::same_as<Footprint>;
};

/// One for all transports, since the engine has one schedule and one completion queue. A real one
/// repeats `run_pass`; the simulator's skips ahead over the probes that would find nothing.
template <class P>
concept FabricPoller = requires(P poller, Rank peer, Schedule& schedule, const PollLimit& limit,
                                Counters& counters) {
  { poller.poll(schedule, limit) } -> std::same_as<PollResult>;
  { poller.probe_ring(peer) } -> std::same_as<bool>;
  { poller.ring_front(peer) } -> std::same_as<Packet>;
  poller.ring_pop(peer);
  poller.clear_doorbell(peer);
  { poller.poll_completions() } -> std::same_as<bool>;
  { poller.completion_front() } -> std::same_as<const Completion*>;
  poller.completion_pop();
  { poller.occupied_rings() } -> std::same_as<std::vector<Rank>>;
  // Called after the host's.
  poller.read_counters(counters);
};

/// Stands in for the second transport of a fabric that has one.
struct NoTransport {
  template <class... Parts>
  explicit NoTransport(const Parts&... /*earlier*/) {}
};

/// Of two transports, the first says which peers are its own. The last registers memory.
template <class Local, class Remote>
concept FabricTransports = FabricTransport<Local> &&
    ((std::same_as<Remote, NoTransport> && FabricMemory<Local>) ||
     (FabricTransport<Remote> && FabricMemory<Remote> && requires(Local local, Rank peer) {
       { local.reaches(peer) } -> std::same_as<bool>;
     }));

// clang-format on

/// A facade without logic beyond routing: it has this many methods because Fabric has.
template <FabricHost Host, FabricPoller Poller, class Local, class Remote = NoTransport>
requires FabricTransports<Local, Remote>
class ComposedFabric {
  using Last = std::conditional_t<std::is_same_v<Remote, NoTransport>, Local, Remote>;

 public:
  /// Each part is made from `setup` and the parts before it, to which it may keep references. They
  /// are destroyed in reverse.
  template <class Setup>
  explicit ComposedFabric(const Setup& setup)
      : host_(setup),
        local_(setup, host_),
        remote_(setup, host_, local_),
        poller_(make_poller(setup)) {}
  ComposedFabric(const ComposedFabric&) = delete;
  ComposedFabric& operator=(const ComposedFabric&) = delete;

  [[nodiscard]] Host& host() { return host_; }
  [[nodiscard]] Local& local() { return local_; }
  [[nodiscard]] Remote& remote() { return remote_; }
  [[nodiscard]] Poller& poller() { return poller_; }

  // The host's.
  Rank rank() { return host_.rank(); }
  Rank size() { return host_.size(); }
  Rank node_of(Rank peer) requires FabricWithNodes<Host> { return host_.node_of(peer); }
  Picoseconds now() { return host_.now(); }
  void charge(Work work, std::size_t units) { host_.charge(work, units); }
  void charge_queue_search([[maybe_unused]] std::size_t entries) {
    if constexpr (requires { host_.charge_queue_search(entries); })
      host_.charge_queue_search(entries);
  }
  void compute(Picoseconds cpu_time) { host_.compute(cpu_time); }
  void sleep(Picoseconds duration) { host_.sleep(duration); }
  void resume_application() {
    if constexpr (requires { host_.resume_application(); }) host_.resume_application();
  }
  void annotate(const Annotation& annotation) requires FabricWithAnnotations<Host> {
    host_.annotate(annotation);
  }
  void allow_late_copies(bool allowed) requires FabricWithLateCopies<Host> {
    host_.allow_late_copies(allowed);
  }
  void wait_event(EventTicket ticket, Picoseconds deadline) { host_.wait_event(ticket, deadline); }
  void raise_event() { host_.raise_event(); }
  void start_thread(std::function<void()> body) { host_.start_thread(std::move(body)); }
  void join_thread() { host_.join_thread(); }
  void lock() { host_.lock(); }
  void unlock() { host_.unlock(); }

  // The peer's transport's.
  PostResult post_send(Rank peer, const Packet& packet, bool solicited) {
    return is_local(peer) ? local_.post_send(peer, packet, solicited)
                          : last().post_send(peer, packet, solicited);
  }
  PostResult post_ring_write(Rank peer, const Packet& packet, Announce announce, bool solicited) {
    return is_local(peer) ? local_.post_ring_write(peer, packet, announce, solicited)
                          : last().post_ring_write(peer, packet, announce, solicited);
  }
  PostResult post_write(Rank peer, const Transfer& transfer) {
    return is_local(peer) ? local_.post_write(peer, transfer) : last().post_write(peer, transfer);
  }
  PostResult post_read(Rank peer, const Transfer& transfer) {
    return is_local(peer) ? local_.post_read(peer, transfer) : last().post_read(peer, transfer);
  }
  void attach_ring(Rank peer, RemoteAddress ring) {
    is_local(peer) ? local_.attach_ring(peer, ring) : last().attach_ring(peer, ring);
  }
  void detach_ring(Rank peer) {
    is_local(peer) ? local_.detach_ring(peer) : last().detach_ring(peer);
  }
  std::optional<RemoteAddress> open_ring(Rank peer) {
    return is_local(peer) ? local_.open_ring(peer) : last().open_ring(peer);
  }
  void close_ring(Rank peer) { is_local(peer) ? local_.close_ring(peer) : last().close_ring(peer); }

  // The last transport's. Atomics are atomic only within one, so it takes those of all peers.
  MemoryKey register_window(Bytes memory) requires FabricWithWindows<Last> {
    return last().register_window(memory);
  }
  bool has_atomics() requires FabricWithAtomics<Last> { return last().has_atomics(); }
  PostResult post_atomic(Rank peer,
                         const AtomicTransfer& transfer) requires FabricWithAtomics<Last> {
    return last().post_atomic(peer, transfer);
  }
  MemoryKey register_memory(ConstBytes memory) { return last().register_memory(memory); }
  void deregister_memory(MemoryKey key) { last().deregister_memory(key); }
  bool may_cache(ConstBytes memory) { return last().may_cache(memory); }
  std::optional<AddressRange> take_unmapped() { return last().take_unmapped(); }

  // The poller's.
  PollResult poll(Schedule& schedule, const PollLimit& limit) {
    return poller_.poll(schedule, limit);
  }
  bool probe_ring(Rank peer) { return poller_.probe_ring(peer); }
  Packet ring_front(Rank peer) { return poller_.ring_front(peer); }
  void ring_pop(Rank peer) { poller_.ring_pop(peer); }
  void clear_doorbell(Rank peer) { poller_.clear_doorbell(peer); }
  bool poll_completions() { return poller_.poll_completions(); }
  const Completion* completion_front() { return poller_.completion_front(); }
  void completion_pop() { poller_.completion_pop(); }
  std::vector<Rank> occupied_rings() { return poller_.occupied_rings(); }

  // Several parts'.
  EventTicket arm() {
    const EventTicket ticket = host_.arm();
    local_.arm();
    if constexpr (has_remote) remote_.arm();
    return ticket;
  }
  void read_counters(Counters& counters) {
    host_.read_counters(counters);
    poller_.read_counters(counters);
  }
  Footprint footprint() {
    Footprint sum = local_.footprint();
    if constexpr (has_remote) sum += remote_.footprint();
    return sum;
  }

 private:
  static constexpr bool has_remote = !std::is_same_v<Remote, NoTransport>;

  template <class Setup>
  Poller make_poller(const Setup& setup) {
    if constexpr (has_remote) {
      return Poller(setup, host_, local_, remote_);
    } else {
      return Poller(setup, host_, local_);
    }
  }
  bool is_local([[maybe_unused]] Rank peer) {
    if constexpr (has_remote) return local_.reaches(peer);
    return true;
  }
  auto& last() {
    if constexpr (has_remote) {
      return remote_;
    } else {
      return local_;
    }
  }

  Host host_;
  Local local_;
  [[no_unique_address]] Remote remote_;
  Poller poller_;
};

}  // namespace pollab
